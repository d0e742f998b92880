/* The clock of each GT, and why it is throttled. Written from
 * intel_gt_sysfs_pm.c and xe_gt_throttle.c in Linux 7.2.
 *
 * The status and each reason are files that hold 0 or 1. Reading them restarts
 * the GPU's idle timer. i915 has them from Ice Lake on. xe's file `reasons` is
 * not read, because it logs a kernel warning for a reason that it does not
 * know.
 */
#include "sources/intel/intel.h"

enum { REASON_COUNT = 3 };

/* The files after the first line of each list are those of Crescent Island. */
static const struct {
  const char *label;
  const char *const *files;
} reasons[REASON_COUNT] = {
    {"thermal",
     NAMES("thermal", "prochot", "ratl", "vr_thermalert", //
           "soc_thermal", "soc_avg_thermal", "mem_thermal", "vr_thermal")},
    {"power", NAMES("pl1", "pl2", "pl4", //
                    "psys_pl1", "psys_pl2", "psys_crit", "pwrbrk")},
    {"overcurrent", NAMES("vr_tdc", //
                          "iccmax", "fastvmode")},
};

/* The outcome of reading several files, of which any may be set. */
struct any_flag {
  double value; /* 1, 0 or NAN */
  struct cause cause;
};

/* A flag that is set decides. Otherwise one that is unknown does. */
static void combine(struct any_flag *all, struct any_flag one) {
  if (all->value != 1 && (one.value == 1 || !isnan(all->value)))
    *all = one;
}

static struct any_flag read_flag(struct reader_ctx *ctx, const char *dir,
                                 const char *name) {
  int flag = may_read(ctx, dir, name)
                 ? file_choice(ctx, dir, name, NAMES("0", "1"))
                 : -1;

  return (struct any_flag){flag < 0 ? NAN : (double)flag, take_cause(ctx)};
}

static double read_clock(struct reader_ctx *ctx, const struct intel_gt *gt) {
  return waking_number(ctx, gt->dir, gt->clock_file) * MHZ;
}

/* Call this right after read_clock(). An idle GT is not throttled, and reading
 * its status would keep it awake. */
static struct any_flag read_status(struct reader_ctx *ctx,
                                   const struct intel_gt *gt, double clock) {
  struct cause cause = take_cause(ctx);

  if (!wanted(ctx, M_THROTTLED))
    return (struct any_flag){NAN};
  if (clock != 0 || touch_refusal(ctx))
    return read_flag(ctx, gt->dir, gt->status_file);
  if (!file_exists(ctx, gt->dir, gt->status_file))
    return (struct any_flag){NAN, take_cause(ctx)};
  return (struct any_flag){0, cause};
}

/* The reasons are read only while the status is set, which is seldom. */
static struct any_flag read_reason(struct reader_ctx *ctx,
                                   const struct intel_gt *gt,
                                   struct any_flag status,
                                   const char *const *files) {
  struct any_flag all = {0};
  struct any_flag absent = {NAN};

  if (status.value != 1)
    return status;
  for (; *files; files++) {
    char name[PATH_SIZE];

    path_format(name, "%s%s", gt->reason_prefix, *files);

    struct any_flag one = read_flag(ctx, gt->dir, name);

    if (one.cause.fault != FAULT_ABSENT)
      combine(&all, one);
    else if (!absent.cause.fault)
      absent = one;
  }
  return all.cause.origin ? all : absent;
}

bool intel_gts_read(struct reader_ctx *ctx, const struct intel_gt *render,
                    const struct intel_gt *media) {
  bool has_media = media->dir[0] != '\0';
  double render_clock = emit(ctx, M_CLOCK_CORE, read_clock(ctx, render));
  double media_clock = NAN;
  struct any_flag render_status = read_status(ctx, render, render_clock);
  struct any_flag media_status = {0};
  struct any_flag any = render_status;

  if (has_media) {
    media_clock =
        emit_labelled(ctx, M_ENGINE_CLOCK, "media", read_clock(ctx, media));
    media_status = read_status(ctx, media, media_clock);
    combine(&any, media_status);
  }
  emit(ctx, M_THROTTLED, with_cause(ctx, any.cause, 100 * any.value));
  for (size_t i = 0; i < REASON_COUNT; i++) {
    any = read_reason(ctx, render, render_status, reasons[i].files);
    if (has_media)
      combine(&any, read_reason(ctx, media, media_status, reasons[i].files));
    emit_labelled(ctx, M_THROTTLED_NOW, reasons[i].label,
                  with_cause(ctx, any.cause, any.value));
  }
  return render_clock > 0 || media_clock > 0;
}
