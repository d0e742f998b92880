#include "plugin/collector/report.h"

#include "plugin/collector/health.h"
#include "plugin/collector/reader_thread.h"
#include "sources/util/counter.h"

#include <stdio.h>
#include <string.h>

static bool is_on(const struct settings *settings, enum group group) {
  return settings->groups & group_bit(group);
}

bool reader_is_wanted(const struct reader *reader,
                      const struct settings *settings) {
  bool wanted = reader->primary;

  for (const enum metric *metric = reader->metrics; *metric; metric++)
    wanted |= is_on(settings, catalogue[*metric].group);
  return wanted && is_on(settings, reader->group);
}

bool reader_applies(const struct reader *reader, const struct device *device) {
  return reader_serves(reader, device->gpu.driver) &&
         (device->present || reader->without_driver);
}

static const struct assignment *find_primary(const struct device *device) {
  for (size_t i = 0; i < device->readers; i++)
    if (device->assignment[i]->task->reader->primary &&
        reader_applies(device->assignment[i]->task->reader, device))
      return device->assignment[i];
  return NULL;
}

static void merge(struct values *values, const struct assignment *assignment,
                  struct log *log, double now) {
  const struct values *given = &assignment->task->result.values;

  for (size_t i = 0; assignment->fresh && i < given->count; i++)
    if (!values_put(values, &given->item[i]))
      log_add(log, now, LEVEL_WARNING, NO_ROOM_FOR_VALUE);
}

static void log_delay(struct assignment *assignment, struct log_states *states,
                      double now) {
  const struct reader *reader = assignment->task->reader;
  char text[MESSAGE_SIZE];

  if (!assignment->thread->pending)
    assignment->idle_at = now;

  bool overdue = reader->slow ? now - assignment->idle_at > SLOW_SECONDS
                              : !assignment->fresh;

  if (overdue == assignment->overdue)
    return;
  assignment->overdue = overdue;
  snprintf(text, sizeof text, "%s: %s", reader->name,
           overdue ? READ_IS_OVERDUE : "answers again");
  log_states_set(states, now, overdue ? LEVEL_WARNING : LEVEL_INFO, text);
}

static void append_name(char names[MESSAGE_SIZE], const struct value *value) {
  size_t length = strlen(names);
  char name[NAME_SIZE];

  metric_name(name, value->metric, value->label);
  snprintf(names + length, MESSAGE_SIZE - length, "%s%s-%s", length ? ", " : "",
           kind_of(value->metric)->type, name);
}

static bool is_withheld_for(const struct value *value, const char *reason) {
  return value->cause.fault == FAULT_WITHHELD && value->cause.reason == reason;
}

/* One line for each reason. It names the first value that the reason holds
 * back, and `explain` names them all. */
static void log_withheld(const struct values *values, struct log *log,
                         double now) {
  for (size_t i = 0; i < values->count; i++) {
    const struct value *value = &values->item[i];
    size_t first = 0;

    if (value->cause.fault != FAULT_WITHHELD)
      continue;
    while (!is_withheld_for(&values->item[first], value->cause.reason))
      first++;
    if (first < i)
      continue;

    char name[NAME_SIZE];
    char text[MESSAGE_SIZE];

    metric_name(name, value->metric, value->label);
    snprintf(text, sizeof text, "no %s-%s: %s", kind_of(value->metric)->type,
             name, value->cause.reason);
    log_add(log, now, LEVEL_INFO, text);
  }
}

static void log_denied(struct device *device, const struct values *values,
                       struct sink *sink) {
  const struct cause *denied = &device->denied;
  char names[MESSAGE_SIZE] = "";

  for (size_t i = 0; i < values->count; i++)
    if (values->item[i].cause.fault == FAULT_DENIED ||
        values->item[i].cause.fault == FAULT_UNMOUNTED)
      append_name(names, &values->item[i]);
  sink_log(sink, LEVEL_INFO, device->instance, "%s: %s; %s would give %s",
           denied->origin, fault_text(denied->fault),
           denied->fault == FAULT_DENIED ? "running as root"
                                         : "mounting it, and running as root,",
           *names ? names : "nothing more for now");
  device->denied = (struct cause){0};
}

/* A reader may name a file which shows that the GPU can never give a value.
 * Switching the group on would not help then. */
static bool is_never_given(const struct value *value) {
  return value->cause.fault == FAULT_ABSENT && value->cause.origin &&
         value->cause.reason;
}

/* Can the group's reader never work on this GPU? */
static bool is_unsupported(enum group group, const struct device *device) {
  const struct reader *reader;

  for (size_t i = 0; (reader = reader_at(i)); i++)
    if (reader->group == group && reader->unsupported &&
        reader_serves(reader, device->gpu.driver) &&
        reader->unsupported(&device->gpu, device->model))
      return true;
  return false;
}

/* `device` is NULL for the host. */
static void drop_switched_off(struct values *values,
                              const struct device *device,
                              const struct settings *settings) {
  for (size_t i = 0; i < values->count; i++) {
    struct value *value = &values->item[i];
    enum group group = catalogue[value->metric].group;

    if (!is_on(settings, group) && !is_never_given(value) &&
        !(device && isnan(value->number) && is_unsupported(group, device))) {
      value->number = NAN;
      value->cause =
          (struct cause){FAULT_SWITCHED_OFF, NULL, groups[group].name};
    }
  }
}

static struct cause why_not_emitted(const struct reader *reader,
                                    const struct device *device,
                                    const struct settings *settings,
                                    bool asleep) {
  const char *never = reader->unsupported
                          ? reader->unsupported(&device->gpu, device->model)
                          : NULL;

  if (never)
    return (struct cause){FAULT_ABSENT, device->gpu.dir, never};
  if (!is_on(settings, reader->group))
    return (struct cause){FAULT_SWITCHED_OFF, NULL, groups[reader->group].name};
  for (size_t i = 0; i < device->readers; i++)
    if (device->assignment[i]->task->reader == reader &&
        !device->assignment[i]->fresh)
      return (struct cause){FAULT_OVERDUE, NULL, reader->name};
  return (struct cause){
      FAULT_ABSENT, NULL,
      asleep && reader->primary ? "or not seen while the GPU sleeps" : NULL};
}

static bool has_labelled(const struct values *values, enum metric metric) {
  for (size_t i = 0; i < values->count; i++)
    if (values->item[i].metric == metric && values->item[i].label[0])
      return true;
  return false;
}

static bool is_ruled_out(const struct values *values,
                         const struct reader *reader, enum metric metric) {
  const struct value *value =
      reader->ruled_out_by_primary ? values_find(values, metric, "") : NULL;

  return value && is_never_given(value);
}

static void add_not_emitted(struct values *values, const struct device *device,
                            const struct settings *settings) {
  bool asleep = values_number(values, M_AWAKE) == 0;
  const struct reader *reader;

  for (size_t i = 0; (reader = reader_at(i)); i++) {
    if (!reader_serves(reader, device->gpu.driver))
      continue;

    struct value value = {
        .number = NAN,
        .cause = why_not_emitted(reader, device, settings, asleep)};

    for (const enum metric *metric = reader->metrics; *metric; metric++) {
      value.metric = *metric;
      if (!has_labelled(values, *metric) &&
          !is_ruled_out(values, reader, *metric))
        values_put(values, &value);
    }
  }
}

static struct assignment *find_assignment(const struct device *device,
                                          const struct reader *reader) {
  for (size_t i = 0; i < device->readers; i++)
    if (device->assignment[i]->task->reader == reader)
      return device->assignment[i];
  return NULL;
}

/* The first known value of a name stays, and readers come by priority. */
static void merge_readers(struct values *values, struct device *device,
                          double now) {
  const struct reader *reader;

  for (size_t i = 0; (reader = reader_at(i)); i++) {
    struct assignment *assignment = find_assignment(device, reader);

    if (!assignment || !reader_applies(reader, device))
      continue;
    merge(values, assignment, &device->states.log, now);
    if (!reader->primary)
      log_delay(assignment, &device->states, now);
  }
}

static void reconcile(struct values *values, const struct device *device) {
  const struct reader *reader;

  for (size_t i = 0; (reader = reader_at(i)); i++)
    if (reader->reconcile && find_assignment(device, reader))
      reader->reconcile(values);
}

static void add_ratio(struct values *values, const struct ratio *ratio) {
  const struct value *part = values_find(values, ratio->part, "");
  const struct value *whole = values_find(values, ratio->whole, "");

  if (!part || !whole)
    return;

  struct value value = {.metric = ratio->percent,
                        .number = percent_of(part->number, whole->number),
                        .cause = (isnan(whole->number) ? whole : part)->cause};

  if (isnan(value.number) && !value.cause.fault)
    value.cause.fault = FAULT_NOT_GIVEN;
  values_put(values, &value);
}

static void add_info(struct values *values, const struct device *device) {
  info_put(values, M_INFO_MODEL,
           device->model[0] ? device->model : device->name_on_bus);
  info_put(values, M_INFO_DRIVER,
           device->present ? device->gpu.driver->name : "");
}

void report_device(struct device *device, const struct settings *settings,
                   double now, double interval, struct values *values,
                   struct sink *sink) {
  const struct assignment *primary = find_primary(device);

  values->count = 0;
  health_report(device, primary, now, values, sink);
  merge_readers(values, device, now);
  reconcile(values, device);
  if (settings->daemon)
    settings->daemon->fill_in(&device->gpu, values);
  health_raise_events(device, now, values, sink);
  add_info(values, device);
  info_end_names(values, &device->last_names);

  if (sink->explains)
    add_not_emitted(values, device, settings);
  for (size_t i = 0; i < COUNT_OF(ratios); i++)
    add_ratio(values, &ratios[i]);
  energy_add(&device->energy, values, now, interval);
  drop_switched_off(values, device, settings);
  log_withheld(values, &device->states.log, now);
  sink_log_queue(sink, device->instance, &device->states.log.queue);
  if (device->denied.fault)
    log_denied(device, values, sink);
  sink->report(sink, &(struct report){device->instance, &device->gpu,
                                      device->model, values});
}

void report_host(struct host_state *host, const struct settings *settings,
                 const struct value *gpus, struct values *values,
                 struct sink *sink) {
  values->count = 0;
  host_info_put(values, &host->info);
  info_end_names(values, &host->last_names);
  drop_switched_off(values, NULL, settings);
  values_put(values, &(struct value){.metric = M_NPUS, .number = host->npus});
  values_put(values, &(struct value){.metric = M_MAIN_DEVICES,
                                     .number = host->main_devices});
  values_put(values, gpus);
  sink->report(sink, &(struct report){HOST_INSTANCE, NULL, "", values});
}
