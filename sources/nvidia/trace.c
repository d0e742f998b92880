/* Shader use on NVIDIA GPUs whose counters a daemon cannot read, estimated from
 * the kernels of traced applications. The cuda-trace bridge in trace/ receives
 * them. No file is read, and nothing wakes the GPU. */
#include "sources/bridge/bridge.h"
#include "sources/source.h"

#define ESTIMATES M_SHADER_ACTIVE_ESTIMATE, M_SHADER_OCCUPANCY_ESTIMATE

/* Busy is sampled, and includes copies and the gaps between launches, so the
 * trace never explains all of it. */
#define UNSEEN_SHARE_OF_BUSY 0.25
#define UNSEEN_POINTS 1.0

static const enum metric gives[] = {ESTIMATES, M_BUSY_TRACED, M_NONE};

static void read_trace(struct probe *p) {
  static const struct bridge_type receiver = {"cuda-trace", gives};

  bridge_emit(p, p->state, &receiver, p->settings->trace_socket, "read");
}

static const char *doubt(double busy, double traced) {
  if (isnan(busy - traced))
    return "without percent-busy, the trace cannot be known to be whole";
  if (busy - traced > UNSEEN_SHARE_OF_BUSY * busy + UNSEEN_POINTS)
    return "the GPU is busy with work that the trace cannot see; start CUDA "
           "applications with CUDA_INJECTION64_PATH, on a Jetson as root";
  return NULL;
}

static void hold_to_busy(struct values *values) {
  double busy = values_number(values, M_BUSY);
  const char *reason = doubt(busy, values_number(values, M_BUSY_TRACED));

  for (const enum metric *metric = METRICS(ESTIMATES); *metric; metric++) {
    struct value *value = values_find(values, *metric, "");

    if (!value || isnan(value->number))
      continue;
    if (reason) {
      value->number = NAN;
      value->cause.fault = FAULT_WITHHELD;
      value->cause.reason = reason;
    } else if (value->number > busy) {
      value->number = busy;
    }
  }
}

static void close_trace(struct probe *p) { bridge_stop(p->state); }

READER(cuda_trace, .name = "cuda-trace", .drivers = NAMES("gk20a", "nvidia"),
       .gives = gives, .group = G_CUDA_TRACE,
       .state_size = sizeof(struct bridge), .read = read_trace,
       .reconcile = hold_to_busy, .close = close_trace);
