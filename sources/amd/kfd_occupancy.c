/* The waves of ROCm processes. Written from amdkfd/kfd_process.c.
 *
 *   proc/PID/stats_ID/cu_occupancy   the process's waves on one node just now,
 *                                    in whole compute units' worth, rounded up;
 *                                    it can bring the GPU out of GFXOFF
 *   gpu_busy_percent                 0 spares the GPU those reads
 *
 * That is occupancy, not cores in use: 8 waves on 8 compute units read 1. Only
 * chips whose waves the driver can count have the file.
 */
#include "sources/amd/kfd_topology.h"
#include "sources/linux/runtime_pm.h"
#include "sources/source.h"

#include <errno.h>
#include <string.h>

#define PROCESSES KFD_CLASS "/proc"

enum {
  PROCESSES_MAX = 1024,

  /* Percent busy at which a total of no waves cannot be the whole truth. */
  BUSY_WITHOUT_PROCESSES = 5,
  BUSY_WITH_PROCESSES = 50, /* too much for every sample to have missed */
};

/* The origin of a sample that found a process on the GPU. */
static const char wave_counts[] = PROCESSES "/*/stats_*/cu_occupancy";

struct kfd {
  struct kfd_topology topology;
  double compute_units;
  struct buffer pids;
  bool has_processes;      /* on this GPU, when they were last read */
  char culprit[PATH_SIZE]; /* the file that failed last */
  bool told; /* of a failure: the next process would only repeat it */
};

static bool scan(struct probe *p) {
  struct kfd *kfd = p->state;

  kfd_topology_scan(p, &kfd->topology);
  kfd->compute_units = 0;
  for (size_t i = 0; i < kfd->topology.count; i++)
    kfd->compute_units += kfd->topology.node[i].compute_units;
  return kfd->topology.count > 0;
}

static double unknown(struct probe *p, const char *path, enum fault fault,
                      const char *reason) {
  struct kfd *kfd = p->state;

  if (!kfd->told || strcmp(path, PROCESSES) == 0)
    note(p, fault == FAULT_ABSENT ? NOTE_INFO : NOTE_WARNING, "%s: %s", path,
         reason);
  kfd->told = true;
  text_copy(kfd->culprit, sizeof kfd->culprit, path);
  probe_blame(p, (struct cause){fault, kfd->culprit, reason});
  return NAN;
}

/* A process that ends between open() and read() gives ENODEV. */
static bool is_gone(int error) { return error == ENOENT || error == ENODEV; }

/* Processes come and go, so their files bypass the ledger, which would keep
 * each for good and report its end as a fault. */
static int read_stat(struct probe *p, char path[PATH_SIZE], const char *pid,
                     const struct kfd_node *node, const char *name) {
  if (!path_format(path, PROCESSES "/%s/stats_%u/%s", pid, node->gpu_id, name))
    return ENAMETOOLONG;
  p->content.size = 0;
  return p->machine->read(p->machine, path, ATTRIBUTE_LIMIT, &p->content);
}

static double units_held(struct probe *p, const char *pid,
                         const struct kfd_node *node) {
  struct kfd *kfd = p->state;
  char path[PATH_SIZE], sibling[PATH_SIZE];
  int error = read_stat(p, path, pid, node, "cu_occupancy");

  /* With no statistics at all, it has ended or may not use the node. */
  if (is_gone(error) && is_gone(read_stat(p, sibling, pid, node, "evicted_ms")))
    return 0;
  if (error == ENOENT)
    return unknown(p, path, FAULT_ABSENT,
                   "the driver does not count this chip's waves");
  if (error)
    return unknown(p, path, FAULT_IO, strerror(error));

  const struct buffer *text = &p->content;
  bool whole = text->size > 0 && text->data[text->size - 1] == '\n';
  double units = whole ? parse_number(text->data) : NAN;

  if (!(units >= 0 && units <= node->compute_units))
    return unknown(p, path, FAULT_MALFORMED,
                   "it is not a number of this GPU's compute units");
  kfd->has_processes = true;
  return units;
}

/* Rounding up, and reading one process after another, can overfill a node. */
static double node_occupancy(struct probe *p, const struct buffer *pids,
                             const struct kfd_node *node) {
  double units = 0;
  size_t count = 0;

  for (size_t at = 0; at < pids->size && !isnan(units);) {
    const char *pid = pids->data + at;

    if (++count > PROCESSES_MAX)
      return unknown(p, PROCESSES, FAULT_TOO_LARGE,
                     "the limit is 1024 processes");
    units += units_held(p, pid, node);
    at += strlen(pid) + 1;
  }
  return units > node->compute_units ? node->compute_units : units;
}

static double occupancy(struct probe *p, struct kfd *kfd) {
  double units = 0;

  kfd->pids.size = 0;

  int error = p->machine->list(p->machine, PROCESSES, &kfd->pids);

  if (error)
    return unknown(p, PROCESSES, error == ENOENT ? FAULT_ABSENT : FAULT_IO,
                   strerror(error));
  kfd->has_processes = false;
  for (size_t i = 0; i < kfd->topology.count && !isnan(units); i++)
    units += node_occupancy(p, &kfd->pids, &kfd->topology.node[i]);
  if (!isnan(units) && kfd->has_processes)
    kfd->told = false;
  return 100 * units / kfd->compute_units;
}

static void sample(struct probe *p) {
  struct kfd *kfd = p->state;
  double percent = NAN;

  if (waking_number(p, p->gpu->dir, "gpu_busy_percent") == 0)
    percent = 0;
  else if (may_touch(p))
    percent = occupancy(p, kfd);
  probe_blame(p, (struct cause){.origin = kfd->has_processes ? wave_counts
                                                             : PROCESSES});
  emit(p, M_SHADER_OCCUPANCY_ESTIMATE, percent);
}

static void read_size(struct probe *p) {
  const struct kfd *kfd = p->state;

  probe_blame(p, (struct cause){.origin = KFD_CLASS "/topology"});
  emit(p, M_SHADER_CORES, kfd->compute_units);
}

static void reconcile(struct values *values) {
  struct value *estimate = values_find(values, M_SHADER_OCCUPANCY_ESTIMATE, "");

  if (!estimate || estimate->number != 0)
    return;

  int too_busy = estimate->cause.origin == wave_counts ? BUSY_WITH_PROCESSES
                                                       : BUSY_WITHOUT_PROCESSES;

  if (!(values_number(values, M_BUSY) >= too_busy))
    return;
  estimate->number = NAN;
  estimate->cause = (struct cause){
      FAULT_WITHHELD, PROCESSES,
      "the GPU is busy with work that KFD cannot see, such as Vulkan's"};
}

static void close_kfd(struct probe *p) {
  struct kfd *kfd = p->state;

  buffer_free(&kfd->pids);
}

READER(kfd, .name = "kfd", .drivers = NAMES("amdgpu"), .group = G_KFD_OCCUPANCY,
       .gives = METRICS(M_SHADER_OCCUPANCY_ESTIMATE, M_SHADER_CORES),
       .state_size = sizeof(struct kfd), .scan = scan, .power = runtime_pm_gpu,
       .sample = sample, .read = read_size, .reconcile = reconcile,
       .close = close_kfd);
