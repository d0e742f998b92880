#include "sources/linux/usage_count.h"

#include "sources/linux/runtime_pm.h"

#define STUCK_SECONDS 300

bool usage_count_exists(struct reader_ctx *ctx, const char *device) {
  char path[PATH_SIZE];

  return file_first(ctx, path, device, "power", "runtime_usage");
}

/* The kernel itself holds one reference while `control` is "on", and another
 * while the autosuspend delay is negative. */
static double kernel_references(struct reader_ctx *ctx, const char *device) {
  enum control control = runtime_pm_control(ctx, device);

  if (control == CONTROL_UNKNOWN)
    return NAN;

  double delay = file_number(ctx, device, "power/autosuspend_delay_ms");

  if (isnan(delay))
    return NAN;
  return (control == CONTROL_ON) + (delay < 0);
}

double usage_count_sample(struct reader_ctx *ctx, struct usage_count *count,
                          const char *device) {
  double jobs = file_number(ctx, device, "power/runtime_usage");

  if (jobs < 0)
    jobs = file_reject(ctx, FAULT_RANGE, "the driver has lost count");
  count->cause = take_cause(ctx);
  if (jobs == 1 || jobs == 2) {
    jobs -= kernel_references(ctx, device);

    struct cause cause = take_cause(ctx);

    if (cause.fault)
      count->cause = cause;
  }
  if (jobs != count->jobs)
    count->changed = reader_now(ctx);
  count->jobs = jobs;
  return usage_count_busy(ctx, count, 1);
}

double usage_count_busy(struct reader_ctx *ctx,
                        const struct usage_count *counts, size_t n) {
  struct cause cause = counts[0].cause;

  for (size_t i = 0; i < n; i++) {
    if (counts[i].jobs > 0)
      return with_cause(ctx, counts[i].cause, 100);
    if (counts[i].cause.fault)
      cause = counts[i].cause;
  }
  return with_cause(ctx, cause, n ? 0 : NAN);
}

double usage_count_suspect(struct reader_ctx *ctx,
                           const struct usage_count *counts, size_t n) {
  double now = reader_now(ctx);

  if (isnan(usage_count_busy(ctx, counts, n)))
    return NAN;
  for (size_t i = 0; i < n; i++)
    if (counts[i].jobs > 0 && now - counts[i].changed >= STUCK_SECONDS)
      return 1;
  return 0;
}
