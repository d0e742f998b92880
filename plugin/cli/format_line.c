/* One short line for each GPU, to follow in a terminal or a log:
 *
 *   14:03:07 tegra0 awake 100% busy 99% used ~16.7% mem 26% 56C 1173/1173MHz
 */
#include "plugin/cli/view.h"

#include <stdio.h>

/* A row is printed if its value is known, unless the row above it is a better
 * source of the same figure and was printed. */
static const struct field {
  enum metric metric;
  bool is_fallback;
  const char *before, *after;
  int decimals;
} fields[] = {
    {M_AWAKE_SHARE, false, "awake ", "%", 0},
    {M_BUSY, false, "busy ", "%", 0},
    {M_SHADER_ACTIVE, false, "used ", "%", 1},
    {M_SHADER_ACTIVE_ESTIMATE, true, "used ~", "%", 1},
    {M_MEMORY_FULL, false, "mem ", "%", 0},
    {M_TEMPERATURE_CORE, false, "", "C", 0},
    {M_TEMPERATURE_JUNCTION, true, "junction ", "C", 0},
    {M_POWER_GPU, false, "", "W", 1},
    {M_POWER_SHARED, true, "shared ", "W", 1},
    {M_POWER_BOARD, true, "board ", "W", 1},
};

static void print_fields(const struct values *values) {
  bool printed = false;

  for (const struct field *field = fields; field < fields + COUNT_OF(fields);
       field++) {
    double number = values_number(values, field->metric);

    printed &= field->is_fallback;
    if (printed || isnan(number))
      continue;
    printf(" %s%.*f%s", field->before, field->decimals, number, field->after);
    printed = true;
  }
}

static void print_npu(const struct values *values) {
  const struct value *load = values_find(values, M_ENGINE, "npu");

  if (load && !isnan(load->number))
    printf(" npu %.0f%%", load->number);
}

static void print_clock(const struct values *values) {
  double clock = values_number(values, M_CLOCK_CORE);
  double limit = values_number(values, M_CLOCK_LIMIT);

  if (isnan(limit))
    limit = values_number(values, M_CLOCK_MAX);
  if (isnan(clock))
    return;
  printf(" %.0f", clock / 1e6);
  if (!isnan(limit))
    printf("/%.0f", limit / 1e6);
  fputs("MHz", stdout);
}

static void print_throttling(const struct values *values) {
  bool has_reason = false;

  for (size_t i = 0; i < values->count; i++)
    if (values->item[i].metric == M_THROTTLED_NOW &&
        values->item[i].number > 0) {
      printf("%s%s", has_reason ? "," : " throttled:", values->item[i].label);
      has_reason = true;
    }
  if (!has_reason && values_number(values, M_THROTTLED) > 0)
    fputs(" throttled", stdout);
}

void print_line(const struct view *view, const struct report *report) {
  char time[sizeof "23:59:59"];

  if (!report->gpu && view->instances > 0)
    return;
  strftime(time, sizeof time, "%T",
           localtime_r(&view->time.tv_sec, &(struct tm){0}));
  printf("%s %s", time, report->gpu ? report->instance : "no GPU");
  if (values_number(report->values, M_UP) == 0)
    fputs(" DOWN", stdout);
  print_fields(report->values);
  print_clock(report->values);
  print_npu(report->values);
  print_throttling(report->values);
  putchar('\n');
}
