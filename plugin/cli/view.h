/* The sink of show, explain and capture: it picks and orders each report's
 * values, and prints them in one of the formats. */
#ifndef GPU_VIEW_H
#define GPU_VIEW_H

#include "plugin/cli/arguments.h"
#include "plugin/collector/sink.h"

#include <time.h>

struct view {
  struct sink sink;
  const struct arguments *arguments;
  bool printing; /* the first reports only give counters their baselines */
  struct timespec time; /* of this report, by the wall clock */
  size_t reports;       /* printed before this one */
  size_t instances;     /* printed in this report */
  bool name_found[NAMES_MAX];
  bool has_told_of_daemon;
};

void view_init(struct view *view, const struct arguments *arguments);

/* The formats. Each is called for each GPU and then for the host, with the
 * values to print. Only `explain` has unknown ones among them. */
void print_table(const struct view *view, const struct report *report);
void print_json(const struct view *view, const struct report *report);
void print_line(const struct view *view, const struct report *report);
void print_csv(const struct view *view, const struct report *report);
void print_influx(const struct view *view, const struct report *report);

#endif
