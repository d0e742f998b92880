#include "sources/processes/kfd.h"

#include "sources/common/proc.h"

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

void kfd_count(struct probe *p, struct kfd_processes *kfd,
               struct census *census) {
  size_t offset = 0;
  unsigned pid;

  if (kfd->topology.count == 0 || census->trouble.fault)
    return;
  census->trouble =
      proc_error(p, proc_list(p, KFD_PROC, &kfd->names), KFD_PROC);
  while (!census->trouble.fault &&
         proc_next_number(&kfd->names, &offset, &pid)) {
    double bytes;

    census->trouble = read_vram(p, &kfd->topology, pid, &bytes);

    struct user *user = bytes > 0 ? census_user(census, pid) : NULL;

    if (!user)
      continue;

    /* fdinfo may count the same buffers, but has no time for KFD's queues. */
    if (!(user->memory > bytes))
      user->memory = bytes;
    user->load.engine[0] = NAN;
  }
}
