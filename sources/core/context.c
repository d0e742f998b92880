#include "sources/core/context_private.h"

#include "sources/util/label.h"
#include "sources/util/parse.h"

#include <stdarg.h>
#include <stdio.h>

static void forget_reads(struct context *c) {
  c->found = c->failed = c->last = (struct cause){0};
}

struct reader_ctx *context_begin(struct context *context,
                                 struct values *values) {
  forget_reads(context);
  context->values = values;
  context->emitted = true;
  return &context->reader;
}

void context_free(struct context *context) {
  file_table_free(&context->files);
  log_free(&context->log);
  buffer_free(&context->content);
}

double reader_now(struct reader_ctx *ctx) {
  struct machine *machine = context_of(ctx)->machine;

  return machine->now(machine);
}

bool wanted(const struct reader_ctx *ctx, enum metric metric) {
  return ctx->settings->groups & group_bit(catalogue[metric].group);
}

bool needs_load(const struct reader_ctx *ctx) {
  return wanted(ctx, M_BUSY) || context_of(ctx)->idle_timer > 0;
}

/* The first failure explains a missing value, unless it is only a missing file:
 * readers try several files, and most machines have just one of them. */
double with_cause(struct reader_ctx *ctx, struct cause cause, double number) {
  struct context *c = context_of(ctx);

  if (c->emitted)
    forget_reads(c);
  c->emitted = false;
  c->last = cause;
  if (cause.fault == FAULT_NONE)
    c->found = cause;
  else if (c->failed.fault == FAULT_NONE || c->failed.fault == FAULT_ABSENT)
    c->failed = cause;
  return cause.fault ? NAN : number;
}

struct cause take_cause(struct reader_ctx *ctx) {
  struct context *c = context_of(ctx);
  struct cause last = c->last;

  forget_reads(c);
  return last;
}

enum fault touch_refusal(const struct reader_ctx *ctx) {
  return context_of(ctx)->refusal.fault;
}

bool may_touch(struct reader_ctx *ctx) {
  const struct context *c = context_of(ctx);

  if (c->refusal.fault)
    with_cause(ctx, c->refusal, NAN);
  return !c->refusal.fault;
}

bool daemon_runs(const struct context *context) {
  const struct daemon *daemon = context->reader.settings->daemon;

  return daemon && daemon->is_running();
}

bool may_disturb(struct reader_ctx *ctx) {
  if (!daemon_runs(context_of(ctx)))
    return true;
  with_cause(ctx, (struct cause){.fault = FAULT_LEFT_TO_DAEMON}, NAN);
  return false;
}

static struct cause why_missing(const struct context *c) {
  if (c->failed.fault)
    return c->failed;
  return (struct cause){FAULT_NOT_GIVEN, c->found.origin, NULL};
}

static double put(struct context *c, struct value *value, const char *label) {
  const struct metric_info *info = &catalogue[value->metric];
  const struct value_kind *kind = kind_of(value->metric);

  if (label)
    label_fold(value->label, label);
  if (value->number < kind->min || value->number > kind->max) {
    value->number = NAN;
    value->cause.fault = FAULT_RANGE;
    if (c->file && c->file->path == value->cause.origin)
      c->file->fault = FAULT_RANGE;
    else
      reader_log(&c->reader, LEVEL_WARNING, "%s-%s: out of range", kind->type,
                 info->name);
  } else if (value->cause.fault == FAULT_ASLEEP &&
             (info->flags & ZERO_ASLEEP)) {
    value->number = 0;
  }
  if (c->values && !values_put(c->values, value))
    reader_log(&c->reader, LEVEL_WARNING, NO_ROOM_FOR_VALUE);
  c->emitted = true;
  return value->number;
}

double emit_labelled(struct reader_ctx *ctx, enum metric metric,
                     const char *label, double number) {
  struct context *c = context_of(ctx);
  struct value value = {.metric = metric,
                        .number = number,
                        .cause = isnan(number) ? why_missing(c) : c->found};

  return put(c, &value, label);
}

double emit(struct reader_ctx *ctx, enum metric metric, double number) {
  return emit_labelled(ctx, metric, NULL, number);
}

double emit_derived(struct reader_ctx *ctx, enum metric metric, double number,
                    const enum metric *inputs) {
  struct context *c = context_of(ctx);
  struct value value = {.metric = metric, .number = number};

  /* The cause is that of the first missing input, or else the first input. */
  for (const enum metric *id = inputs; *id && !value.cause.fault; id++) {
    const struct value *input = values_find(c->values, *id, "");

    if (input && (id == inputs || isnan(input->number)))
      value.cause = input->cause;
  }
  if (isnan(number) && !value.cause.fault)
    value.cause.fault = FAULT_NOT_GIVEN;
  c->file = NULL;
  return put(c, &value, NULL);
}

double emitted(const struct reader_ctx *ctx, enum metric metric) {
  const struct values *values = context_of(ctx)->values;

  return values ? values_number(values, metric) : NAN;
}

void withhold_labelled(struct reader_ctx *ctx, enum metric metric,
                       const char *label, const char *reason) {
  struct context *c = context_of(ctx);
  struct value value = {.metric = metric,
                        .cause.origin = c->emitted ? NULL : c->found.origin};

  value_withhold(&value, reason);
  put(c, &value, label);
}

void withhold(struct reader_ctx *ctx, enum metric metric, const char *reason) {
  withhold_labelled(ctx, metric, NULL, reason);
}

void set_model(struct reader_ctx *ctx, const char *model) {
  text_copy(context_of(ctx)->model, NAME_SIZE, model);
}

void report_dead(struct reader_ctx *ctx) { context_of(ctx)->dead = true; }

void set_false_load(struct reader_ctx *ctx, const char *reason) {
  context_of(ctx)->false_load = reason;
}

void report_working(struct reader_ctx *ctx) { context_of(ctx)->working = true; }

void set_idle_timer(struct reader_ctx *ctx, double seconds) {
  context_of(ctx)->idle_timer = seconds;
}

void set_touch_delays_sleep(struct reader_ctx *ctx, bool delays) {
  context_of(ctx)->touch_delays_sleep = delays;
}

void set_sample_rate(struct reader_ctx *ctx, unsigned samples) {
  context_of(ctx)->sample_rate = samples;
}

void reader_log(struct reader_ctx *ctx, enum level level, const char *format,
                ...) {
  char text[MESSAGE_SIZE];
  va_list arguments;

  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  log_add(&context_of(ctx)->log, reader_now(ctx), level, text);
}
