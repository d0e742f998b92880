/* The clocks of a Jetson GPU's graphics processing clusters (GPCs). */
#ifndef GPU_TEGRA_GPCS_H
#define GPU_TEGRA_GPCS_H

#include "sources/tegra/chip.h"

enum gpc_state { GPC_UNSEEN, GPC_RUNS, GPC_MISSING };

struct gpcs {
  const struct tegra_chip *chip;
  struct optional_file clock[GPCS_MAX];
  enum gpc_state state[GPCS_MAX];
};

void gpcs_scan(struct reader_ctx *ctx, struct gpcs *gpcs,
               const struct tegra_chip *chip);
void gpcs_read(struct reader_ctx *ctx, struct gpcs *gpcs);

#endif
