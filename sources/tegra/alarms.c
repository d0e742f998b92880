/* A Jetson's over-current and under-voltage alarms. When one fires, the
 * hardware slows the GPU by skipping clock pulses. No cooling device shows
 * that, and nothing tells for how long it lasts. Written from the oc_event
 * drivers in L4T 32.7, 35.5 and 36.4, and from soctherm.c in Linux. Nothing
 * here wakes the GPU.
 *
 * In the hwmon chip soctherm_oc, for alarm N:
 *   ocN_event_cnt           events since boot; Orin on; asks the firmware
 *   ocN_throt_en            0 if the alarm does not throttle
 *   ocN_irq_cnt             events since boot; TX2 and Xavier
 *   ocN_gpu_throttle_ctrl   0 if the alarm does not throttle the GPU
 *
 * Nano and TX1 have no such chip. Their alarms share one interrupt:
 *   /proc/interrupts        the row soctherm_edp
 */
#include "sources/linux/hwmon.h"
#include "sources/source.h"
#include "sources/tegra/chip.h"
#include "sources/tegra/formats.h"
#include "sources/tegra/sensors.h"
#include "sources/util/counter.h"

#include <string.h>

#define REASON "overcurrent"

enum { ALARMS_MAX = 6 };

static const struct alarm_files {
  const char *events, *throttles;
} alarm_files[] = {{"event_cnt", "throt_en"}, {"irq_cnt", "gpu_throttle_ctrl"}};

struct alarms {
  char dir[PATH_SIZE];
  const struct alarm_files *files[ALARMS_MAX]; /* NULL for a missing alarm */
  struct counter events[ALARMS_MAX];
  bool use_interrupt;
  struct cause scan_fault; /* why the scan may have missed alarms, if so */
};

static void note_scan_fault(struct reader_ctx *ctx) {
  struct alarms *alarms = ctx->state;

  if (file_fault(ctx) != FAULT_ABSENT)
    alarms->scan_fault = take_cause(ctx);
}

static void find_alarms(struct reader_ctx *ctx, const char *dir) {
  struct alarms *alarms = ctx->state;
  struct listing names;

  text_copy(alarms->dir, PATH_SIZE, dir);
  if (!file_list(ctx, dir, "oc", &names))
    note_scan_fault(ctx);
  for (size_t i = 0; i < names.count; i++) {
    const char *name = names.name[i] + strlen("oc");
    uint64_t number;

    if (!take_u64(&name, &number) || number < 1 || number > ALARMS_MAX ||
        !take_text(&name, "_"))
      continue;
    for (size_t kind = 0; kind < COUNT_OF(alarm_files); kind++)
      if (strcmp(name, alarm_files[kind].events) == 0)
        alarms->files[number - 1] = &alarm_files[kind];
  }
  listing_free(&names);
}

/* hwmon_each() would not tell a missing chip from one that cannot be read. */
static void find_chip(struct reader_ctx *ctx) {
  struct listing chips;

  if (!file_list(ctx, HWMON_CLASS, "hwmon", &chips))
    note_scan_fault(ctx);
  for (size_t i = 0; i < chips.count; i++) {
    char dir[PATH_SIZE];

    path_join(dir, HWMON_CLASS, chips.name[i]);

    const char *name = sensor_name(ctx, file_line(ctx, dir, "name"));

    if (!name)
      note_scan_fault(ctx);
    else if (strcmp(name, "soctherm_oc") == 0)
      find_alarms(ctx, dir);
  }
  listing_free(&chips);
}

static bool has_counters(const struct alarms *alarms) {
  for (size_t i = 0; i < ALARMS_MAX; i++)
    if (alarms->files[i])
      return true;
  return false;
}

/* The alarms that an earlier scan found are kept. If their files are gone, then
 * it is not known whether the GPU is throttled. */
static bool scan(struct reader_ctx *ctx) {
  struct alarms *alarms = ctx->state;
  const struct tegra_chip *chip = chip_identify(ctx);

  if (!chip)
    return false;
  alarms->scan_fault = (struct cause){0};
  find_chip(ctx);
  if (has_counters(alarms))
    alarms->scan_fault = (struct cause){0};
  alarms->use_interrupt = chip->has_alarm_interrupt && !has_counters(alarms);
  return alarms->use_interrupt || has_counters(alarms) ||
         alarms->scan_fault.fault;
}

/* 1 or 0, or NAN if the total is unknown or there is no earlier one. */
static double has_fired(struct counter *events, double total) {
  double growth = counter_growth(events, total);

  if (total == 0)
    return 0;
  return growth > 0 ? 1 : growth;
}

/* Emits the alarm's count. Returns 1 if it has throttled the GPU since the last
 * call, 0 if not, or NAN. `cause` is set to that of the count. */
static double read_alarm(struct reader_ctx *ctx, struct alarms *alarms,
                         unsigned index, struct cause *cause) {
  const struct alarm_files *files = alarms->files[index];
  char name[PATH_SIZE];

  path_format(name, "oc%u_%s", index + 1, files->events);

  double total =
      emit_labelled(ctx, M_OVERCURRENT, (char[]){(char)('1' + index), '\0'},
                    file_number(ctx, alarms->dir, name));
  double fired = has_fired(&alarms->events[index], total);

  *cause = take_cause(ctx);
  if (cause->fault == FAULT_ABSENT)
    cause->fault = FAULT_VANISHED; /* the scan has seen the file */
  if (fired != 1)
    return fired;

  /* An alarm is taken to throttle unless its setting says otherwise. */
  path_format(name, "oc%u_%s", index + 1, files->throttles);
  fired = file_number(ctx, alarms->dir, name) != 0;
  take_cause(ctx);
  return fired;
}

/* One alarm that fires is enough for 1, but 0 needs all of them to be known. */
static void read_counters(struct reader_ctx *ctx, struct alarms *alarms) {
  struct cause cause = {.fault = FAULT_ABSENT};
  struct cause unknown = alarms->scan_fault;
  bool fired = false;

  for (unsigned i = 0; i < ALARMS_MAX; i++) {
    if (!alarms->files[i])
      continue;

    struct cause of_count;
    double throttled = read_alarm(ctx, alarms, i, &of_count);

    if (of_count.fault)
      unknown = of_count;
    else if (isnan(throttled) && !unknown.fault)
      unknown = (struct cause){FAULT_NOT_GIVEN, of_count.origin};
    else if (!fired)
      cause = of_count;
    fired |= throttled == 1;
  }
  emit_labelled(
      ctx, M_THROTTLED_NOW, REASON,
      with_cause(ctx, !fired && unknown.fault ? unknown : cause, fired));
}

static void read_interrupt(struct reader_ctx *ctx, struct alarms *alarms) {
  char *text = file_text(ctx, "/proc", "interrupts");
  double total = NAN;

  if (text && !parse_interrupts(text, "soctherm_edp", &total))
    file_reject(ctx, FAULT_MALFORMED, "it is not a table of interrupts");
  else if (text && isnan(total))
    file_reject(ctx, FAULT_ABSENT, "it has no row soctherm_edp");
  emit_labelled(ctx, M_THROTTLED_NOW, REASON,
                has_fired(&alarms->events[0], total));
}

static void read_alarms(struct reader_ctx *ctx) {
  struct alarms *alarms = ctx->state;

  if (alarms->use_interrupt)
    read_interrupt(ctx, alarms);
  else
    read_counters(ctx, alarms);
}

/* The GPU's own reader takes percent-throttled from the cooling devices alone.
 * Unless that is 100 already, it is true only if no alarm has fired. */
static void correct_throttled(struct values *values) {
  const struct value *alarm = values_find(values, M_THROTTLED_NOW, REASON);
  struct value *share = values_find(values, M_THROTTLED, "");

  if (!alarm || !share || !(share->number < 100) ||
      values_number(values, M_AWAKE_SHARE) == 0)
    return;
  if (alarm->number == 1) {
    value_withhold(share, "an over-current alarm has throttled the GPU, for an "
                          "unknown time; see gauge-throttled_overcurrent");
  } else if (isnan(alarm->number) && alarm->cause.fault != FAULT_ABSENT) {
    share->number = NAN;
    share->cause = alarm->cause;
  }
}

READER(jetson_alarms, .name = "jetson-alarms", JETSON_MODULE_MEMBERS,
       .metrics = METRICS(M_OVERCURRENT, M_THROTTLED_NOW),
       .state_size = sizeof(struct alarms), .scan = scan, .read = read_alarms,
       .reconcile = correct_throttled);
