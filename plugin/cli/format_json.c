/* A report as one line of JSON. collectd-gpu(1) describes its members. */
#include "plugin/cli/daemon.h"
#include "plugin/cli/value_text.h"
#include "plugin/cli/view.h"
#include "sources/source.h"

#include <stdio.h>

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

  value_describe(&line, value);
  printf("\"%s\":{\"unit\":\"%s\",", line.identifier,
         kind_of(value->metric)->unit);
  if (isnan(value->number))
    printf("\"missing\":\"%s\"", line.fault_key);
  else
    printf("\"value\":%.15g", value->number);
  if (view->sink.explains || daemon_gave(value))
    print_member(",", "origin", line.origin);
  if (view->sink.explains) {
    print_member(",", "reason", line.reason);
    print_member(",", "cure", line.cure);
  }
  putchar('}');
}

void print_json(const struct view *view, const struct report *report) {
  const struct values *values = report->values;
  printf("%s\"%s\":{", view->instances ? "," : "{", report->instance);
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
