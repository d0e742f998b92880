/* The busy share of each block of an amdgpu GPU, from the amdgpu-status bridge.
 *
 *   drm/renderD*       the node that the bridge opens
 *   gpu_busy_percent   0 spares the GPU a burst; wakes it, like every sensor
 *
 * A register read brings the graphics block out of GFXOFF for 100 ms, so an
 * idle sample counts as 0 without one.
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

/* The collector's mean would pass over a failed burst. Only a GPU with work
 * gets bursts, so that mean would be too low: here one failure spoils it. */
struct tally {
  double sum;
  unsigned samples;
  struct cause cause;
};

struct status {
  char node[NAME_SIZE];
  struct bridge bridge;
  struct values sample;
  struct tally tally[COUNT_OF(blocks)];
};

static bool scan(struct probe *p) {
  struct status *status = p->state;
  char path[PATH_SIZE];

  return file_first(p, path, p->gpu->dir, "drm", "renderD") &&
         text_copy(status->node, sizeof status->node, strrchr(path, '/') + 1);
}

static void emit_sample(struct probe *p, struct status *status) {
  if (waking_number(p, p->gpu->dir, "gpu_busy_percent") == 0)
    for (const enum metric *block = blocks; *block; block++)
      emit(p, *block, 0);
  else
    bridge_emit_waking(p, &status->bridge, &status_bridge, status->node,
                       "sample");
}

static void add(struct tally *tally, const struct value *value) {
  if (isnan(tally->sum))
    return;
  if (value->cause.fault == FAULT_RESTING) {
    if (tally->samples == 0)
      tally->cause = value->cause;
    return;
  }
  tally->sum += value->number;
  tally->samples++;
  tally->cause = value->cause;
}

static void sample(struct probe *p) {
  struct status *status = p->state;
  struct values *collectors = p->values;

  status->sample.count = 0;
  p->values = &status->sample;
  emit_sample(p, status);
  p->values = collectors;
  for (size_t i = 0; blocks[i]; i++) {
    const struct value *value = values_find(&status->sample, blocks[i], "");

    add(&status->tally[i], value ? value : &(struct value){.number = NAN});
  }
}

static void read_blocks(struct probe *p) {
  struct status *status = p->state;

  for (size_t i = 0; blocks[i]; i++) {
    struct tally *tally = &status->tally[i];
    double mean = tally->samples ? tally->sum / tally->samples : NAN;

    probe_blame(p, tally->cause);
    emit(p, blocks[i], mean);
    *tally = (struct tally){0};
  }
}

static void close_status(struct probe *p) {
  struct status *status = p->state;

  bridge_stop(&status->bridge);
  values_free(&status->sample);
}

READER(amdgpu_status, .name = "amdgpu-status", .drivers = NAMES("amdgpu"),
       .group = G_AMD_BLOCKS, .gives = blocks,
       .state_size = sizeof(struct status), .scan = scan,
       .power = runtime_pm_gpu, .sample = sample, .read = read_blocks,
       .close = close_status);
