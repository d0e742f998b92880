/* The firmware has a clock for each GPC of the largest chip. Orin NX, Orin Nano
 * and AGX Orin's lower power modes use only one GPC, and the other clock then
 * reads 0. Written from nvgpu's platform_ga10b_tegra.c in L4T 36.4. Neither
 * file wakes the GPU.
 *
 *   the clocks    Hz; chip.c has their paths
 *   tpc_pg_mask   in decimal, a bit for each TPC that is switched off
 */
#include "sources/tegra/gpcs.h"

#include <string.h>

void gpcs_scan(struct reader_ctx *ctx, struct gpcs *gpcs,
               const struct tegra_chip *chip) {
  gpcs->chip = chip;
  memset(gpcs->clock, 0, sizeof gpcs->clock);
  for (unsigned i = 0; i < GPCS_MAX; i++)
    if (chip->gpc_dirs[i] && wanted(ctx, M_CLOCK_GPC))
      optional_file_find(ctx, &gpcs->clock[i], chip->gpc_file, "%s",
                         chip->gpc_dirs[i]);
}

static bool is_switched_off(struct reader_ctx *ctx, unsigned tpcs_per_gpc,
                            unsigned gpc) {
  if (!tpcs_per_gpc)
    return false;

  unsigned its_tpcs = ((1U << tpcs_per_gpc) - 1) << (gpc * tpcs_per_gpc);
  double mask = file_number(ctx, ctx->gpu->dir, "tpc_pg_mask");

  take_cause(ctx);
  return mask >= 0 && mask <= UINT16_MAX &&
         ((unsigned)mask & its_tpcs) == its_tpcs;
}

/* GPC 0 is always there. For the others, only a running GPU's clocks tell for
 * certain, so the mask decides until those have been seen. */
static void read_gpc(struct reader_ctx *ctx, struct gpcs *gpcs, unsigned gpc) {
  const char label[] = {(char)('0' + gpc), '\0'};
  enum gpc_state *state = &gpcs->state[gpc];
  bool asleep = ctx->power == POWER_ASLEEP;
  bool masked = gpc > 0 && asleep && *state == GPC_UNSEEN &&
                is_switched_off(ctx, gpcs->chip->tpcs_per_gpc, gpc);
  double clock = optional_file_number(ctx, &gpcs->clock[gpc], asleep);

  if (clock > 0)
    *state = GPC_RUNS;
  else if (clock == 0 && gpc > 0 && !asleep && *state == GPC_UNSEEN)
    *state = GPC_MISSING;

  if (clock == 0 && (masked || *state == GPC_MISSING))
    withhold_labelled(ctx, M_CLOCK_GPC, label,
                      "this module or power mode does not use this GPC");
  else
    emit_labelled(ctx, M_CLOCK_GPC, label, clock);
}

void gpcs_read(struct reader_ctx *ctx, struct gpcs *gpcs) {
  for (unsigned i = 0; i < GPCS_MAX; i++)
    if (gpcs->clock[i].file)
      read_gpc(ctx, gpcs, i);
}
