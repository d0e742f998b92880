#include "plugin/collector/task.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct task *task_create(const struct reader *reader, struct machine *machine,
                         const struct settings *settings,
                         atomic_bool *gpu_resting) {
  struct task *task = calloc(1, sizeof *task);
  void *state = calloc(1, reader->state_size ? reader->state_size : 1);

  if (!task || !state) {
    free(task);
    free(state);
    return NULL;
  }
  task->reader = reader;
  task->gpu_resting = gpu_resting;
  task->probe = (struct probe){.gpu = &task->gpu,
                               .settings = settings,
                               .state = state,
                               .machine = machine};
  return task;
}

/* Starts a call into the reader, with no cause left over from the last. */
static struct probe *begin(struct task *task, struct values *values) {
  struct probe *p = &task->probe;

  p->values = values;
  p->found = p->failed = (struct cause){0};
  p->emitted = true;
  return p;
}

/* The kernel removes a driver's link to a device before any of its files. */
static bool is_unbound(struct probe *p) {
  p->content.size = 0;
  return p->machine->read_link(p->machine, p->gpu->dir, &p->content) == ENOENT;
}

/* Logs what became of the files. True if one has begun to fail. */
static bool settle(struct task *task) {
  struct probe *p = &task->probe;

  task->gone = ledger_has_losses(&p->ledger) && is_unbound(p);
  if (task->gone)
    ledger_forget_losses(&p->ledger);
  return ledger_settle(&p->ledger, &p->notes, probe_now(p));
}

static void publish_rest(struct task *task, bool was_resting) {
  if (task->rest.resting != was_resting)
    atomic_store(task->gpu_resting, task->rest.resting);
}

/* Finds out whether the GPU may be touched. A sample follows in task->sample.
 */
static void check_power(struct task *task) {
  struct probe *p = begin(task, &task->sample);
  bool was_asleep = p->barred && p->barred != FAULT_RESTING;
  bool was_resting = task->rest.resting;

  task->sample.count = 0;
  if (!task->reader->power)
    return;
  p->power = task->reader->power(p);
  p->power_origin = p->power ? p->found.origin : p->failed.origin;
  rest_see_power(&task->rest, probe_now(p), p->power == POWER_ASLEEP);
  publish_rest(task, was_resting);

  if (p->power == POWER_ASLEEP)
    p->barred = FAULT_ASLEEP;
  else if (p->power == POWER_UNKNOWN && was_asleep && p->failed.fault)
    p->barred = p->failed.fault; /* it may sleep still: neither touch nor 0 */
  else
    p->barred = atomic_load(task->gpu_resting) ? FAULT_RESTING : FAULT_NONE;

  if (task->reader->own)
    emit(p, M_AWAKE_SHARE,
         p->power == POWER_UNKNOWN ? NAN : 100.0 * (p->power == POWER_AWAKE));
}

static void take_sample(struct task *task) {
  if (task->reader->sample)
    task->reader->sample(begin(task, &task->sample));
  means_add(&task->means, &task->sample);
  task->samples++;
}

/* A load that cannot be read counts as idle, or the GPU would never sleep. */
static void consider_rest(struct task *task, const struct values *values) {
  struct probe *p = &task->probe;
  double gap = task->slots.length > 0 ? task->slots.length : p->interval;

  if (p->barred)
    return;
  rest_see_sample(&task->rest, probe_now(p),
                  !(values_number(values, M_BUSY) > 0), gap, p->idle_timer);
  publish_rest(task, false);
}

double task_due(const struct task *task) {
  return task->active && task->slots.length > 0 ? task->slots.due : INFINITY;
}

void task_sample(struct task *task) {
  check_power(task);
  take_sample(task);
  consider_rest(task, &task->sample);
  settle(task);
  slots_advance(&task->slots, probe_now(&task->probe));
}

void task_close(struct task *task) {
  struct probe *p = begin(task, NULL);

  if (!task->open)
    return;
  if (task->reader->close)
    task->reader->close(p);
  memset(p->state, 0, task->reader->state_size);
  p->idle_timer = 0;
  p->power = POWER_UNKNOWN;
  p->barred = FAULT_NONE;
  if (task->rest.resting)
    atomic_store(task->gpu_resting, false);
  task->rest = (struct rest){0};
  task->means.count = task->samples = 0;
  task->open = task->active = false;
}

static void pace(struct task *task) {
  const struct order *order = &task->order;
  double now = probe_now(&task->probe);
  double length = order->sample_interval;

  if (length < task->reader->sample_interval_min)
    length = task->reader->sample_interval_min;
  if (!task->reader->sample || length >= order->interval)
    length = 0;
  if (!task->open || length != task->slots.length)
    slots_start(&task->slots, now, length,
                text_hash(order->gpu.address) ^ (uint64_t)(now * 1e9));
}

static void follow_order(struct task *task) {
  const struct order *order = &task->order;
  struct probe *p = begin(task, NULL);

  if (!order->present || strcmp(order->gpu.dir, task->gpu.dir) != 0)
    task_close(task);
  if (!order->present)
    return;
  p->interval = order->interval;
  p->timeout = order->timeout;
  pace(task);
  if (task->open && task->discovery == order->discovery)
    return;

  task->gpu = order->gpu;
  task->discovery = order->discovery;
  task->open = true;
  ledger_renew(&p->ledger);
  task->active = !task->reader->scan || task->reader->scan(p);
  if (settle(task))
    task->outcome.unsettled = true;
}

static bool every_sensor_fails(const struct values *values) {
  bool failing = false;

  for (size_t i = 0; i < values->count; i++) {
    const struct value *value = &values->item[i];

    if (!(catalogue[value->metric].flags & SENSOR))
      continue;
    if (!isnan(value->number))
      return false;
    failing |= fault_is_failure(value->cause.fault);
  }
  return failing;
}

static void read_values(struct task *task, struct values *values) {
  const struct reader *reader = task->reader;
  struct probe *p = &task->probe;
  bool sample_now = task->samples == 0;

  check_power(task);

  const struct value *power = values_find(&task->sample, M_AWAKE_SHARE, "");

  if (power)
    values_put(values, &(struct value){.metric = M_AWAKE,
                                       .number = power->number / 100,
                                       .cause = power->cause});
  if (sample_now)
    take_sample(task);
  p->dead = false;
  reader->read(begin(task, values));
  means_take(&task->means, values, reader_gives(reader, M_BUSY_PEAK));
  task->samples = 0;
  if (sample_now)
    consider_rest(task, values);
  task->outcome.healthy =
      !p->dead && (p->barred || !every_sensor_fails(values));
}

void task_read(struct task *task) {
  struct outcome *outcome = &task->outcome;
  struct probe *p = &task->probe;

  outcome->values.count = 0;
  outcome->unsettled = false;
  outcome->healthy = task->order.present;
  follow_order(task);
  if (task->active)
    read_values(task, &outcome->values);
  settle(task);

  struct buffer spent = outcome->notes;

  spent.size = 0;
  outcome->notes = p->notes.queue;
  p->notes.queue = spent;
  outcome->blocked = p->ledger.blocked;
  outcome->unsettled |= p->ledger.vanished;
  outcome->gone = task->gone;
  outcome->dormant = !task->active;
  memcpy(outcome->model, p->model, sizeof p->model);
  p->ledger.blocked = (struct cause){0};
  p->ledger.vanished = false;
}

void task_destroy(struct task *task) {
  if (!task)
    return;
  task_close(task);
  free(task->probe.state);
  probe_free(&task->probe);
  values_free(&task->sample);
  means_free(&task->means);
  values_free(&task->outcome.values);
  buffer_free(&task->outcome.notes);
  free(task);
}
