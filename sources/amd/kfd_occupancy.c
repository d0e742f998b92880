/* The waves of ROCm processes. Written from amdkfd/kfd_process.c.
 *
 *   proc/PID/stats_ID/cu_occupancy   how many compute units the process's waves
 *                                    on one node would fill, rounded up. A read
 *                                    can bring the GPU out of GFXOFF
 *   gpu_busy_percent                 if 0, those files are not read
 *
 * That is occupancy, not cores in use: 8 waves on 8 compute units read 1. Only
 * chips whose waves the driver can count have the file.
 */
#include "sources/amd/kfd_topology.h"
#include "sources/amd/pci_id.h"
#include "sources/linux/runtime_pm.h"
#include "sources/source.h"
#include "sources/util/errno_text.h"

#include <errno.h>
#include <string.h>

#define PROCESSES KFD_CLASS "/proc"

#define NO_WAVE_COUNTS "the driver does not count this chip's waves"

enum {
  PROCESSES_MAX = 1024,

  /* If the GPU is at least this busy and no wave was counted, then it has work
     that KFD cannot see. */
  BUSY_WITHOUT_PROCESSES = 5,
  BUSY_WITH_PROCESSES = 50, /* some sample would have seen such a load */
};

/* The origin of a sample that found a process on the GPU. */
static const char wave_counts[] = PROCESSES "/*/stats_*/cu_occupancy";

struct kfd {
  struct kfd_topology topology;
  double compute_units;
  struct buffer pids;
  bool has_counted;            /* a wave count has been read */
  bool has_processes;          /* on this GPU, when they were last read */
  char failed_path[PATH_SIZE]; /* the file that failed last */
  bool failure_logged; /* other processes would only repeat the message */
};

static bool scan(struct reader_ctx *ctx) {
  struct kfd *kfd = ctx->state;

  kfd_topology_scan(ctx, &kfd->topology);
  kfd->compute_units = 0;
  for (size_t i = 0; i < kfd->topology.count; i++)
    kfd->compute_units += kfd->topology.node[i].compute_units;
  return kfd->topology.count > 0;
}

static double unknown(struct reader_ctx *ctx, const char *path,
                      enum fault fault, const char *reason) {
  struct kfd *kfd = ctx->state;

  if (!kfd->failure_logged || strcmp(path, PROCESSES) == 0)
    reader_log(ctx, fault == FAULT_ABSENT ? LEVEL_INFO : LEVEL_WARNING,
               "%s: %s", path, reason);
  kfd->failure_logged = true;
  text_copy(kfd->failed_path, sizeof kfd->failed_path, path);
  return with_cause(ctx, (struct cause){fault, kfd->failed_path, reason}, NAN);
}

/* A process that ends between open() and read() gives ENODEV. */
static bool is_gone(int error) { return error == ENOENT || error == ENODEV; }

/* Processes come and go, so their files are untracked. */
static int read_stat(struct reader_ctx *ctx, char path[PATH_SIZE],
                     const char *pid, const struct kfd_node *node,
                     const char *name) {
  if (!path_format(path, PROCESSES "/%s/stats_%u/%s", pid, node->gpu_id, name))
    return ENAMETOOLONG;
  return untracked_read(ctx, path, ATTRIBUTE_LIMIT);
}

static double units_held(struct reader_ctx *ctx, const char *pid,
                         const struct kfd_node *node) {
  struct kfd *kfd = ctx->state;
  char path[PATH_SIZE], sibling[PATH_SIZE];
  int error = read_stat(ctx, path, pid, node, "cu_occupancy");

  /* A process with no statistics at all has ended, or may not use this node. */
  if (is_gone(error) &&
      is_gone(read_stat(ctx, sibling, pid, node, "evicted_ms")))
    return 0;
  if (error == ENOENT)
    return unknown(ctx, path, FAULT_ABSENT, NO_WAVE_COUNTS);
  if (error)
    return unknown(ctx, path, FAULT_IO, errno_text(error));

  const struct buffer *text = untracked_content(ctx);
  bool whole = text->size > 0 && text->data[text->size - 1] == '\n';
  double units = whole ? parse_number(text->data) : NAN;

  if (!(units >= 0 && units <= node->compute_units))
    return unknown(ctx, path, FAULT_MALFORMED,
                   "it is not a number of this GPU's compute units");
  kfd->has_processes = kfd->has_counted = true;
  return units;
}

/* The sum can exceed the node's size, because each count is rounded up and the
 * processes are read one after another. */
static double node_occupancy(struct reader_ctx *ctx, const struct buffer *pids,
                             const struct kfd_node *node) {
  double units = 0;
  size_t count = 0;

  for (size_t at = 0; at < pids->size && !isnan(units);) {
    const char *pid = pids->data + at;

    if (++count > PROCESSES_MAX)
      return unknown(ctx, PROCESSES, FAULT_TOO_LARGE,
                     "the limit is 1024 processes");
    units += units_held(ctx, pid, node);
    at += strlen(pid) + 1;
  }
  return units > node->compute_units ? node->compute_units : units;
}

static double occupancy(struct reader_ctx *ctx, struct kfd *kfd) {
  double units = 0;
  int error = untracked_list(ctx, PROCESSES, &kfd->pids);

  if (error)
    return unknown(ctx, PROCESSES, error == ENOENT ? FAULT_ABSENT : FAULT_IO,
                   errno_text(error));
  kfd->has_processes = false;
  for (size_t i = 0; i < kfd->topology.count && !isnan(units); i++)
    units += node_occupancy(ctx, &kfd->pids, &kfd->topology.node[i]);
  if (!isnan(units) && kfd->has_processes)
    kfd->failure_logged = false;
  return 100 * units / kfd->compute_units;
}

static void sample(struct reader_ctx *ctx) {
  struct kfd *kfd = ctx->state;
  double percent = NAN;

  if (may_touch(ctx))
    percent = file_number(ctx, ctx->gpu->dir, "gpu_busy_percent") == 0
                  ? 0
                  : occupancy(ctx, kfd);

  /* Otherwise the series would be 0 when idle, and missing when busy. */
  if (!kfd->topology.node[0].counts_waves && !kfd->has_counted) {
    withhold(ctx, M_SHADER_OCCUPANCY_ESTIMATE, NO_WAVE_COUNTS);
    return;
  }

  struct cause cause = {.origin = kfd->has_processes ? wave_counts : PROCESSES};

  emit(ctx, M_SHADER_OCCUPANCY_ESTIMATE, with_cause(ctx, cause, percent));
}

static void read_size(struct reader_ctx *ctx) {
  const struct kfd *kfd = ctx->state;

  struct cause cause = {.origin = KFD_CLASS "/topology"};

  emit(ctx, M_SHADER_CORES, with_cause(ctx, cause, kfd->compute_units));
}

static void reconcile(struct values *values) {
  struct value *estimate = values_find(values, M_SHADER_OCCUPANCY_ESTIMATE, "");

  if (!estimate || estimate->number != 0)
    return;

  int too_busy = estimate->cause.origin == wave_counts ? BUSY_WITH_PROCESSES
                                                       : BUSY_WITHOUT_PROCESSES;

  if (values_number(values, M_BUSY) >= too_busy)
    value_withhold(
        estimate,
        "the GPU is busy with work that KFD cannot see, such as Vulkan's");
}

static void close_kfd(struct reader_ctx *ctx) {
  struct kfd *kfd = ctx->state;

  buffer_free(&kfd->pids);
}

static const char *unsupported(const struct gpu *gpu, const char *model) {
  (void)gpu;
  return model_has(model, CHIP_BEFORE_VEGA | CHIP_RDNA) ? NO_WAVE_COUNTS : NULL;
}

READER(kfd, .name = "kfd", .priority = PRIORITY_CLIENTS,
       .drivers = NAMES("amdgpu"), .group = G_KFD_OCCUPANCY,
       .metrics = METRICS(M_SHADER_OCCUPANCY_ESTIMATE),
       .unsupported = unsupported, .state_size = sizeof(struct kfd),
       .scan = scan, .power = runtime_pm_gpu, .sample = sample,
       .reconcile = reconcile, .close = close_kfd);

/* This works on every chip that KFD knows, so it is a separate reader. */
READER(kfd_size, .name = "kfd_size", .priority = PRIORITY_CLIENTS,
       .drivers = NAMES("amdgpu"), .group = G_KFD_OCCUPANCY,
       .metrics = METRICS(M_SHADER_CORES), .state_size = sizeof(struct kfd),
       .scan = scan, .read = read_size);
