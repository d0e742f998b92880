#include "sources/core/context.h"

#include "sources/util/label.h"

#include <stdarg.h>
#include <stdio.h>

double probe_now(struct probe *p) { return p->machine->now(p->machine); }

bool wanted(const struct probe *p, enum metric metric) {
  return p->settings->groups & group_bit(catalogue[metric].group);
}

void probe_blame(struct probe *p, struct cause cause) {
  if (p->emitted) {
    p->found = p->failed = (struct cause){0};
    p->emitted = false;
  }
  if (cause.fault == FAULT_NONE)
    p->found = cause;
  else if (p->failed.fault == FAULT_NONE || p->failed.fault == FAULT_ABSENT)
    p->failed = cause;
}

bool may_touch(struct probe *p) {
  if (p->barred)
    probe_blame(p, (struct cause){p->barred, p->power_origin});
  return !p->barred;
}

static struct cause why_missing(const struct probe *p) {
  if (p->failed.fault)
    return p->failed;
  return (struct cause){FAULT_NOT_GIVEN, p->found.origin, NULL};
}

static double put(struct probe *p, struct value *value) {
  const struct metric_info *info = &catalogue[value->metric];

  if (value->number < info->kind->min || value->number > info->kind->max) {
    value->number = NAN;
    value->cause.fault = FAULT_RANGE;
    if (p->entry && p->entry->path == value->cause.origin)
      p->entry->fault = FAULT_RANGE;
    else
      note(p, NOTE_WARNING, "%s-%s: out of range", info->kind->type,
           info->name);
  } else if (value->cause.fault == FAULT_ASLEEP &&
             (info->flags & ZERO_ASLEEP)) {
    value->number = 0;
  }
  if (p->values && !values_put(p->values, value))
    note(p, NOTE_WARNING, NO_ROOM_FOR_VALUE);
  p->emitted = true;
  return value->number;
}

double emit_labelled(struct probe *p, enum metric metric, const char *label,
                     double number) {
  struct value value = {.metric = metric,
                        .number = number,
                        .cause = isnan(number) ? why_missing(p) : p->found};

  if (label)
    label_fold(value.label, label);
  return put(p, &value);
}

double emit(struct probe *p, enum metric metric, double number) {
  return emit_labelled(p, metric, NULL, number);
}

double emit_derived(struct probe *p, enum metric metric, double number,
                    const enum metric *inputs) {
  struct value value = {.metric = metric, .number = number};

  /* The first input is the origin, unless one is missing and so to blame. */
  for (const enum metric *id = inputs; *id && !value.cause.fault; id++) {
    const struct value *input = values_find(p->values, *id, "");

    if (input && (id == inputs || isnan(input->number)))
      value.cause = input->cause;
  }
  if (isnan(number) && !value.cause.fault)
    value.cause.fault = FAULT_NOT_GIVEN;
  p->entry = NULL;
  return put(p, &value);
}

void note_withheld(struct notes *notes, double now, const struct value *value) {
  const struct metric_info *info = &catalogue[value->metric];
  char text[NOTE_SIZE];

  snprintf(text, sizeof text, "no %s-%s: %s", info->kind->type, info->name,
           value->cause.reason);
  notes_add(notes, now, NOTE_INFO, text);
}

void withhold(struct probe *p, enum metric metric, const char *reason) {
  struct value value = {
      .metric = metric,
      .number = NAN,
      .cause = {FAULT_WITHHELD, p->emitted ? NULL : p->found.origin, reason}};

  if (wanted(p, metric))
    note_withheld(&p->notes, probe_now(p), &value);
  put(p, &value);
}

void note(struct probe *p, enum level level, const char *format, ...) {
  char text[NOTE_SIZE];
  va_list arguments;

  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  notes_add(&p->notes, probe_now(p), level, text);
}

void probe_free(struct probe *p) {
  ledger_free(&p->ledger);
  notes_free(&p->notes);
  buffer_free(&p->content);
}
