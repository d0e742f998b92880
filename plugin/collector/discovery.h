/* Finds the GPUs on the PCI and platform buses, for every registered driver. */
#ifndef GPU_DISCOVERY_H
#define GPU_DISCOVERY_H

#include "sources/source.h"

struct discovery {
  struct probe probe;
  bool complete; /* else a GPU that is not listed may be there all the same */
  bool short_of_memory;
  bool no_sysfs; /* which is why there is no GPU */

  /* GPUs with no driver matter only in numbering a new one, and finding them
   * takes a read for each device of the machine. So that is done only when the
   * others are not those of this fingerprint, or it is 0. */
  uint64_t numbered;

  /* By family, then by bus address. One with no driver yet has an empty dir. */
  struct gpu *gpu;
  size_t count, capacity;
};

void discovery_run(struct discovery *discovery);
void discovery_free(struct discovery *discovery);

/* Are these one GPU, perhaps under another of the family's drivers? */
bool same_gpu(const struct gpu *a, const struct gpu *b);

#endif
