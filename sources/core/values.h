/* One interval's values, each with where it came from or why it is missing.
 *
 * Throughout the sources NAN means "not known". It spreads through arithmetic
 * to exactly the values that depend on it, and is never sent. */
#ifndef GPU_CORE_VALUES_H
#define GPU_CORE_VALUES_H

#include "sources/core/catalogue.h"

#include <math.h>

#if __FINITE_MATH_ONLY__
#error "unknown values are NAN: build without -ffast-math"
#endif

enum { VALUES_MAX = 1024 };

#define NO_ROOM_FOR_VALUE "no memory for a value, or more than 1024 of them"

enum fault {
  FAULT_NONE,
  FAULT_ABSENT,    /* this machine has no such file */
  FAULT_NO_BRIDGE, /* the bridge is not installed */
  FAULT_VANISHED,  /* the file was there earlier */
  FAULT_UNMOUNTED, /* the file is in debugfs, which is not mounted */
  FAULT_DENIED,
  FAULT_BUSY, /* the driver has no reading just now */
  FAULT_IO,
  FAULT_SHORTAGE, /* this process is out of memory or descriptors */
  FAULT_MALFORMED,
  FAULT_TOO_LARGE,
  FAULT_RANGE,
  FAULT_NOT_GIVEN, /* the file was read, but holds no such figure yet */
  FAULT_ASLEEP,
  FAULT_PAUSED,         /* reads pause so that the idle GPU can fall asleep */
  FAULT_LEFT_TO_DAEMON, /* the read would change what a running collectd sends
                         */
  FAULT_WITHHELD,       /* set only by value_withhold() */
  FAULT_UNAVAILABLE,    /* its origin has declined, and has logged why */
  FAULT_OVERDUE,
  FAULT_SWITCHED_OFF,
};

struct cause {
  enum fault fault;
  const char *origin; /* the file or bridge, or NULL */
  const char *reason; /* more about the fault, or NULL */
};

struct value {
  enum metric metric;
  char label[LONG_LABEL_SIZE];
  double number;
  struct cause cause;
};

/* Add to it with values_put(); set `count` to 0 to empty it. */
struct values {
  struct value *item;
  size_t count, capacity;
  uint16_t
      first[METRIC_COUNT]; /* an index; valid if that item has the metric */
};

const char *fault_text(enum fault fault);

/* True for the faults of a file that should work and does not. */
bool fault_is_failure(enum fault fault);

/* Makes the value unknown. The collector logs `reason`, a string constant. */
void value_withhold(struct value *value, const char *reason);

struct value *values_find(const struct values *values, enum metric metric,
                          const char *label);

/* The value of a metric that has no label, or NAN. */
double values_number(const struct values *values, enum metric metric);

/* Adds a value. Of two with one name the first known one stays, so a source
 * can emit its best figure and then its fallbacks. False if there is no room.
 */
bool values_put(struct values *values, const struct value *value);

void values_free(struct values *values);

#endif
