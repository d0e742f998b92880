/* Shader use on a Jetson, from the warp-masks bridge in nvgpu/.
 *
 *   load         restarts the idle timer
 *   the bridge   its "sample" powers the GPU up; its "read" touches nothing
 *
 * So the bridge is asked for a sample only if the GPU is awake and its load is
 * above 0.
 *
 * Nobody has shown that a running SM keeps its mask up to date. If it does not,
 * the mask may stay empty, or keep warps that have ended. The load shows both.
 */
#include "sources/bridge/bridge.h"
#include "sources/source.h"
#include "sources/tegra/checked_releases.h"
#include "sources/tegra/chip.h"
#include "sources/tegra/tegra.h"

enum { MUCH_WORK = 50 }; /* percent; with less, samples may well miss it all */

/* One burst may show more than the load, which is from a moment earlier. But
 * over this many bursts, chance accounts for only about 2 points, and for less
 * at a low load. There the limit is lower too, so that a single SM whose mask
 * never empties is noticed. */
enum { BURSTS_COMPARED = 256, EXCESS_MAX = 20, EXCESS_MAX_WHEN_IDLE = 5 };

static const enum metric estimates[] = {M_SHADER_ACTIVE_ESTIMATE,
                                        M_SHADER_OCCUPANCY_ESTIMATE, M_NONE};

static const struct bridge_type masks_bridge = {"warp-masks", estimates,
                                                .takes_root = true};

struct warp_masks {
  struct bridge bridge;
  const char *unsupported;
  double load, excess; /* moving means; the second of shader use minus load */
};

static const char *unsupported(const struct gpu *gpu, const char *model) {
  if (!chip_of_model(model))
    return "warp_masks does not know this chip";
  if (!gpu->release[0])
    return "warp_masks needs /etc/nv_tegra_release to name the release";
  return checked_l4t_major(gpu->release)
             ? NULL
             : "warp_masks has not been checked against this release of L4T";
}

static bool scan(struct reader_ctx *ctx) {
  struct warp_masks *masks = ctx->state;

  masks->unsupported = unsupported(ctx->gpu, chip_identify(ctx)->model);
  return true;
}

static void withhold_estimates(struct reader_ctx *ctx, const char *reason) {
  for (const enum metric *metric = estimates; *metric; metric++)
    withhold(ctx, *metric, reason);
}

static void ask_bridge(struct reader_ctx *ctx, struct warp_masks *masks,
                       double load) {
  take_cause(ctx);
  bridge_emit(ctx, &masks->bridge, &masks_bridge, ctx->gpu->release,
              load > 0 ? "sample" : "read");

  double excess = emitted(ctx, M_SHADER_ACTIVE_ESTIMATE) - load;

  if (load > 0 && !isnan(excess)) {
    masks->load += (load - masks->load) / BURSTS_COMPARED;
    masks->excess += (excess - masks->excess) / BURSTS_COMPARED;
  }

  /* This counts only if the bridge gave neither a value nor a reason. */
  withhold_estimates(ctx, "no warp has been seen yet: no shader has run, or "
                          "the warp masks do not work on this board");
}

/* Without the load, nothing is asked. A missing bridge is still reported. */
static void emit_unknown(struct reader_ctx *ctx, struct warp_masks *masks) {
  struct cause no_load = take_cause(ctx);

  if (bridge_exists(ctx, &masks->bridge, &masks_bridge, ctx->gpu->release))
    with_cause(ctx, no_load, NAN);
  for (const enum metric *metric = estimates; *metric; metric++)
    emit(ctx, *metric, NAN);
}

static void sample(struct reader_ctx *ctx) {
  struct warp_masks *masks = ctx->state;

  if (masks->unsupported) {
    withhold_estimates(ctx, masks->unsupported);
    return;
  }
  if (masks->excess > EXCESS_MAX ||
      masks->excess > EXCESS_MAX_WHEN_IDLE + masks->load / 2) {
    withhold_estimates(ctx, "the warp masks showed more work than the GPU had, "
                            "so they are no longer read; please report this");
    return;
  }

  double load = touch_refusal(ctx) == FAULT_ASLEEP
                    ? 0
                    : waking_number(ctx, ctx->gpu->dir, "load") / 10;

  if (load > 100 || load < 0)
    load = file_reject(ctx, FAULT_RANGE, NULL);
  if (isnan(load))
    emit_unknown(ctx, masks);
  else
    ask_bridge(ctx, masks, load);
}

static void withhold_false_zeros(struct values *values) {
  bool busy = values_number(values, M_BUSY) >= MUCH_WORK;

  for (const enum metric *metric = estimates; busy && *metric; metric++) {
    struct value *value = values_find(values, *metric, "");

    if (value && value->number == 0 && bridge_gave(&masks_bridge, value))
      value_withhold(value, "the GPU was busy, but no warp was seen");
  }
}

static void close_masks(struct reader_ctx *ctx) {
  bridge_stop(&((struct warp_masks *)ctx->state)->bridge);
}

/* It outranks tracing, because it sees every process. The shortest sample
 * interval limits the time for which clock gating is off. */
READER(warp_masks, .name = "warp-masks", .priority = PRIORITY_LIBRARY,
       .drivers = NAMES("gk20a"), .metrics = estimates, .group = G_WARP_MASKS,
       .exclusive = true, .needs_every_sample = true,
       .sample_interval_min = 0.5, .state_size = sizeof(struct warp_masks),
       .unsupported = unsupported, .scan = scan, .power = nvgpu_power,
       .sample = sample, .reconcile = withhold_false_zeros,
       .close = close_masks);
