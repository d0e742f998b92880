/* A reader's view of one GPU, and its way to report. */
#ifndef GPU_PROBE_H
#define GPU_PROBE_H

#include "sources/core/file_status.h"
#include "sources/core/machine.h"

#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

enum power { POWER_UNKNOWN, POWER_ASLEEP, POWER_AWAKE };

struct gpu {
  const struct driver *driver;
  char address[NAME_SIZE]; /* its name on the bus */
  char dir[PATH_SIZE];     /* /sys/bus/BUS/drivers/DRIVER/ADDRESS */
};

/* The options that concern sources. */
struct settings {
  uint64_t groups;
  char clock[NAME_SIZE];        /* under /sys/kernel/debug/clk, or "" */
  char thermal_zone[NAME_SIZE]; /* a zone's type, or "" */
  char bridge_dir[PATH_SIZE];
  char trace_socket[PATH_SIZE];
  unsigned top_processes;
  bool processes_by_cgroup;
};

struct probe {
  const struct gpu *gpu;
  const struct settings *settings;
  void *state;
  void *shared;
  bool first;       /* of the GPUs that have `shared` in common, this round */
  double interval;  /* seconds between reads */
  double timeout;   /* seconds for which the collector waits */
  enum power power; /* what the reader's `power` has just said */

  /* A reader may set these. */
  char model[NAME_SIZE];
  bool dead; /* in `read`: the firmware is known to be down */

  /* In `scan`: the seconds of idleness after which the GPU sleeps, if reads
   * restart that count. Only the reader that sees the load sets it. */
  double idle_timer;

  /* The outcome of the reads since the last emit: see probe_blame(). */
  struct cause found, failed;

  /* The rest belongs to common/ and the collector. */
  struct machine *machine;
  const char *power_origin;
  enum fault barred; /* why the GPU must be left alone, if it must */
  bool emitted;
  struct values *values;
  struct ledger_entry *entry; /* of the file read last, if it has one */
  enum fault fault;           /* of that file */
  struct ledger ledger;
  struct notes notes;
  struct buffer content;
};

double probe_now(struct probe *p);

/* Is this metric's group on? Emitting one that is off does no harm. */
bool wanted(const struct probe *p, enum metric metric);

/* Ask before each read that wakes the GPU or restarts its idle timer. After a
 * no, emit NAN: it becomes 0 for what is known to be 0 while asleep. */
bool may_touch(struct probe *p);

/* Reports a value, in the catalogue's unit. Emit right after reading, and emit
 * NAN too: the files read since the last emit are its origin, or the reason
 * that it is missing. Returns the value as accepted: NAN if out of range. */
double emit(struct probe *p, enum metric metric, double number);
double emit_labelled(struct probe *p, enum metric metric, const char *label,
                     double number);

/* Reports a value worked out from others that this pass has emitted. */
double emit_derived(struct probe *p, enum metric metric, double number,
                    const enum metric *inputs);

/* Reports that a value is known to be false or cannot be had, and logs that
 * once. `reason` is a string constant with the cause and, if any, the cure. */
void withhold(struct probe *p, enum metric metric, const char *reason);

/* The line that withhold() logs, for a value that was withheld otherwise. */
void note_withheld(struct notes *notes, double now, const struct value *value);

/* Sets the origin (FAULT_NONE), or else the fault, of what is emitted next.
 * The file functions do this by themselves. */
void probe_blame(struct probe *p, struct cause cause);

/* Logs a line, unless the same was raised within the last hour. */
void note(struct probe *p, enum level level, const char *format, ...)
    PRINTF_LIKE(3);

void probe_free(struct probe *p);

#endif
