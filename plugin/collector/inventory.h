/* Every GPU seen since the start, under a name that it keeps. */
#ifndef GPU_INVENTORY_H
#define GPU_INVENTORY_H

#include "plugin/collector/discovery.h"
#include "plugin/collector/options.h"
#include "plugin/collector/sink.h"

#include <stdatomic.h>

enum { READERS_MAX = 12 }; /* for one GPU */

struct device {
  struct gpu gpu;
  unsigned number;
  char instance[NAME_SIZE];
  bool selected;
  bool present;  /* with its driver, at the last discovery */
  bool reported; /* it has been present, so it owes a gauge-up for good */

  /* The collector's. */
  struct post *post[READERS_MAX];
  size_t posts;
  const struct driver *staffed_for;
  atomic_bool resting;
  char model[NAME_SIZE];
  struct notes notes;   /* from all its readers, so that each is told once */
  struct cause blocked; /* a file newly out of reach, for the log */
  const char *trouble;  /* why it is down, or NULL */
};

struct inventory {
  struct device *device[GPUS_MAX];
  size_t count;
  bool started, overflowed;
};

/* Takes in a discovery and logs what is new. True if anything changed. */
bool inventory_update(struct inventory *inventory,
                      const struct discovery *discovery,
                      const struct options *options, struct sink *sink);

void inventory_free(struct inventory *inventory);

#endif
