/* Which Jetson this is. The device decides, never the L4T release. */
#ifndef GPU_TEGRA_CHIP_H
#define GPU_TEGRA_CHIP_H

#include "sources/core/optional_file.h"

#define JETSON_DRIVERS NAMES("gk20a", "nvidia")
#define JETSON_GPU_ZONES NAMES("gpu-thermal", "GPU-therm", "gpu")
#define BPMP_CLOCKS DEBUGFS "/bpmp/debug/clk"

enum { GPCS_MAX = 3 };

struct chip {
  const char *compatible;
  const char *const *addresses; /* what the releases call its device */
  const char *model;
  unsigned sms_per_tpc; /* 0 if not known */
  bool has_iram;
  bool is_thor;

  /* GPC N's clock is in {gpc_dirs[N]}/{gpc_file}. */
  const char *gpc_dirs[GPCS_MAX], *gpc_file;
};

/* Sets the probe's model too. NULL for a GPU that is not part of a Jetson, such
 * as a discrete card. */
const struct chip *chip_identify(struct probe *p);

/* Finds the devfreq directory of one of Thor's clocks. */
bool chip_thor_devfreq(struct probe *p, char dir[PATH_SIZE],
                       const char *prefix);

void gpcs_scan(struct probe *p, const struct chip *chip,
               struct place gpc[GPCS_MAX]);
void gpcs_read(struct probe *p, const struct place gpc[GPCS_MAX]);

#endif
