/* galcore's `load`: for each 3D core and NPU, the share of busy cycles in a
 * short window. A read powers the cores up, and the first read turns the
 * profiler on permanently. So the file is read only if it can give a valid
 * figure. The window depends on the release:
 *
 *   NXP 6.4.11       100 ms. Busy cycles x 100 is worked out in 32 bits, and so
 *                    wraps on a core faster than 429 MHz
 *   ST 6.4.13        1 ms
 *   ST up to 6.4.9   no window at all
 *
 * A wrapped figure looks like any other, so `version` has to be checked. */
#include "sources/vivante/galcore.h"

#include <inttypes.h>
#include <stdio.h>

/* Below 429 MHz, because the driver may sleep for longer than 100 ms. */
#define SAFE_CLOCK 400e6

#define OVERFLOWS                                                              \
  "NXP's gc/load overflows, unless the core's clock is known to be "           \
  "400 MHz or less"
#define USE_REGISTER                                                           \
  OVERFLOWS "; Collect \"idle_register\" gives each core's load as "           \
            "percent-engine_*"
#define NO_COUNTER "the core has no cycle counter that gc/load can read"

/* By slot: the 3D core, then the NPU of an i.MX 8M Plus, then any other. */
enum { SLOT_3D, SLOT_NPU, SLOT_OTHER, SLOTS };

static bool is_release(const struct gc_version *version, uint64_t patch,
                       bool has_patch_level) {
  return version->major == 6 && version->minor == 4 &&
         version->patch == patch && version->has_patch_level == has_patch_level;
}

/* Why the figures are wrong whatever the clock is, or NULL. */
static const char *why_unusable(const struct galcore *galcore,
                                const struct gc_version *version) {
  if (galcore->lacks_cycle_counter || galcore->model == 0x600)
    return NO_COUNTER;
  if (galcore->in_sysfs)
    return "galcore garbles its load on a kernel without debugfs";
  if (!is_release(version, 11, true) && !is_release(version, 13, false))
    return "gc/load is known to work only in NXP's 6.4.11 and ST's 6.4.13";
  return NULL;
}

static const char *overflow_reason(const struct galcore *galcore) {
  return galcore->route.chip.cores ? USE_REGISTER : OVERFLOWS;
}

/* False if a clock is not known. */
static bool all_cores_overflow(struct reader_ctx *ctx,
                               const struct galcore *galcore) {
  const char *npu = galcore->sensors.clocks->npu;

  return galcore_configured_clock(ctx, galcore) > SAFE_CLOCK &&
         (!npu || debugfs_clock(ctx, npu) > SAFE_CLOCK);
}

void galcore_scan_load(struct reader_ctx *ctx, struct galcore *galcore) {
  struct gc_version version;
  bool is_known = galcore_read_version(ctx, galcore, &version);
  const char *origin = take_cause(ctx).origin;
  const char *reason = is_known ? why_unusable(galcore, &version) : NULL;

  if (is_known && !reason && version.has_patch_level &&
      all_cores_overflow(ctx, galcore))
    reason = overflow_reason(galcore);
  galcore->no_load =
      (struct cause){reason ? FAULT_ABSENT : FAULT_NONE, origin, reason};
}

/* Marks the cores that are too slow to overflow. If there is none, reports why
 * the load is missing and returns false. */
static bool find_slow_cores(struct reader_ctx *ctx,
                            const struct galcore *galcore, bool safe[SLOTS]) {
  const char *npu = galcore->sensors.clocks->npu;
  double clock = galcore_configured_clock(ctx, galcore);

  safe[SLOT_3D] = clock <= SAFE_CLOCK;
  safe[SLOT_NPU] = npu && debugfs_clock(ctx, npu) <= SAFE_CLOCK;
  safe[SLOT_OTHER] = false;
  if (safe[SLOT_3D] || safe[SLOT_NPU])
    return true;
  if (isnan(clock)) { /* so that `explain` names the clock's file */
    reader_log(ctx, LEVEL_INFO, "no percent-core*_load: %s", OVERFLOWS);
    emit(ctx, M_CORE_LOAD, NAN);
  } else {
    withhold(ctx, M_CORE_LOAD, overflow_reason(galcore));
  }
  return false;
}

static void emit_core(struct reader_ctx *ctx, const struct galcore *galcore,
                      const struct gc_core_load *core, const bool safe[SLOTS]) {
  char label[LABEL_SIZE];

  snprintf(label, sizeof label, "%" PRIu64, core->slot);
  if (safe[core->slot < SLOT_OTHER ? core->slot : SLOT_OTHER])
    emit_labelled(ctx, M_CORE_LOAD, label, (double)core->percent);
  else
    withhold_labelled(ctx, M_CORE_LOAD, label, overflow_reason(galcore));
}

static void read_load(struct reader_ctx *ctx, struct galcore *galcore,
                      const bool safe[SLOTS]) {
  char *text = file_text(ctx, galcore->dir, "load");
  struct gc_load load;

  if (!text || !file_accept(ctx, gc_parse_load(text, &load))) {
    emit(ctx, M_CORE_LOAD, NAN);
  } else if (load.unsupported) {
    galcore->lacks_cycle_counter = true;
    withhold(ctx, M_CORE_LOAD, NO_COUNTER);
  } else {
    for (size_t i = 0; i < load.cores; i++)
      emit_core(ctx, galcore, &load.core[i], safe);
  }
}

bool galcore_emit_load(struct reader_ctx *ctx, struct galcore *galcore) {
  struct gc_version version;
  bool safe[SLOTS] = {true, true, true};

  if (!galcore_read_version(ctx, galcore, &version)) {
    emit(ctx, M_CORE_LOAD, NAN);
    return false;
  }

  const char *reason = why_unusable(galcore, &version);

  if (reason) {
    withhold(ctx, M_CORE_LOAD, reason);
    return false;
  }
  if (version.has_patch_level && !find_slow_cores(ctx, galcore, safe))
    return false;
  if (!may_disturb(ctx)) {
    emit(ctx, M_CORE_LOAD, NAN);
    return false;
  }
  read_load(ctx, galcore, safe);
  return true;
}
