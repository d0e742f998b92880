/* A GPU as KFD, the kernel's side of ROCm, knows it: one node, or one for each
 * partition. */
#ifndef GPU_AMD_KFD_TOPOLOGY_H
#define GPU_AMD_KFD_TOPOLOGY_H

#include "sources/core/file.h"

#define KFD_CLASS "/sys/class/kfd/kfd"

enum { KFD_NODES_MAX = 8 }; /* a partition's number has three bits */

struct kfd_node {
  unsigned gpu_id; /* as in KFD_CLASS/proc/PID/vram_GPU_ID */
  unsigned compute_units;
  bool counts_waves; /* false if the chip is known not to be GFX9 */
};

struct kfd_topology {
  size_t count;
  struct kfd_node node[KFD_NODES_MAX];
};

/* For `scan`. Finds all the nodes of ctx->gpu, or else none. */
bool kfd_topology_scan(struct reader_ctx *ctx, struct kfd_topology *topology);

/* Is this the PCI device at `address`, or one of its partitions? */
bool kfd_node_is_at(uint64_t domain, uint64_t location_id, const char *address);

#endif
