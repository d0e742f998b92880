/* Shader use on NVIDIA GPUs whose counters a daemon cannot read, estimated from
 * the kernels of traced applications. The cuda-trace bridge in trace/ receives
 * them. No file is read, and nothing wakes the GPU. */
#include "sources/bridge/bridge.h"
#include "sources/source.h"

#include <string.h>

#define ESTIMATES M_SHADER_ACTIVE_ESTIMATE, M_SHADER_OCCUPANCY_ESTIMATE

/* Busy is sampled, and includes copies and the gaps between launches, so the
 * trace never explains all of it. */
#define UNSEEN_SHARE_OF_BUSY 0.25
#define UNSEEN_POINTS 1.0

static const enum metric metrics[] = {ESTIMATES, M_BUSY_TRACED, M_NONE};

static const struct bridge_type receiver = {"cuda-trace", metrics};

static void read_trace(struct reader_ctx *ctx) {
  bridge_emit(ctx, ctx->state, &receiver, option_value(ctx, "TraceSocket"),
              "read");
}

static const char *why_incomplete(double busy, double traced) {
  if (isnan(busy - traced))
    return "percent-busy is needed to check that the trace is complete";
  if (busy - traced > UNSEEN_SHARE_OF_BUSY * busy + UNSEEN_POINTS)
    return "the GPU is busy with work that the trace cannot see; start CUDA "
           "applications with CUDA_INJECTION64_PATH, on a Jetson as root";
  return NULL;
}

static void check_against_busy(struct values *values) {
  double busy = values_number(values, M_BUSY);
  const char *reason =
      why_incomplete(busy, values_number(values, M_BUSY_TRACED));

  for (const enum metric *metric = METRICS(ESTIMATES); *metric; metric++) {
    struct value *value = values_find(values, *metric, "");

    if (!value || isnan(value->number) || !bridge_gave(&receiver, value))
      continue;
    if (reason)
      value_withhold(value, reason);
    else if (value->number > busy)
      value->number = busy;
  }
}

static void close_trace(struct reader_ctx *ctx) { bridge_stop(ctx->state); }

/* A socket's address holds 107 bytes, and a PCI address may be added. */
static bool is_socket_path(const char *path) {
  return path[0] == '/' && strlen(path) <= 99;
}

OPTION(trace_socket, .key = "TraceSocket",
       .default_value = "/run/collectd-gpu/trace", .accepts = is_socket_path,
       .expected = "an absolute path of up to 99 bytes");

READER(cuda_trace, .name = "cuda-trace", .priority = PRIORITY_CLIENTS,
       .drivers = NAMES("gk20a", "nvidia"), .metrics = metrics,
       .group = G_CUDA_TRACE, .exclusive = true,
       .state_size = sizeof(struct bridge), .read = read_trace,
       .reconcile = check_against_busy, .close = close_trace);
