#include "sources/amd/kfd_processes.h"

#include "sources/clients/fdinfo_walk.h"

#include <errno.h>

#define KFD_PROC KFD_CLASS "/proc"

static struct cause read_vram(struct probe *p, const struct kfd_topology *nodes,
                              unsigned pid, double *bytes) {
  *bytes = 0;
  for (size_t i = 0; i < nodes->count; i++) {
    char path[PATH_SIZE];
    uint64_t number;

    path_format(path, KFD_PROC "/%u/vram_%u", pid, nodes->node[i].gpu_id);

    int error = proc_read(p, path);
    const char *text = p->content.data;

    /* The process has ended, or its cgroup keeps it from this node. */
    if (error == ENOENT || (error && proc_is_gone(p, pid)))
      continue;
    if (error)
      return proc_error(p, error, path);
    if (!take_u64(&text, &number) || *text != '\n' || !at_end(text))
      return proc_fault(p, FAULT_MALFORMED, path, "it is not a number");
    *bytes += (double)number;
  }
  return (struct cause){0};
}

void kfd_scan(struct probe *p, struct kfd_processes *kfd) {
  kfd->blind = (struct cause){0};
  if (!kfd_topology_scan(p, &kfd->topology) && file_fault(p))
    kfd->blind =
        (struct cause){file_fault(p), p->entry ? p->entry->path : NULL};
}

static void count_process(struct probe *p, const struct kfd_topology *nodes,
                          struct census *census, unsigned pid) {
  double bytes;

  census->trouble = read_vram(p, nodes, pid, &bytes);

  struct user *user =
      bytes > 0 ? census_user(census, pid) : census_find(census, pid);

  if (!user)
    return;

  /* fdinfo may count the same buffers, but has no time for KFD's queues. */
  user->load.engine[0] = NAN;
  if (bytes > 0 && user->memory <= bytes) {
    user->memory = bytes;
    probe_blame(p, (struct cause){.origin = FDINFO_ORIGIN " and " KFD_PROC});
  }
}

void kfd_count(struct probe *p, struct kfd_processes *kfd,
               struct census *census) {
  size_t offset = 0;
  unsigned pid;

  if (census->trouble.fault || !(kfd->topology.count || kfd->blind.fault))
    return;

  int error = proc_list(p, KFD_PROC, &kfd->names);

  if (error == ENOENT && kfd->blind.fault == FAULT_ABSENT)
    return; /* a kernel without KFD */
  census->trouble = proc_error(p, error, KFD_PROC);
  while (!census->trouble.fault && proc_next_number(&kfd->names, &offset, &pid))
    if (kfd->blind.fault)
      census->trouble = kfd->blind;
    else
      count_process(p, &kfd->topology, census, pid);
}
