/* Counts a GPU's outages: those that a report shows, and the brief ones that
 * begin and end between two reports. */
#ifndef GPU_COLLECTOR_OUTAGES_H
#define GPU_COLLECTOR_OUTAGES_H

#include <stdbool.h>
#include <stdint.h>

/* What the primary reader's samples have shown since the last report. */
struct sighted_outages {
  unsigned begun;
  bool lasting;       /* the latest has not ended */
  const char *reason; /* of the latest */
};

/* The worker's side. */
struct outage_watch {
  struct sighted_outages sighted;
  uint64_t binding; /* see binding.h; 0 if it is not known */
};

/* The collector's side. */
struct outages {
  struct sighted_outages sighted;
  bool was_down, was_lasting; /* at the last report */
  unsigned total;
};

/* `reason` is why a sample shows an outage, or NULL if the GPU works. */
void outage_see_sample(struct outage_watch *watch, const char *reason);

/* Returns true if the driver has been bound anew. */
bool outage_see_binding(struct outage_watch *watch, uint64_t binding);

/* Hands what has been sighted on towards the collector. */
void outages_move(struct sighted_outages *to, struct sighted_outages *from);

/* Call once for each report. Returns true if an outage has been counted. */
bool outages_count(struct outages *outages, bool is_down);

#endif
