/* Use by process on amdgpu: its DRM clients, and ROCm's processes, which reach
 * the GPU through KFD. Written from amdgpu_fdinfo.c and amdkfd/kfd_process.c in
 * Linux 6.12. Their files do not wake the GPU.
 *
 * The clients' time also gives percent-busy where gpu_busy_percent cannot: on
 * GCN 1, Kaveri, Kabini and Cyan Skillfish, and on some Raven and Picasso APUs.
 *
 *   /sys/class/kfd/kfd/proc/PID/vram_GPU_ID   bytes
 */
#include "sources/amd/amd.h"
#include "sources/amd/kfd_topology.h"
#include "sources/clients/drm.h"

#include <errno.h>

#define KFD_PROC KFD_CLASS "/proc"

struct amd_clients {
  struct drm_clients drm; /* must be the first member */
  struct kfd_topology topology;
  struct cause no_topology; /* why the topology could not be read */
  struct buffer names;
  uint64_t id; /* the PCI device id */
  enum { SENSOR_UNTRIED, SENSOR_WORKS, SENSOR_USELESS } load_sensor;
  bool was_asleep; /* when its power state was last known */
};

static struct cause read_vram(struct reader_ctx *ctx,
                              const struct kfd_topology *nodes, unsigned pid,
                              double *bytes) {
  *bytes = 0;
  for (size_t i = 0; i < nodes->count; i++) {
    char path[PATH_SIZE];
    uint64_t number;

    path_format(path, KFD_PROC "/%u/vram_%u", pid, nodes->node[i].gpu_id);

    int error = proc_read(ctx, path);
    const char *text = untracked_content(ctx)->data;

    /* The process has ended, or its cgroup does not allow it this node. */
    if (error == ENOENT || (error && proc_is_gone(ctx, pid)))
      continue;
    if (error)
      return proc_error(ctx, error, path);
    if (!take_u64(&text, &number) || *text != '\n' || !at_end(text))
      return proc_fault(ctx, FAULT_MALFORMED, path, "it is not a number");
    *bytes += (double)number;
  }
  return (struct cause){0};
}

static void count_process(struct reader_ctx *ctx,
                          const struct kfd_topology *nodes,
                          struct process_table *table, unsigned pid) {
  double bytes;

  table->failure = read_vram(ctx, nodes, pid, &bytes);

  struct process_use *process = bytes > 0 ? process_table_entry(table, pid)
                                          : process_table_find(table, pid);

  if (!process)
    return;

  /* fdinfo may count the same buffers, but has no time for KFD's queues. */
  process->load.engine[0] = NAN;
  if (bytes > 0 && process->memory <= bytes) {
    process->memory = bytes;
    with_cause(ctx, (struct cause){.origin = FDINFO_ORIGIN " and " KFD_PROC},
               NAN);
  }
}

static void add_kfd_processes(struct reader_ctx *ctx,
                              struct process_table *table) {
  struct amd_clients *kfd = ctx->state;
  size_t offset = 0;
  unsigned pid;

  if (table->failure.fault || !(kfd->topology.count || kfd->no_topology.fault))
    return;

  int error = untracked_list(ctx, KFD_PROC, &kfd->names);

  if (error == ENOENT && kfd->no_topology.fault == FAULT_ABSENT)
    return; /* a kernel without KFD */
  table->failure = proc_error(ctx, error, KFD_PROC);
  while (!table->failure.fault && proc_next_number(&kfd->names, &offset, &pid))
    if (kfd->no_topology.fault)
      table->failure = kfd->no_topology;
    else
      count_process(ctx, &kfd->topology, table, pid);
}

static const char *untimed_work(struct reader_ctx *ctx) {
  struct amd_clients *kfd = ctx->state;
  bool has_rocm = (kfd->topology.count || kfd->no_topology.fault) &&
                  untracked_list(ctx, KFD_PROC, &kfd->names) == 0 &&
                  kfd->names.size > 0;

  return has_rocm ? "the clients' time would be too low, because the driver "
                    "does not time the work of ROCm processes"
                  : NULL;
}

static const struct drm_quirks processes_only = {.timed_since = {5, 19},
                                                 .omits_idle_engines = true,
                                                 .add_processes =
                                                     add_kfd_processes};
static const struct drm_quirks with_load = {.gives_gpu_load = true,
                                            .gives_only_busy = true,
                                            .untimed_work = untimed_work,
                                            .timed_since = {5, 19},
                                            .omits_idle_engines = true,
                                            .add_processes = add_kfd_processes};

/* Reading all of /proc is expensive, so do it only if the sensor is useless.
 * The primary reader's value has priority, so a wrong guess here does no harm.
 */
static void try_load_sensor(struct reader_ctx *ctx, struct amd_clients *kfd) {
  if (!kfd->id)
    pci_id_read(ctx, &kfd->id);

  bool may_stick = pci_id_has(kfd->id, CHIP_RAVEN);

  if (kfd->load_sensor != SENSOR_UNTRIED && !may_stick)
    return;

  enum power power = runtime_pm_gpu(ctx);

  if (power != POWER_UNKNOWN)
    kfd->was_asleep = power != POWER_AWAKE;
  if (kfd->was_asleep ||
      (!may_disturb(ctx) && runtime_pm_idle_timer(ctx, ctx->gpu->dir) > 0))
    return;

  double busy = file_number(ctx, ctx->gpu->dir, "gpu_busy_percent");

  notice_unsupported(ctx);
  file_silence(ctx);
  if (file_fault(ctx) == FAULT_ABSENT || (may_stick && busy == 100))
    kfd->load_sensor = SENSOR_USELESS;
  else if (!isnan(busy))
    kfd->load_sensor = SENSOR_WORKS;
}

static bool scan(struct reader_ctx *ctx) {
  struct amd_clients *kfd = ctx->state;

  if (wanted(ctx, M_BUSY))
    try_load_sensor(ctx, kfd);
  if (!drm_clients_scan(ctx, kfd->load_sensor == SENSOR_USELESS
                                 ? &with_load
                                 : &processes_only))
    return false;
  kfd->no_topology = (struct cause){0};
  if (!kfd_topology_scan(ctx, &kfd->topology) && file_fault(ctx))
    kfd->no_topology = take_cause(ctx);
  return true;
}

static void close_clients(struct reader_ctx *ctx) {
  drm_clients_close(ctx);
  buffer_free(&((struct amd_clients *)ctx->state)->names);
}

READER(amdgpu_clients, DRM_CLIENTS_MEMBERS, .drivers = NAMES("amdgpu"),
       .metrics = METRICS(M_BUSY, DRM_PROCESS_METRICS),
       .state_size = sizeof(struct amd_clients), .scan = scan,
       .close = close_clients);
