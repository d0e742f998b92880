#include "plugin/collector/task.h"

#include "plugin/collector/task_health.h"
#include "plugin/collector/unreadable.h"
#include "sources/linux/identity.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Counters show a trace of load even on an idle GPU. */
#define WORK_PERCENT_MIN 1

struct task *task_create(const struct reader *reader, struct machine *machine,
                         const struct settings *settings,
                         struct shared_pause *shared_pause) {
  struct task *task = calloc(1, sizeof *task + reader->history_size);
  void *state = calloc(1, reader->state_size ? reader->state_size : 1);

  if (!task || !state) {
    free(task);
    free(state);
    return NULL;
  }
  task->reader = reader;
  task->shared_pause = shared_pause;
  task->means.needs_every_sample = reader->needs_every_sample;
  task->context = (struct context){.reader = {.gpu = &task->gpu,
                                              .settings = settings,
                                              .state = state,
                                              .history = task->history},
                                   .machine = machine,
                                   .sample_rate = 1};
  return task;
}

static struct reader_ctx *begin(struct task *task, struct values *values) {
  return context_begin(&task->context, values);
}

static double now_of(struct task *task) {
  return reader_now(&task->context.reader);
}

/* The kernel removes a driver's link to a device before any of its files. */
static bool is_unbound(struct task *task) {
  return untracked_read_link(&task->context.reader, task->gpu.dir) == ENOENT;
}

/* Returns true if a file has begun to fail. */
static bool log_file_changes(struct task *task) {
  struct context *c = &task->context;

  task->gone = file_table_has_losses(&c->files) && is_unbound(task);
  if (task->gone)
    file_table_forget_losses(&c->files);
  return file_table_log_changes(&c->files, &c->log, now_of(task));
}

static void publish_pause(struct task *task, bool was_paused) {
  if (task->pause.paused != was_paused)
    atomic_store(&task->shared_pause->paused, task->pause.paused);
}

static void publish_work(struct task *task, bool sees_work) {
  atomic_fetch_add(&task->shared_pause->tasks_seeing_work,
                   sees_work - task->sees_work);
  task->sees_work = sees_work;
}

static struct cause find_refusal(const struct task *task, enum power power) {
  const struct context *c = &task->context;
  bool was_asleep = c->refusal.fault && c->refusal.fault != FAULT_PAUSED &&
                    c->refusal.fault != FAULT_LEFT_TO_DAEMON;
  const char *origin = power ? c->found.origin : c->failed.origin;

  if (power == POWER_ASLEEP)
    return (struct cause){FAULT_ASLEEP, origin};
  if (power == POWER_RESUMING)
    return (struct cause){FAULT_BUSY, origin, "the GPU is waking up"};

  /* It was asleep and its state is now unreadable: do not wake it, and report
   * unknown values, not 0. */
  if (power == POWER_UNKNOWN && was_asleep && c->failed.fault)
    return c->failed;
  if (!atomic_load(&task->shared_pause->touch_is_harmless) && daemon_runs(c))
    return (struct cause){.fault = FAULT_LEFT_TO_DAEMON};
  if (atomic_load(&task->shared_pause->paused))
    return (struct cause){FAULT_PAUSED, origin};
  return (struct cause){0};
}

void task_check_power(struct task *task) {
  struct reader_ctx *ctx = begin(task, &task->sample);
  bool was_paused = task->pause.paused;

  task->sample.count = 0;
  if (!task->reader->power)
    return;

  enum power power = task->reader->power(ctx);

  pause_see_power(&task->pause, reader_now(ctx), power == POWER_ASLEEP);
  publish_pause(task, was_paused);
  task->context.refusal = find_refusal(task, power);
  ctx->power = power == POWER_RESUMING ? POWER_AWAKE : power;
  if (task->reader->primary)
    emit(ctx, M_AWAKE_SHARE,
         power == POWER_UNKNOWN ? NAN : 100.0 * (power != POWER_ASLEEP));
}

static void check_zeros(const struct task *task, struct values *history,
                        struct values *values) {
  enum fault refusal = task->context.refusal.fault;

  if (refusal == FAULT_NONE)
    unreadable_learn(history, values);
  else if (refusal == FAULT_ASLEEP)
    unreadable_drop_zeros(history, values);
}

static void take_sample(struct task *task) {
  task->context.working = false;
  if (task->reader->sample)
    task->reader->sample(begin(task, &task->sample));
  check_zeros(task, &task->sample_history, &task->sample);
  means_add(&task->means, &task->sample);
  task->samples++;
}

/* A load that cannot be read counts as idle, or the GPU would never sleep. */
static void consider_pause(struct task *task, const struct values *values) {
  const struct context *c = &task->context;
  double gap = task->slots.length > 0 ? task->slots.length : c->reader.interval;

  if (c->refusal.fault)
    return;

  bool working = values_number(values, M_BUSY) > 0 || c->working ||
                 atomic_load(&task->shared_pause->tasks_seeing_work) > 0;

  pause_see_sample(&task->pause, now_of(task), !working, gap, c->idle_timer);
  publish_pause(task, false);
}

double task_due(const struct task *task) {
  return task->active && task->slots.length > 0 ? task->slots.due : INFINITY;
}

/* Closes an exclusive reader while collectd runs beside the command. */
static bool gives_way(struct task *task) {
  if (!task->reader->exclusive || !task->active || !daemon_runs(&task->context))
    return false;
  task_close(task);
  return true;
}

void task_sample(struct task *task) {
  unsigned slow_reads = atomic_load(&task->shared_pause->slow_reads_ended);
  double start = now_of(task);

  if (gives_way(task))
    return;
  task_check_power(task);
  take_sample(task);
  consider_pause(task, &task->sample);
  log_file_changes(task);

  double end = now_of(task);

  if (task->reader->primary)
    task_judge_sample(task, end - start, slow_reads);
  slots_advance(&task->slots, end);
}

void task_close(struct task *task) {
  struct reader_ctx *ctx = begin(task, NULL);

  if (!task->open)
    return;
  if (task->reader->close)
    task->reader->close(ctx);
  memset(ctx->state, 0, task->reader->state_size);
  ctx->power = POWER_UNKNOWN;
  task->context.idle_timer = 0;
  task->context.refusal = (struct cause){0};
  task->sample_history.count = task->read_history.count = 0;
  task->context.sample_rate = 1;
  if (task->pause.paused)
    atomic_store(&task->shared_pause->paused, false);
  task->pause = (struct idle_pause){0};
  publish_work(task, false);
  task->means.count = task->samples = 0;
  task->watch = (struct outage_watch){0};
  task->context.false_load = NULL;
  task->open = task->active = task->had_readings = false;
}

static void plan_samples(struct task *task) {
  const struct read_request *request = &task->request;
  double now = now_of(task);
  double length = request->sample_interval;
  unsigned rate = task->context.sample_rate;

  if (length < task->reader->sample_interval_min)
    length = task->reader->sample_interval_min;
  if (task->reader->sample && rate && length < request->interval)
    length /= rate;
  else
    length = 0;
  if (!task->open || length != task->slots.length)
    slots_start(&task->slots, now, length,
                text_hash(request->gpu.address) ^ (uint64_t)(now * 1e9));
}

static void find_name_on_bus(struct task *task, struct reader_ctx *ctx) {
  char name[IDENTITY_SIZE];

  if (!task->reader->primary || !wanted(ctx, M_INFO_MODEL) ||
      task->context.model[0])
    return;
  identify_device(ctx, name);
  text_copy(task->result.name_on_bus, NAME_SIZE, name);
}

static void apply_request(struct task *task) {
  const struct read_request *request = &task->request;
  struct reader_ctx *ctx = begin(task, NULL);
  bool moved = strcmp(request->gpu.dir, task->gpu.dir) != 0;

  if (!request->present || (moved && !task->reader->without_driver))
    task_close(task);
  if (!request->present)
    return;
  ctx->interval = request->interval;
  ctx->timeout = request->timeout;
  plan_samples(task);
  if (task->open && task->discovery == request->discovery)
    return;

  task->gpu = request->gpu;
  task->discovery = request->discovery;
  task->open = true;
  file_table_retry_absent(&task->context.files);
  task->active = !task->reader->scan || task->reader->scan(ctx);
  if (task->reader->primary)
    atomic_store(
        &task->shared_pause->touch_is_harmless,
        !(task->context.touch_delays_sleep || task->context.idle_timer > 0));
  find_name_on_bus(task, ctx);
  if (log_file_changes(task))
    task->result.files_changed = true;
}

static void read_values(struct task *task, struct values *values) {
  const struct reader *reader = task->reader;
  struct context *c = &task->context;
  bool sample_now = task->samples == 0;

  task_check_power(task);

  const struct value *power = values_find(&task->sample, M_AWAKE_SHARE, "");

  if (power)
    values_put(values, &(struct value){.metric = M_AWAKE,
                                       .number = power->number / 100,
                                       .cause = power->cause});
  if (sample_now) {
    take_sample(task);
    outage_see_sample(&task->watch, NULL); /* the report will judge this one */
  }
  c->dead = false;
  if (reader->read)
    reader->read(begin(task, values));
  check_zeros(task, &task->read_history, values);
  means_take(&task->means, values, reader_sends(reader, M_BUSY_PEAK));
  task->samples = 0;
  if (sample_now)
    consider_pause(task, values);
  task->result.down_reason = task_why_down(task, values);
}

void task_read(struct task *task) {
  struct read_result *result = &task->result;
  struct context *c = &task->context;

  result->values.count = 0;
  result->files_changed = false;
  result->down_reason = NULL;
  atomic_fetch_add(&task->shared_pause->slow_reads_begun, task->reader->slow);
  apply_request(task);

  bool gave_way = gives_way(task);

  for (const enum metric *metric = task->reader->metrics; gave_way && *metric;
       metric++)
    values_put(&result->values,
               &(struct value){.metric = *metric,
                               .number = NAN,
                               .cause.fault = FAULT_LEFT_TO_DAEMON});
  if (task->active) {
    read_values(task, &result->values);
    plan_samples(task); /* the reader may have changed its rate */
  }
  atomic_fetch_add(&task->shared_pause->slow_reads_ended, task->reader->slow);
  if (task->reader->primary && task->open)
    task_check_binding(task);
  publish_work(task,
               c->idle_timer == 0 &&
                   values_number(&result->values, M_BUSY) >= WORK_PERCENT_MIN);
  log_file_changes(task);

  /* Swap the two queues, so that neither is allocated again. */
  struct buffer emptied = result->log;

  emptied.size = 0;
  result->log = c->log.queue;
  c->log.queue = emptied;
  result->denied = c->files.denied;
  result->files_changed |= c->files.vanished;
  result->gone = task->gone;
  result->false_load = c->false_load;
  outages_move(&result->outages, &task->watch.sighted);
  result->inactive = !task->active && !gave_way;
  memcpy(result->model, c->model, sizeof c->model);
  c->files.denied = (struct cause){0};
  c->files.vanished = false;
}

void task_destroy(struct task *task) {
  if (!task)
    return;
  task_close(task);
  free(task->context.reader.state);
  context_free(&task->context);
  values_free(&task->sample);
  values_free(&task->sample_history);
  values_free(&task->read_history);
  means_free(&task->means);
  values_free(&task->result.values);
  buffer_free(&task->result.log);
  free(task);
}
