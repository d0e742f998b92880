#include "plugin/collector/report.h"

#include "plugin/collector/reader_thread.h"
#include "sources/util/counter.h"

#include <stdio.h>
#include <string.h>

static bool is_on(const struct settings *settings, enum group group) {
  return settings->groups & group_bit(group);
}

bool reader_is_wanted(const struct reader *reader,
                      const struct settings *settings) {
  bool wanted = reader->own;

  for (const enum metric *metric = reader->gives; *metric; metric++)
    wanted |= is_on(settings, catalogue[*metric].group);
  return wanted && is_on(settings, reader->group);
}

static bool serves(const struct post *post, const struct device *device) {
  return reader_serves(post->task->reader, device->gpu.driver);
}

static const struct post *own_post(const struct device *device) {
  for (size_t i = 0; i < device->posts; i++)
    if (device->post[i]->task->reader->own && serves(device->post[i], device))
      return device->post[i];
  return NULL;
}

static void merge(struct values *values, const struct post *post,
                  struct notes *notes, double now) {
  const struct values *brought = &post->task->outcome.values;

  for (size_t i = 0; post->fresh && i < brought->count; i++)
    if (!values_put(values, &brought->item[i]))
      notes_add(notes, now, NOTE_WARNING, NO_ROOM_FOR_VALUE);
}

static const char *trouble_of(const struct device *device,
                              const struct post *own) {
  if (!device->present)
    return "it is gone, or its driver is";
  if (!own)
    return "there is no memory or thread to read it with";
  if (!own->fresh)
    return "a read has not returned in time";
  if (!own->task->outcome.healthy)
    return "its firmware is dead, or every sensor fails";
  return NULL;
}

static void judge(struct device *device, const struct post *own,
                  struct values *values, struct sink *sink) {
  const char *trouble = trouble_of(device, own);

  if (trouble && !device->trouble)
    sink_say(sink, NOTE_DOWN, device->instance, "down: %s", trouble);
  else if (!trouble && device->trouble)
    sink_say(sink, NOTE_RECOVERED, device->instance, "up again");
  else if (trouble != device->trouble && !device->present)
    sink_say(sink, NOTE_INFO, device->instance, "still down: %s", trouble);
  device->trouble = trouble;
  values_put(values, &(struct value){.metric = M_UP,
                                     .number = !trouble,
                                     .cause.reason = trouble});
}

static void tell_of_delay(struct post *post, struct notes *notes, double now) {
  const struct reader *reader = post->task->reader;
  char text[NOTE_SIZE];

  if (!post->shift->owes)
    post->free_at = now;

  bool overdue =
      reader->slow ? now - post->free_at > SLOW_SECONDS : !post->fresh;

  if (overdue == post->overdue)
    return;
  post->overdue = overdue;
  snprintf(text, sizeof text, "%s: %s", reader->name,
           overdue ? "a read has not returned in time" : "answers again");
  notes_add(notes, now, overdue ? NOTE_WARNING : NOTE_INFO, text);
}

static void tell_of_rights(struct device *device, const struct values *values,
                           struct sink *sink) {
  const struct cause *blocked = &device->blocked;
  char names[NOTE_SIZE] = "";
  size_t length = 0;

  for (size_t i = 0; i < values->count && length < sizeof names; i++) {
    const struct value *value = &values->item[i];
    char name[NAME_SIZE];

    if (value->cause.fault != FAULT_DENIED &&
        value->cause.fault != FAULT_UNMOUNTED)
      continue;
    metric_name(name, value->metric, value->label);
    length += (size_t)snprintf(names + length, sizeof names - length, "%s%s-%s",
                               length ? ", " : "",
                               catalogue[value->metric].kind->type, name);
  }
  sink_say(sink, NOTE_INFO, device->instance, "%s: %s; %s would give %s",
           blocked->origin, fault_text(blocked->fault),
           blocked->fault == FAULT_DENIED ? "running as root"
                                          : "mounting it, and running as root,",
           length ? names : "nothing more for now");
  device->blocked = (struct cause){0};
}

static void drop_switched_off(struct values *values,
                              const struct settings *settings) {
  for (size_t i = 0; i < values->count; i++) {
    struct value *value = &values->item[i];
    enum group group = catalogue[value->metric].group;

    if (!is_on(settings, group)) {
      value->number = NAN;
      value->cause =
          (struct cause){FAULT_SWITCHED_OFF, NULL, groups[group].name};
    }
  }
}

static struct cause why_silent(const struct reader *reader,
                               const struct device *device,
                               const struct settings *settings, bool asleep) {
  if (!is_on(settings, reader->group))
    return (struct cause){FAULT_SWITCHED_OFF, NULL, groups[reader->group].name};
  for (size_t i = 0; i < device->posts; i++)
    if (device->post[i]->task->reader == reader && !device->post[i]->fresh)
      return (struct cause){FAULT_OVERDUE, NULL, reader->name};
  return (struct cause){
      FAULT_ABSENT, NULL,
      asleep && reader->own ? "or not seen while the GPU sleeps" : NULL};
}

static bool has_labelled(const struct values *values, enum metric metric) {
  for (size_t i = 0; i < values->count; i++)
    if (values->item[i].metric == metric && values->item[i].label[0])
      return true;
  return false;
}

static void add_silent(struct values *values, const struct device *device,
                       const struct settings *settings) {
  bool asleep = values_number(values, M_AWAKE) == 0;
  const struct reader *reader;

  for (size_t i = 0; (reader = reader_at(i)); i++) {
    if (!reader_serves(reader, device->gpu.driver))
      continue;

    struct value value = {
        .number = NAN, .cause = why_silent(reader, device, settings, asleep)};

    for (const enum metric *metric = reader->gives; *metric; metric++) {
      value.metric = *metric;
      if (!has_labelled(values, *metric))
        values_put(values, &value);
    }
  }
}

static void merge_others(struct values *values, struct device *device,
                         double now) {
  for (size_t i = 0; i < device->posts; i++)
    if (!device->post[i]->task->reader->own &&
        serves(device->post[i], device)) {
      merge(values, device->post[i], &device->notes, now);
      tell_of_delay(device->post[i], &device->notes, now);
    }
}

static void reconcile(struct values *values, const struct reader *reader,
                      struct notes *notes, double now) {
  bool known[VALUES_MAX];
  size_t count = values->count;

  for (size_t i = 0; i < count; i++)
    known[i] = !isnan(values->item[i].number);
  reader->reconcile(values);
  for (size_t i = 0; i < count; i++)
    if (known[i] && values->item[i].cause.fault == FAULT_WITHHELD)
      note_withheld(notes, now, &values->item[i]);
}

static void add_share(struct values *values, const struct share *share) {
  const struct value *part = values_find(values, share->part, "");
  const struct value *whole = values_find(values, share->whole, "");

  if (!part || !whole)
    return;

  struct value value = {.metric = share->percent,
                        .number = percent_of(part->number, whole->number),
                        .cause = (isnan(whole->number) ? whole : part)->cause};

  if (isnan(value.number) && !value.cause.fault)
    value.cause.fault = FAULT_NOT_GIVEN;
  values_put(values, &value);
}

void summarise(struct device *device, const struct settings *settings,
               double now, struct values *values, struct sink *sink) {
  const struct post *own = own_post(device);

  values->count = 0;
  judge(device, own, values, sink);
  if (own && device->present) {
    merge(values, own, &device->notes, now);
    merge_others(values, device, now);
  }
  for (size_t i = 0; i < device->posts; i++)
    if (device->post[i]->task->reader->reconcile)
      reconcile(values, device->post[i]->task->reader, &device->notes, now);
  sink_drain(sink, device->instance, &device->notes.queue);
  if (sink->explains)
    add_silent(values, device, settings);
  for (size_t i = 0; i < COUNT_OF(shares); i++)
    add_share(values, &shares[i]);
  drop_switched_off(values, settings);
  if (device->blocked.fault)
    tell_of_rights(device, values, sink);
  sink->report(sink, &(struct report){device->instance, &device->gpu,
                                      device->model, values});
}
