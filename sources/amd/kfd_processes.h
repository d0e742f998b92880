/* ROCm's processes, which reach an AMD GPU through KFD. Written from
 * amdkfd/kfd_process.c in Linux 6.12. Nothing here wakes the GPU.
 *
 *   /sys/class/kfd/kfd/proc/PID/vram_GPU_ID   bytes
 */
#ifndef GPU_PROCESSES_KFD_H
#define GPU_PROCESSES_KFD_H

#include "sources/amd/kfd_topology.h"
#include "sources/clients/process_table.h"

struct kfd_processes {
  struct kfd_topology topology;
  struct cause blind; /* why the topology could not be read */
  struct buffer names;
};

void kfd_scan(struct probe *p, struct kfd_processes *kfd);

/* Amends a census that holds the GPU's DRM clients. */
void kfd_count(struct probe *p, struct kfd_processes *kfd,
               struct census *census);

#endif
