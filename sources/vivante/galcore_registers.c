/* Each core's load and units under galcore, from the galcore-idle bridge. It
 * samples the cores' idle registers and wakes nothing.
 *
 *   gc/version, gc/info   whether the bridge may be started: see galcore_chip.h
 */
#include "sources/bridge/bridge.h"
#include "sources/source.h"
#include "sources/vivante/galcore.h"
#include "sources/vivante/idle_register.h"

/* A sample is only 0 or 100. With this many in each second, the standard error
 * of a report of 10 s is at most 5 points. */
enum { SAMPLES = 10 };

#define NEEDS_DEBUGFS "galcore lists its cores only on a kernel with debugfs"
#define UNKNOWN_RELEASE                                                        \
  "the idle register is read only in those of NXP's galcore releases, from "   \
  "6.2.4.p2 to 6.4.11.p3, whose ioctl is known"

static const enum metric metrics[] = {GC_REGISTER_METRICS, M_NONE};

static const struct bridge_type idle_bridge = {"galcore-idle", metrics,
                                               .takes_root = true};

struct register_reader {
  struct gc_route route;
  struct bridge bridge;
};

/* Returns the reason if the files rule the route out. */
static const char *find_chip(struct reader_ctx *ctx, struct gc_chip *chip) {
  const char *version = file_text(ctx, GC_DEBUGFS, "version");

  if (!version)
    return NULL;
  chip->release = gc_find_release(version);
  if (!chip->release)
    return UNKNOWN_RELEASE;

  char *info = file_text(ctx, GC_DEBUGFS, "info");

  return info ? gc_find_cores(info, chip) : NULL;
}

void galcore_scan_route(struct reader_ctx *ctx, bool in_sysfs,
                        struct gc_route *route) {
  route->chip.cores = 0;

  const char *reason = in_sysfs ? NEEDS_DEBUGFS : find_chip(ctx, &route->chip);

  route->cause = take_cause(ctx);
  if (reason)
    route->cause = (struct cause){
        FAULT_ABSENT, in_sysfs ? DEBUGFS : route->cause.origin, reason};
}

static void emit_all_missing(struct reader_ctx *ctx, struct cause cause) {
  for (const enum metric *metric = metrics; *metric; metric++)
    emit(ctx, *metric, with_cause(ctx, cause, NAN));
}

void galcore_explain_route(struct reader_ctx *ctx,
                           const struct gc_route *route) {
  const struct gc_chip *chip = &route->chip;

  if (route->cause.fault == FAULT_ABSENT && route->cause.reason)
    emit_all_missing(ctx, route->cause);
  if (chip->cores && !gc_has_core(chip, GC_NPU))
    emit(ctx, M_BLOCK_NPU, file_not_found(ctx, GC_DEBUGFS "/info", NO_NPU));
  if (chip->cores && !gc_has_core(chip, GC_3D))
    emit(ctx, M_BLOCK_SHADERS,
         file_not_found(ctx, GC_DEBUGFS "/info", NO_3D_CORE));
}

static bool scan(struct reader_ctx *ctx) {
  struct gc_route *route = &((struct register_reader *)ctx->state)->route;

  galcore_scan_route(ctx, galcore_is_in_sysfs(ctx), route);
  if (route->cause.fault == FAULT_ABSENT && route->cause.reason)
    reader_log(ctx, LEVEL_WARNING, "idle_register: %s", route->cause.reason);
  set_sample_rate(ctx, route->chip.cores ? SAMPLES : 0);
  return true;
}

static void sample(struct reader_ctx *ctx) {
  struct register_reader *reader = ctx->state;
  const struct gc_chip *chip = &reader->route.chip;

  if (!chip->cores) {
    bridge_stop(&reader->bridge);
    emit_all_missing(ctx, reader->route.cause);
    return;
  }
  bridge_emit(ctx, &reader->bridge, &idle_bridge, chip->release->name,
              "sample");

  /* If the bridge has failed, that is the cause of these too. */
  for (size_t i = 0; i < chip->cores; i++)
    emit_labelled(ctx, M_ENGINE, chip->core[i].label, NAN);
  for (size_t i = 0; gc_has_core(chip, GC_NPU) && i < NPU_UNITS; i++)
    emit_labelled(ctx, M_BLOCK_NPU, npu_units[i].label, NAN);
}

/* gc/idle is exact, but its 100 % may only mean that power management is off.
 * The register tells, so busy then comes from that of the same core. */
static void reconcile(struct values *values) {
  struct value *busy = values_find(values, M_BUSY, "");
  const struct value *first = values_find(values, M_ENGINE, "3d");

  if (!first)
    first = values_find(values, M_ENGINE, "2d");
  if (!busy || !first || isnan(first->number) ||
      (busy->number != 100 && busy->cause.fault != FAULT_WITHHELD))
    return;
  busy->number = first->number;
  busy->cause = first->cause;

  struct value *suspect = values_find(values, M_BUSY_SUSPECT, "");

  if (suspect && suspect->number == 1)
    suspect->number = 0;
}

static void close_reader(struct reader_ctx *ctx) {
  bridge_stop(&((struct register_reader *)ctx->state)->bridge);
}

/* It is exclusive because a second bridge would be one more of galcore's
 * clients, which the daemon reports. */
READER(registers, .name = "galcore-idle", .priority = PRIORITY_COUNTERS,
       .drivers = NAMES("galcore"), .group = G_IDLE_REGISTER, .exclusive = true,
       .ruled_out_by_primary = true, .metrics = metrics,
       .state_size = sizeof(struct register_reader), .scan = scan,
       .sample = sample, .reconcile = reconcile, .close = close_reader);
