/* AMD's hardware counters, from the rocprofiler bridge. The bridge is given the
 * gpu_id of each of the GPU's nodes, because ROCm has its own order of devices.
 * Starting the ROCm runtime wakes the GPU.
 */
#include "sources/amd/kfd_topology.h"
#include "sources/amd/pci_id.h"
#include "sources/bridge/bridge.h"
#include "sources/linux/runtime_pm.h"
#include "sources/source.h"

#include <stdio.h>
#include <string.h>

static const enum metric figures[] = {M_SHADER_ACTIVE,
                                      M_SHADER_OCCUPANCY,
                                      M_TENSOR_ACTIVE,
                                      M_GUI_ACTIVE,
                                      M_VALU_ACTIVE,
                                      M_VALU_ISSUE,
                                      M_WAVES_PER_CORE,
                                      M_WAVES_PER_CORE_BUSY,
                                      M_WAVES_PER_ACTIVE_CORE,
                                      M_L2_FETCHED,
                                      M_L2_WRITTEN,
                                      M_OPERATIONS,
                                      M_COUNTER_GRBM,
                                      M_COUNTER_SQ,
                                      M_COUNTER_CPC,
                                      M_COUNTER_CPF,
                                      M_NONE};

static const struct bridge_type profiler_bridge = {"rocprofiler", figures,
                                                   .slow = true};

struct profiler {
  char gpu_ids[KFD_NODES_MAX * sizeof ",4294967295"];
  struct bridge bridge;
  bool measured[COUNT_OF(figures)]; /* at least once */
};

static bool scan(struct reader_ctx *ctx) {
  struct profiler *profiler = ctx->state;
  struct kfd_topology topology;
  char ids[sizeof profiler->gpu_ids] = "";

  kfd_topology_scan(ctx, &topology);
  for (size_t i = 0, length = 0; i < topology.count; i++)
    length += (size_t)snprintf(ids + length, sizeof ids - length, "%s%u",
                               i ? "," : "", topology.node[i].gpu_id);
  /* The ids change when the GPU is partitioned again. A running bridge still
   * has the old ones, so restart it. */
  if (strcmp(ids, profiler->gpu_ids) != 0)
    bridge_stop(&profiler->bridge);
  text_copy(profiler->gpu_ids, sizeof profiler->gpu_ids, ids);
  return topology.count > 0;
}

static void read_counters(struct reader_ctx *ctx) {
  struct profiler *profiler = ctx->state;

  if (may_touch(ctx)) {
    bridge_emit(ctx, &profiler->bridge, &profiler_bridge, profiler->gpu_ids,
                "read");
    for (size_t i = 0; figures[i]; i++)
      profiler->measured[i] |= !isnan(emitted(ctx, figures[i]));
    return;
  }

  /* Each chip lacks some of the figures. Those must not become 0 in sleep. */
  bridge_stop(&profiler->bridge);
  for (size_t i = 0; figures[i]; i++)
    if (profiler->measured[i])
      emit(ctx, figures[i], NAN);
}

static void close_profiler(struct reader_ctx *ctx) {
  struct profiler *profiler = ctx->state;

  bridge_stop(&profiler->bridge);
}

static const char *unsupported(const struct gpu *gpu, const char *model) {
  (void)gpu;
  return model_has(model, CHIP_BEFORE_VEGA)
             ? "rocprofiler-sdk has no counters for chips before Vega"
             : NULL;
}

READER(rocprofiler, .name = "rocprofiler", .priority = PRIORITY_COUNTERS,
       .drivers = NAMES("amdgpu"), .group = G_ROCPROFILER, .exclusive = true,
       .slow = true, .unsupported = unsupported, .metrics = figures,
       .state_size = sizeof(struct profiler), .scan = scan,
       .power = runtime_pm_gpu, .read = read_counters, .close = close_profiler);
