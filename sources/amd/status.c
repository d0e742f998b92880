/* The busy share of each block of an amdgpu GPU, from the amdgpu-status bridge.
 *
 *   drm/renderD*       the node that the bridge opens
 *   gpu_busy_percent   if 0, no register is read. It wakes the GPU
 *
 * A register read brings the graphics block out of GFXOFF for 100 ms. So while
 * the GPU is idle, the sample counts as 0 and the bridge is not asked.
 */
#include "sources/bridge/bridge.h"
#include "sources/linux/runtime_pm.h"
#include "sources/source.h"

#include <string.h>

static const enum metric blocks[] = {
    M_BLOCK_ANY,           M_BLOCK_SHADERS, M_BLOCK_TEXTURE,
    M_BLOCK_TEXTURE_CACHE, M_BLOCK_EXPORT,  M_BLOCK_GEOMETRY,
    M_BLOCK_PRIMITIVES,    M_BLOCK_DEPTH,   M_BLOCK_COLOUR,
    M_BLOCK_CPF,           M_BLOCK_CPC,     M_BLOCK_CPG,
    M_BLOCK_RLC,           M_NONE};

static const struct bridge_type status_bridge = {"amdgpu-status", blocks};

struct status_reader {
  char node[NAME_SIZE];
  struct bridge bridge;

  /* What the last burst gave a value for. */
  bool has_block[COUNT_OF(blocks)];
  bool has_any_block;
};

static bool scan(struct reader_ctx *ctx) {
  struct status_reader *status = ctx->state;
  char path[PATH_SIZE];

  return file_first(ctx, path, ctx->gpu->dir, "drm", "renderD") &&
         text_copy(status->node, sizeof status->node, strrchr(path, '/') + 1);
}

static void take_burst(struct reader_ctx *ctx, struct status_reader *status) {
  bridge_emit(ctx, &status->bridge, &status_bridge, status->node, "sample");
  status->has_any_block = false;
  for (size_t i = 0; blocks[i]; i++) {
    status->has_block[i] = !isnan(emitted(ctx, blocks[i]));
    status->has_any_block |= status->has_block[i];
  }
}

/* A block that cannot be read when the GPU is busy must not be sent as 0 when
 * it is idle. So until a burst has worked, the bridge is asked even if the GPU
 * is idle.
 */
static void sample(struct reader_ctx *ctx) {
  struct status_reader *status = ctx->state;
  bool awake = may_touch(ctx);
  double busy =
      awake ? file_number(ctx, ctx->gpu->dir, "gpu_busy_percent") : NAN;

  if (!awake) {
    bridge_stop(&status->bridge);
  } else if (busy != 0 || !status->has_any_block) {
    take_burst(ctx, status);
    return;
  }
  for (size_t i = 0; blocks[i]; i++)
    if (status->has_block[i])
      emit(ctx, blocks[i], busy);
}

static void close_status(struct reader_ctx *ctx) {
  bridge_stop(&((struct status_reader *)ctx->state)->bridge);
}

/* Only a GPU with work gets a burst of register reads, so only its samples can
 * fail. */
READER(amdgpu_status, .name = "amdgpu-status", .priority = PRIORITY_LIBRARY,
       .drivers = NAMES("amdgpu"), .group = G_AMD_BLOCKS, .exclusive = true,
       .metrics = blocks, .state_size = sizeof(struct status_reader),
       .scan = scan, .power = runtime_pm_gpu, .sample = sample,
       .needs_every_sample = true, .close = close_status);
