/* Every GPU seen since the start, with a name that never changes. */
#ifndef GPU_COLLECTOR_INVENTORY_H
#define GPU_COLLECTOR_INVENTORY_H

#include "plugin/collector/discovery.h"
#include "plugin/collector/energy.h"
#include "plugin/collector/events.h"
#include "plugin/collector/log_states.h"
#include "plugin/collector/options.h"
#include "plugin/collector/outages.h"
#include "plugin/collector/sampling.h"
#include "plugin/collector/sink.h"

enum { READERS_MAX = 12 }; /* for one GPU */

struct device {
  struct gpu gpu;
  unsigned number;
  char instance[NAME_SIZE];
  bool selected;
  bool present;    /* with its driver, at the last discovery */
  bool had_driver; /* at any time */
  bool reported;   /* it has sent values, so gauge-up is always sent */

  /* For collector.c and report.c. */
  struct assignment *assignment[READERS_MAX];
  size_t readers;
  bool needs_readers; /* some that apply may not have been started */
  struct shared_pause pause;
  char model[NAME_SIZE];
  struct log_states
      states;          /* of all its readers, so that a message appears once */
  struct cause denied; /* a file that newly needs root; not logged yet */
  char name_on_bus[NAME_SIZE]; /* stands in for an unknown model */
  struct last_names last_names;
  struct energy_meters energy;

  /* For health.c. */
  const char *down_reason; /* why it is down, or NULL */
  const char *false_load;  /* why its driver's load is false, or NULL */
  struct outages outages;
  double resets; /* the last total that was known, or NAN */
  struct episodes episodes;
};

struct inventory {
  struct device *device[GPUS_MAX];
  size_t count;
  bool started, overflowed;
};

/* Applies a discovery and logs what is new. Returns true if anything changed.
 */
bool inventory_update(struct inventory *inventory,
                      const struct discovery *discovery,
                      const struct options *options, struct sink *sink);

void inventory_free(struct inventory *inventory);

/* Its name without an alias, such as amd0. */
void device_numbered_name(char name[NAME_SIZE], const struct device *device);

/* Does the Alias, or the value of Device, name this GPU? */
bool device_has_alias(const struct device *device, const struct alias *alias);
bool device_matches(const struct device *device,
                    const struct selector *selector);

/* Is this its instance, with or without its alias, or its bus address? */
bool device_is_called(const struct device *device, const char *name);

#endif
