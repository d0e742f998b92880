/* PowerVR's shader load, through the bridge in pvrscope/.
 *
 * The bridge keeps running while the GPU sleeps. Its figures are means over the
 * interval, and the DDK powers down after as little as 0.1 s without work. */
#include "sources/bridge/bridge.h"
#include "sources/powervr/powervr.h"
#include "sources/source.h"

struct pvrscope {
  struct bridge bridge;
  size_t gpus;
};

static const enum metric metrics[] = {
    M_SHADER_PIXEL, M_SHADER_VERTEX, M_SHADER_COMPUTE, M_SHADER_MAX,
    M_SHADER_MEAN,  M_MEMORY_BUSY,   M_ENGINE,         M_NONE};

static const struct bridge_type type = {.name = "pvrscope", .metrics = metrics};

static void stop(struct reader_ctx *ctx) {
  struct pvrscope *scope = ctx->state;

  bridge_stop(&scope->bridge);
}

static bool scan(struct reader_ctx *ctx) {
  struct pvrscope *scope = ctx->state;
  size_t gpus = pvr_count_gpus(ctx);

  if (gpus)
    scope->gpus = gpus;
  if (scope->gpus > 1) {
    stop(ctx);
    reader_log(
        ctx, LEVEL_INFO,
        "no shader load: PVRScope cannot be told which of several GPUs to "
        "measure");
  }
  return scope->gpus == 1;
}

static void read_bridge(struct reader_ctx *ctx) {
  struct pvrscope *scope = ctx->state;

  bridge_emit(ctx, &scope->bridge, &type, NULL, "read");
}

READER(pvrscope, .name = "pvrscope", .priority = PRIORITY_COUNTERS,
       .drivers = NAMES(PVR_DDK), .metrics = metrics, .group = G_PVRSCOPE,
       .exclusive = true, .state_size = sizeof(struct pvrscope), .scan = scan,
       .read = read_bridge, .close = stop);
