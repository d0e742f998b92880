/* A table for people: values for `show`, and their causes for `explain`. */
#include "plugin/cli/daemon.h"
#include "plugin/cli/value_text.h"
#include "plugin/cli/view.h"
#include "sources/source.h"

#include <stdio.h>
#include <string.h>

static void print_plain(const char *before, const char *text) {
  if (*text)
    fputs(before, stdout);
  for (; *text; text++)
    putchar(*text < ' ' || *text > '~' ? '?' : *text);
}

static void print_number(const struct value *value, int width) {
  static const struct {
    const char *unit, *larger;
    double size;
  } units[] = {{"Hz", "MHz", 1e6},
               {"bytes", "MiB", 0x1p20},
               {"bytes/s", "MiB/s", 0x1p20}};
  const char *unit = kind_of(value->metric)->unit;
  double number = value->number;

  for (size_t i = 0; i < COUNT_OF(units); i++)
    if (strcmp(unit, units[i].unit) == 0 && number >= units[i].size) {
      number /= units[i].size;
      unit = units[i].larger;
    }
  printf(number < 1e6 ? "%*.6g%s%s" : "%*.0f%s%s", width, number,
         *unit ? " " : "", unit);
}

static void print_explanation(const struct value *value,
                              const struct value_text *line, int width) {
  if (isnan(value->number)) {
    print_plain("missing: ", fault_text(value->cause.fault));
    print_plain(": ", line->origin);
  } else if (*line->origin) {
    print_plain("from ", line->origin);
  } else {
    fputs(value->cause.fault == FAULT_ASLEEP ? "0, since the GPU is asleep"
                                             : "worked out by the plugin",
          stdout);
  }
  print_plain(": ", line->reason);
  if (*line->cure)
    printf("\n  %*s  cure: %s", width, "", line->cure);
}

/* `explain NAME` has room for the number and the meaning too. */
static void print_value(const struct view *view, const struct value *value,
                        const struct value_text *line, int width) {
  enum { NUMBER_WIDTH = 12 };
  bool in_full = view->arguments->names > 0;

  if (!view->sink.explains) {
    print_number(value, NUMBER_WIDTH);
    fputs(daemon_gave(value) ? "  (from collectd)" : "", stdout);
    return;
  }
  if (in_full && !isnan(value->number)) {
    print_number(value, 0);
    printf("\n  %*s  ", width, "");
  }
  print_explanation(value, line, width);
  if (in_full)
    printf("\n  %*s  meaning: %s", width, "", metric_meaning(value->metric));
}

void print_table(const struct view *view, const struct report *report) {
  const struct values *values = report->values;
  struct value_text line;
  int width = 0;

  printf("%s%s:", view->instances ? "\n" : "", report->instance);
  if (report->gpu) {
    print_plain(" ", report->model);
    printf("%s driver %s", *report->model ? "," : "",
           report->gpu->driver->name);
    print_plain(", at ", report->gpu->address);
  }
  putchar('\n');
  for (size_t i = 0; i < values->count; i++) {
    value_describe(&line, &values->item[i]);
    if ((int)strlen(line.identifier) > width)
      width = (int)strlen(line.identifier);
  }
  for (size_t i = 0; i < values->count; i++) {
    value_describe(&line, &values->item[i]);
    printf("  %-*s  ", width, line.identifier);
    print_value(view, &values->item[i], &line, width);
    putchar('\n');
  }
}
