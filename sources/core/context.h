/* What a reader knows about its GPU, and how it reports values.
 *
 * Every value has a cause: the file that it came from, or the reason that it is
 * missing. By default the cause is taken from the files that were read since
 * the previous emit(). So read, then emit, and emit NAN too:
 *
 *   emit(ctx, M_BUSY, file_number(ctx, dir, "load") / 10);
 *
 * with_cause() is the one way to name a different cause, and withhold() is the
 * one way to keep back a figure that is known to be false. */
#ifndef GPU_CORE_CONTEXT_H
#define GPU_CORE_CONTEXT_H

#include "sources/core/log.h"
#include "sources/core/machine.h"
#include "sources/core/values.h"

#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

enum { FAMILY_OPTIONS_MAX = 8 };

enum power {
  POWER_UNKNOWN,
  POWER_ASLEEP,
  POWER_AWAKE,

  /* Only a reader's `power` returns this. ctx->power is then POWER_AWAKE, but
   * may_touch() is false, because the GPU's sensors do not answer yet. */
  POWER_RESUMING,
};

struct gpu {
  const struct driver *driver;
  char address[NAME_SIZE]; /* its name on the bus */
  char dir[PATH_SIZE];     /* /sys/bus/BUS/drivers/DRIVER/ADDRESS, as a rule */
  char release[NAME_SIZE]; /* from the driver's `system_release`, or "" */

  /* What the options Clock and ThermalZone name for this device, or NULL. */
  const char *clock;        /* under /sys/kernel/debug/clk */
  const char *thermal_zone; /* a zone's type */
};

/* The values of ProcessesBy. */
enum processes_by { BY_NAME, BY_CGROUP, BY_SCRIPT, BY_CONTAINER };

/* A collectd that may be reading the same machine as the command. */
struct daemon {
  bool (*is_running)(void);

  /* Replaces the values that were left to it by those that it has sent. */
  void (*fill_in)(const struct gpu *gpu, struct values *values);
};

/* The options that readers need. */
struct settings {
  const struct daemon *daemon; /* NULL in collectd itself */
  uint64_t groups;
  char bridge_dir[PATH_SIZE];
  unsigned top_processes;
  enum processes_by processes_by;

  /* No option sets this. It is for a view that stores nothing, such as `top`.
   * Each process then has its own values, under the label PID_NAME, as in
   * memory-process_812_weston. NAME follows `processes_by`, and is cut to fit.
   * There is no limit on new labels, and `top_processes` may be up to 256. The
   * rest are still added up as `other`. */
  bool processes_with_pid;

  char family_option[FAMILY_OPTIONS_MAX][PATH_SIZE]; /* see option_value() */
};

/* The collector sets all of this. It keeps more with each context, which only
 * the functions below and those of file.h can reach. */
struct reader_ctx {
  const struct gpu *gpu;
  const struct settings *settings;
  void *state;
  void *history;
  void *shared;
  bool first;       /* the first GPU to use `shared` in this interval */
  double interval;  /* seconds between reports */
  double timeout;   /* seconds for which the collector waits */
  enum power power; /* what the reader's `power` has just returned */
};

/* Seconds, on the machine's monotonic clock. */
double reader_now(struct reader_ctx *ctx);

/* Is this metric's group on? It does no harm to emit one that is off. */
bool wanted(const struct reader_ctx *ctx, enum metric metric);

/* wanted() for the load. It is also true if this reader has set an idle timer,
 * because only the load tells whether reads may pause. */
bool needs_load(const struct reader_ctx *ctx);

/* Call this before each read that wakes the GPU or restarts its idle timer. If
 * it returns false, do not read, and emit NAN. The NAN becomes 0 for a metric
 * that is known to be 0 while the GPU sleeps. For a file, use may_read(). */
bool may_touch(struct reader_ctx *ctx);

/* Why may_touch() would return false, such as FAULT_ASLEEP or FAULT_PAUSED, or
 * else FAULT_NONE. It does not change the cause of the next value. */
enum fault touch_refusal(const struct reader_ctx *ctx);

/* Call this before any other read that would change what a second reader gets,
 * such as one that restarts a measurement. It is false only in the command,
 * beside a running collectd. Do not read then, and emit NAN. */
bool may_disturb(struct reader_ctx *ctx);

/* Reports a value, in the catalogue's unit. Returns the value as it was
 * accepted, which is NAN if it is out of range. If a metric is emitted twice,
 * the first known value stays, so emit the best source first. */
double emit(struct reader_ctx *ctx, enum metric metric, double number);
double emit_labelled(struct reader_ctx *ctx, enum metric metric,
                     const char *label, double number);

/* Reports a value that was worked out from other metrics, which this call of
 * the reader has emitted. It takes its cause from them. */
double emit_derived(struct reader_ctx *ctx, enum metric metric, double number,
                    const enum metric *inputs);

/* What this call of the reader has emitted for a metric without a label, or
 * NAN. */
double emitted(const struct reader_ctx *ctx, enum metric metric);

/* Reports that a value is known to be false, or cannot be had. `reason` is a
 * string constant that says why, and gives the cure if there is one. The
 * collector logs it once. A reader's `reconcile` calls value_withhold(). */
void withhold(struct reader_ctx *ctx, enum metric metric, const char *reason);
void withhold_labelled(struct reader_ctx *ctx, enum metric metric,
                       const char *label, const char *reason);

/* Returns the outcome of the last read or refused may_touch(), to be given to
 * with_cause() later. The reads so far no longer count for the next emit(). */
struct cause take_cause(struct reader_ctx *ctx);

/* Names the cause of what is emitted next, as if that file had just been read.
 * Returns the number, or NAN if the cause is a fault:
 *
 *   emit(ctx, M_CLOCK_MAX, with_cause(ctx, state->cause, state->top_clock));
 */
double with_cause(struct reader_ctx *ctx, struct cause cause, double number);

void set_model(struct reader_ctx *ctx, const char *model);

/* For a primary reader's `read`: the driver says that the GPU has stopped
 * working. gauge-up is then 0 for this interval. */
void report_dead(struct reader_ctx *ctx);

/* For a primary reader: the driver's load is false, for a reason that the
 * operator can cure. That raises a notification, and NULL ends it. `reason` is
 * a string constant of at most 235 bytes, so that a notification holds it. */
void set_false_load(struct reader_ctx *ctx, const char *reason);

/* Tells after how many idle seconds the GPU sleeps, if reads restart that
 * timer. The collector then pauses the reads of an idle GPU. 0 means never
 * pause. Only the reader that sees the load should call it. */
void set_idle_timer(struct reader_ctx *ctx, double seconds);

/* For a primary reader's `scan`: the reads behind may_touch(), by any of this
 * GPU's readers, can change when it sleeps. The command then leaves them to a
 * running collectd. A primary reader that sets an idle timer need not call it.
 */
void set_touch_delays_sleep(struct reader_ctx *ctx, bool delays);

/* For the `sample` of a reader that has set an idle timer and cannot read the
 * load: the GPU has work, so this sample does not count as idle. */
void report_working(struct reader_ctx *ctx);

/* Sets how many samples this reader takes in each SampleInterval: one, by
 * default. With 0, `sample` is called only once an interval, before `read`. */
void set_sample_rate(struct reader_ctx *ctx, unsigned samples);

/* Logs a line, unless the same line was raised within the last hour. */
void reader_log(struct reader_ctx *ctx, enum level level, const char *format,
                ...) PRINTF_LIKE(3);

#endif
