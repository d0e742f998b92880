#include "plugin/cli/view.h"

#include "sources/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { IDENTIFIER_SIZE = 2 * NAME_SIZE };

static const struct {
  const char *key; /* for JSON */
  const char *cure;
} faults[] = {
    [FAULT_ABSENT] = {"absent", NULL},
    [FAULT_NO_BRIDGE] = {"absent",
                         "install it; `make left-out` says what it needs"},
    [FAULT_VANISHED] = {"vanished", "look in the kernel's log for a reset"},
    [FAULT_UNMOUNTED] = {"unmounted", "mount -t debugfs none " DEBUGFS},
    [FAULT_DENIED] = {"denied", "run as root"},
    [FAULT_BUSY] = {"busy", NULL},
    [FAULT_IO] = {"error", "look in the kernel's log"},
    [FAULT_SHORTAGE] = {"error",
                        "raise collectd's limit on open files or memory"},
    [FAULT_MALFORMED] = {"malformed", "report it, with a capture"},
    [FAULT_TOO_LARGE] = {"too-large", "report it, with a capture"},
    [FAULT_RANGE] = {"out-of-range", "report it, with a capture"},
    [FAULT_NOT_GIVEN] = {"not-given", NULL},
    [FAULT_ASLEEP] = {"asleep",
                      "none needed: it returns when the GPU has work"},
    [FAULT_PAUSED] = {"paused", "none needed: it returns in a few seconds"},
    [FAULT_LEFT_TO_DAEMON] = {"left-to-collectd",
                              "have collectd collect it, or add --read-anyway, "
                              "which disturbs collectd's values"},
    [FAULT_WITHHELD] = {"withheld", NULL},
    [FAULT_UNAVAILABLE] = {"withheld", NULL},
    [FAULT_OVERDUE] = {"overdue", "look in the kernel's log, or raise Timeout"},
    [FAULT_SWITCHED_OFF] = {"switched-off", NULL},
};

/* A value, in words. Each text is empty where it does not apply. */
struct value_text {
  char identifier[IDENTIFIER_SIZE];
  const char *origin, *reason;
  char cure[MESSAGE_SIZE];
};

static void describe(struct value_text *line, const struct value *value) {
  const struct cause *cause = &value->cause;
  const char *cure = isnan(value->number) ? faults[cause->fault].cure : NULL;
  char name[NAME_SIZE];

  metric_name(name, value->metric, value->label);
  snprintf(line->identifier, sizeof line->identifier, "%s-%s",
           catalogue[value->metric].kind->type, name);
  line->origin = cause->origin ? cause->origin : "";
  line->reason = cause->reason ? cause->reason : "";
  text_copy(line->cure, sizeof line->cure, cure ? cure : "");
  if (cause->fault == FAULT_SWITCHED_OFF) {
    snprintf(line->cure, sizeof line->cure, "Collect \"%s\"", line->reason);
    line->reason = "";
  }
}

static void print_plain(const char *before, const char *text) {
  if (*text)
    fputs(before, stdout);
  for (; *text; text++)
    putchar(*text < ' ' || *text > '~' ? '?' : *text);
}

static void print_number(const struct value *value) {
  static const struct {
    const char *unit, *larger;
    double size;
  } units[] = {{"Hz", "MHz", 1e6},
               {"bytes", "MiB", 0x1p20},
               {"bytes/s", "MiB/s", 0x1p20}};
  const char *unit = catalogue[value->metric].kind->unit;
  double number = value->number;

  for (size_t i = 0; i < COUNT_OF(units); i++)
    if (strcmp(unit, units[i].unit) == 0 && number >= units[i].size) {
      number /= units[i].size;
      unit = units[i].larger;
    }
  printf(number < 1e6 ? "%12.6g%s%s" : "%12.0f%s%s", number, *unit ? " " : "",
         unit);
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

static void print_table(const struct view *view, const struct report *report,
                        const struct values *values) {
  struct value_text line;
  int width = 0;

  printf("%s%s:", view->gpus ? "\n" : "", report->instance);
  if (report->gpu) {
    print_plain(" ", report->model);
    printf("%s driver %s", *report->model ? "," : "",
           report->gpu->driver->name);
    print_plain(", at ", report->gpu->address);
  }
  putchar('\n');
  for (size_t i = 0; i < values->count; i++) {
    describe(&line, &values->item[i]);
    if ((int)strlen(line.identifier) > width)
      width = (int)strlen(line.identifier);
  }
  for (size_t i = 0; i < values->count; i++) {
    describe(&line, &values->item[i]);
    printf("  %-*s  ", width, line.identifier);
    if (view->sink.explains)
      print_explanation(&values->item[i], &line, width);
    else
      print_number(&values->item[i]);
    putchar('\n');
  }
}

/* Bytes outside ASCII are escaped as Latin-1, so the JSON is always valid. */
static void print_member(const char *comma, const char *key, const char *text) {
  if (!*text)
    return;
  printf("%s\"%s\":\"", comma, key);
  for (const unsigned char *c = (const unsigned char *)text; *c; c++)
    printf(*c < ' ' || *c > '~' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c",
           *c);
  putchar('"');
}

static void print_json_value(const struct view *view,
                             const struct value *value) {
  struct value_text line;

  describe(&line, value);
  printf("\"%s\":{\"unit\":\"%s\",", line.identifier,
         catalogue[value->metric].kind->unit);
  if (isnan(value->number))
    printf("\"missing\":\"%s\"", faults[value->cause.fault].key);
  else
    printf("\"value\":%.15g", value->number);
  if (view->sink.explains) {
    print_member(",", "origin", line.origin);
    print_member(",", "reason", line.reason);
    print_member(",", "cure", line.cure);
  }
  putchar('}');
}

static void print_json(const struct view *view, const struct report *report,
                       const struct values *values) {
  printf("%s\"%s\":{", view->gpus ? "," : "{", report->instance);
  if (report->gpu) {
    print_member("", "driver", report->gpu->driver->name);
    print_member(",", "address", report->gpu->address);
    print_member(",", "model", report->model);
    putchar(',');
  }
  fputs("\"values\":{", stdout);
  for (size_t i = 0; i < values->count; i++) {
    fputs(i ? "," : "", stdout);
    print_json_value(view, &values->item[i]);
  }
  fputs(report->gpu ? "}}" : "}}}\n", stdout);
}

static int reading_order(const void *left, const void *right) {
  const struct value *a = left;
  const struct value *b = right;
  int order = (int)catalogue[a->metric].group - (int)catalogue[b->metric].group;

  if (!order)
    order = (int)a->metric - (int)b->metric;
  return order ? order : strverscmp(a->label, b->label);
}

static void print_report(struct sink *sink, const struct report *report) {
  static struct value items[VALUES_MAX];
  struct view *view = (struct view *)sink;
  struct values values = {.item = items};

  if (!view->printing)
    return;
  for (size_t i = 0; i < report->values->count; i++)
    if (sink->explains || !isnan(report->values->item[i].number))
      items[values.count++] = report->values->item[i];
  qsort(items, values.count, sizeof *items, reading_order);
  (view->json ? print_json : print_table)(view, report, &values);
  view->gpus = report->gpu ? view->gpus + 1 : 0;
}

static void print_log_line(struct sink *sink, enum level level,
                           const char *instance, const char *text) {
  if (sink->explains || level != LEVEL_INFO)
    fprintf(stderr, "%s: %s\n", instance ? instance : "collectd-gpu", text);
}

void view_init(struct view *view, bool json, bool explains) {
  *view = (struct view){{print_report, print_log_line, explains}, .json = json};
}
