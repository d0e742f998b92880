/* Finds the GPUs on the PCI and platform buses, for every registered driver. */
#ifndef GPU_COLLECTOR_DISCOVERY_H
#define GPU_COLLECTOR_DISCOVERY_H

#include "plugin/collector/info.h"
#include "sources/core/context_private.h"
#include "sources/core/registry.h"

struct discovery {
  struct context context;
  bool complete; /* if not, a GPU may be missing from the list */
  bool short_of_memory;
  bool no_sysfs; /* there is no GPU because /sys is empty */

  /* GPUs with no driver matter only when a new GPU gets its number, and finding
   * them takes a read for each device of the machine. So it is done only when
   * the set of bound GPUs has changed. This is a hash of that set, or 0. */
  uint64_t bound_hash;

  char passed_over[MESSAGE_SIZE]; /* see passed_over.h; "" if there are none */

  struct host_info host_info;

  /* By family, then by bus address. One with no driver yet has an empty dir. */
  struct gpu *gpu;
  size_t count, capacity;
};

void discovery_run(struct discovery *discovery);
void discovery_free(struct discovery *discovery);

/* Are these one GPU, perhaps under another of the family's drivers? */
bool same_gpu(const struct gpu *a, const struct gpu *b);

#endif
