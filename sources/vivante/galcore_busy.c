/* galcore's `idle`: the time that the first core has spent in each power state.
 * Work makes it On, and an empty queue takes it to Suspend and later Off, so
 * the share of On is the load. Up to 6.2.4 a read resets the times.
 *
 * With power management off, the driver counts all time as On. So a load of
 * 100 % is withheld if the module's parameter says that it is off. Otherwise
 * 100 % is sent, since a saturated GPU looks the same, and is flagged as
 * suspect after 5 minutes. With the group idle_register, galcore_registers.c
 * replaces either kind of 100 %. */
#include "sources/vivante/galcore.h"

#define PARAMETERS "/sys/module/galcore/parameters"
#define SUSPECT_SECONDS 300

#define FALSE_100                                                              \
  "galcore's power management is off, so it reads 100 % busy whatever runs. "  \
  "For a true figure, load it with powerManagement=1 (if built in: "           \
  "galcore.powerManagement=1 on the kernel's command line)"

#define FALSE_100_USE_REGISTER                                                 \
  "galcore's power management is off, so it reads 100 % busy whatever runs. "  \
  "For a true figure, Collect \"idle_register\", or load it with "             \
  "powerManagement=1 (if built in: galcore.powerManagement=1 on the kernel's " \
  "command line)"

#define LONG_100                                                               \
  "100 % busy for 5 minutes: either the GPU is saturated, or a profiler has "  \
  "switched power management off"

#define CUT_SHORT                                                              \
  "another program reads gc/idle too, and each read restarts the measurement"

/* The seconds since the last read, or NANs if they are not known. */
struct idle_window {
  double on, all;
  bool resets; /* another program's read may have shortened the window */
};

/* The form of `idle` shows whether a read resets it, but only after that read.
 * So beside collectd, the driver's version has to tell. */
static bool may_read_idle(struct reader_ctx *ctx,
                          const struct galcore *galcore) {
  struct gc_version version;

  if (may_disturb(ctx))
    return true;

  struct cause refusal = take_cause(ctx);
  bool accumulates =
      galcore_read_version(ctx, galcore, &version) &&
      (version.major > 6 || (version.major == 6 && version.minor >= 4));

  take_cause(ctx);
  if (!accumulates)
    with_cause(ctx, refusal, NAN);
  return accumulates;
}

static struct idle_window read_window(struct reader_ctx *ctx,
                                      struct galcore *galcore) {
  struct gc_timers *timers = &galcore->timers;
  char *text =
      may_read_idle(ctx, galcore) ? file_text(ctx, galcore->dir, "idle") : NULL;
  struct gc_idle idle;
  struct idle_window window = {0};
  bool parsed = text && file_accept(ctx, gc_parse_idle(text, &idle));

  for (int state = 0; state < GC_STATES; state++) {
    double time = parsed ? idle.time[state] : NAN;

    if (!parsed || !idle.resets)
      time = counter_growth(&timers->state[state], time);
    else if (!timers->begun)
      time = NAN;
    window.all += time / 1e9;
    if (state == GC_ON)
      window.on = time / 1e9;
  }
  timers->begun = parsed;
  window.resets = parsed && idle.resets;
  timers->read_at = reader_now(ctx);
  return window;
}

void galcore_restart_busy(struct reader_ctx *ctx, struct galcore *galcore) {
  read_window(ctx, galcore);
}

/* A program can switch power management on although the parameter is 0. So the
 * parameter counts only if the core was On for the whole window. */
static bool is_false_100(struct reader_ctx *ctx, const struct gc_timers *timers,
                         struct idle_window window) {
  if (window.on < window.all)
    return false;

  struct cause idle = take_cause(ctx);

  double managed = file_number(ctx, PARAMETERS, "powerManagement");

  if (managed == 0 || (isnan(managed) && timers->was_false))
    return true;
  with_cause(ctx, idle, NAN);
  return false;
}

static void emit_window(struct reader_ctx *ctx, struct galcore *galcore,
                        struct idle_window window, double elapsed) {
  struct gc_timers *timers = &galcore->timers;
  bool has_route = galcore->route.chip.cores;
  bool is_replaced =
      has_route && (ctx->settings->groups & group_bit(G_IDLE_REGISTER));
  const char *why_false =
      has_route && !is_replaced ? FALSE_100_USE_REGISTER : FALSE_100;
  bool is_false = is_false_100(ctx, timers, window);

  timers->on_for = window.on < window.all ? 0 : timers->on_for + elapsed;

  bool is_suspect = is_false || timers->on_for >= SUSPECT_SECONDS;

  if (is_false && !timers->was_false && !is_replaced)
    reader_log(ctx, LEVEL_WARNING, "no percent-busy: %s", why_false);
  else if (is_suspect && !is_false && !is_replaced)
    reader_log(ctx, LEVEL_INFO, "%s", LONG_100);
  timers->was_false = is_false;
  set_false_load(ctx, is_false ? why_false : NULL);

  if (is_false)
    withhold(ctx, M_BUSY, why_false);
  else if (window.resets && window.all < elapsed / 2)
    withhold(ctx, M_BUSY, CUT_SHORT);
  else
    emit(ctx, M_BUSY, percent_of(window.on, window.all));
  emit(ctx, M_BUSY_SUSPECT, is_suspect);
}

void galcore_emit_busy(struct reader_ctx *ctx, struct galcore *galcore) {
  struct gc_timers *timers = &galcore->timers;
  double since = timers->read_at;
  struct idle_window window = read_window(ctx, galcore);

  if (window.all > 0) {
    emit_window(ctx, galcore, window, timers->read_at - since);
  } else {
    emit(ctx, M_BUSY, NAN);
    emit(ctx, M_BUSY_SUSPECT, NAN);
  }
}
