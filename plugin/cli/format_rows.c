/* The formats with a row for each value: CSV, and InfluxDB's line protocol.
 *
 * Names come and go, as a GPU sleeps or a process ends. With a column for each,
 * CSV's header would be out of date by the second report. Instances and names
 * hold only [a-z0-9_], so neither format has to quote them. */
#include "plugin/cli/value_text.h"
#include "plugin/cli/view.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

void print_csv(const struct view *view, const struct report *report) {
  char time[sizeof "2000-12-31T23:59:59"];
  char identifier[IDENTIFIER_SIZE];

  if (view->reports == 0 && view->instances == 0)
    puts("time,instance,name,value,unit");
  strftime(time, sizeof time, "%FT%T",
           gmtime_r(&view->time.tv_sec, &(struct tm){0}));
  for (size_t i = 0; i < report->values->count; i++) {
    const struct value *value = &report->values->item[i];

    value_identifier(identifier, value);
    printf("%s.%03ldZ,%s,%s,%.15g,%s\n", time, view->time.tv_nsec / 1000000,
           report->instance, identifier, value->number,
           kind_of(value->metric)->unit);
  }
}

/* The kernel allows any byte in a host's name, and line protocol has no escape
 * for some. An empty tag is an error. */
static const char *host_tag(struct utsname *system) {
  if (uname(system) != 0 || !system->nodename[0])
    return "localhost";
  for (char *c = system->nodename; *c; c++)
    if (!isalnum((unsigned char)*c) && !strchr(".-", *c))
      *c = '_';
  return system->nodename;
}

/* The same series as from collectd's network plugin, so the dashboards fit. */
void print_influx(const struct view *view, const struct report *report) {
  struct utsname system;
  const char *host = host_tag(&system);
  char name[NAME_SIZE];

  for (size_t i = 0; i < report->values->count; i++) {
    const struct value *value = &report->values->item[i];

    metric_name(name, value->metric, value->label);
    printf("gpu_value,host=%s,instance=%s,type=%s,type_instance=%s value=%.15g "
           "%lld\n",
           host, report->instance, kind_of(value->metric)->type, name,
           value->number,
           view->time.tv_sec * 1000000000LL + view->time.tv_nsec);
  }
}
