/* Identifies a Jetson by its GPU device, never by the L4T release. */
#ifndef GPU_TEGRA_CHIP_H
#define GPU_TEGRA_CHIP_H

#include "sources/core/optional_file.h"

/* The members of a READER for the module around the GPU. Its sensors are still
 * there when the GPU has no driver. */
#define JETSON_MODULE_MEMBERS                                                  \
  .priority = PRIORITY_BOARD, .drivers = NAMES("gk20a", "nvidia"),             \
  .without_driver = true, .unsupported = chip_is_not_a_jetson

#define BPMP_CLOCKS DEBUGFS "/bpmp/debug/clk"

enum { GPCS_MAX = 3 };

struct tegra_chip {
  const char *compatible;
  const char *const *addresses; /* its device's name in each release */
  const char *model;
  unsigned sms_per_tpc; /* 0 if not known */
  bool has_iram;
  bool has_alarm_interrupt; /* and no counters for its over-current alarms */
  bool lacks_pm_sampling;
  bool is_thor;

  /* GPC N's clock is in {gpc_dirs[N]}/{gpc_file}. */
  const char *gpc_dirs[GPCS_MAX], *gpc_file;
  unsigned tpcs_per_gpc; /* in tpc_pg_mask; 0 if not known */
};

/* Identifies the chip and sets the GPU's model. Returns NULL for a GPU that is
 * not part of a Jetson, such as a discrete card. */
const struct tegra_chip *chip_identify(struct reader_ctx *ctx);

/* The chip on nvgpu that has this model name, or NULL. It reads no file. */
const struct tegra_chip *chip_of_model(const char *model);

/* A reader's `unsupported`, for a discrete card on the driver that Thor uses.
 */
const char *chip_is_not_a_jetson(const struct gpu *gpu, const char *model);

/* Finds the devfreq directory of one of Thor's clocks. */
bool chip_thor_devfreq(struct reader_ctx *ctx, char dir[PATH_SIZE],
                       const char *prefix);

/* A thermal zone's temperature. NAN while its block is power-gated. */
double jetson_celsius(struct reader_ctx *ctx, const char *zone);

#endif
