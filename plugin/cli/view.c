#include "plugin/cli/view.h"

#include "plugin/cli/daemon.h"
#include "plugin/cli/selection.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int reading_order(const void *left, const void *right) {
  const struct value *a = left;
  const struct value *b = right;
  int order = (int)catalogue[a->metric].group - (int)catalogue[b->metric].group;

  if (!order)
    order = (int)a->metric - (int)b->metric;
  return order ? order : strverscmp(a->label, b->label);
}

static bool is_named(struct view *view, const char *instance,
                     const struct value *value) {
  const struct arguments *arguments = view->arguments;
  bool named = arguments->names == 0;

  for (size_t i = 0; i < arguments->names; i++)
    if (selection_has(arguments->name[i], instance, value))
      named = view->name_found[i] = true;
  return named;
}

/* A whole GPU may be missing. The count of GPUs then says why. */
static bool names_unread_devices(const struct value *value) {
  return value->metric == M_GPUS && value->cause.reason && *value->cause.reason;
}

static bool is_shown(struct view *view, const char *instance,
                     const struct value *value) {
  return is_named(view, instance, value) &&
         (isnan(value->number)
              ? view->sink.explains
              : !view->arguments->missing || names_unread_devices(value));
}

/* `explain` says so value by value. */
static void tell_of_daemon(struct view *view) {
  if (view->has_told_of_daemon || !daemon_was_given_way() ||
      view->arguments->command != COMMAND_SHOW)
    return;
  view->has_told_of_daemon = true;
  print_warning(
      "collectd is running, so values whose reads would disturb it are "
      "from its last report, or left out; see --read-anyway");
}

static void print_report(struct sink *sink, const struct report *whole) {
  static void (*const formats[FORMATS])(const struct view *,
                                        const struct report *) = {
      [FORMAT_TABLE] = print_table,
      [FORMAT_JSON] = print_json,
      [FORMAT_LINE] = print_line,
      [FORMAT_CSV] = print_csv,
      [FORMAT_INFLUX] = print_influx};
  static struct value items[VALUES_MAX];
  struct view *view = (struct view *)sink;
  struct values values = {.item = items};
  struct report report = *whole;

  if (!view->printing)
    return;
  for (size_t i = 0; i < whole->values->count; i++)
    if (is_shown(view, whole->instance, &whole->values->item[i]))
      items[values.count++] = whole->values->item[i];
  qsort(items, values.count, sizeof *items, reading_order);
  for (size_t i = values.count; i-- > 0;)
    values.first[items[i].metric] = (uint16_t)i;
  report.values = &values;
  tell_of_daemon(view);

  /* JSON has every instance, and the host's ends the object. */
  if (values.count > 0 || view->arguments->format == FORMAT_JSON ||
      !(view->arguments->names || view->arguments->missing)) {
    formats[view->arguments->format](view, &report);
    view->instances++;
  }
  if (!report.gpu) {
    view->instances = 0;
    view->reports++;
  }
}

/* Whoever asks about some names does not want to hear about the others. */
static void print_log_line(struct sink *sink, enum level level,
                           const char *instance, const char *text) {
  const struct view *view = (const struct view *)sink;

  if (level != LEVEL_INFO || (sink->explains && !view->arguments->names))
    fprintf(stderr, "%s: %s\n", instance ? instance : "collectd-gpu", text);
}

void view_init(struct view *view, const struct arguments *arguments) {
  *view =
      (struct view){.sink = {.report = print_report,
                             .log = print_log_line,
                             .explains = arguments->command == COMMAND_EXPLAIN},
                    .arguments = arguments};
}
