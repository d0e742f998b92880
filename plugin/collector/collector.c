#include "plugin/collector/collector.h"

#include "plugin/collector/reader_thread.h"
#include "plugin/collector/report.h"

#include <stdlib.h>

/* Changes come together, as at boot or in a reset. So discovery repeats soon
 * after one, and ever less often while nothing happens. */
#define DISCOVERY_GAP_MIN 1.0
#define DISCOVERY_GAP_MAX 60.0
#define DISCOVERY_GAP_OF_CALM 0.25

#define SHUTDOWN_SECONDS 0.7

struct collector {
  const struct options *options;
  struct machine *machine;
  struct sink *sink;

  struct worker *scout;
  bool scout_owes, scout_overdue;
  struct discovery discovery;
  unsigned discoveries;
  double discovered, changed; /* when, last */

  struct inventory inventory;
  struct shift *shifts;
  struct values scratch;
  bool short_of_threads;
};

struct collector *collector_create(const struct options *options,
                                   struct machine *machine, struct sink *sink) {
  struct collector *c = calloc(1, sizeof *c);

  if (!c)
    return NULL;
  c->options = options;
  c->machine = machine;
  c->sink = sink;
  c->discovery.probe.machine = machine;
  c->discovered = -INFINITY;
  c->changed = machine->now(machine);
  return c;
}

static void tell_of_shortage(struct collector *c) {
  if (!c->short_of_threads)
    sink_say(c->sink, NOTE_WARNING, NULL,
             "no memory or thread for a worker; trying again each interval");
  c->short_of_threads = true;
}

static bool discovery_is_due(const struct collector *c, double now) {
  double gap = (now - c->changed) * DISCOVERY_GAP_OF_CALM;
  double since = now - c->discovered;

  return since >= DISCOVERY_GAP_MAX ||
         (since >= DISCOVERY_GAP_MIN && since >= gap);
}

static void scout(void *discovery) { discovery_run(discovery); }

static void discover(struct collector *c, double now, double deadline) {
  if (!c->scout)
    c->scout = worker_start((struct job){&c->discovery, .answer = scout});
  if (!c->scout) {
    tell_of_shortage(c);
    return;
  }
  if (c->scout_owes)
    deadline = 0;
  else if (discovery_is_due(c, now))
    worker_ask(c->scout);
  else
    return;

  bool owed = c->scout_owes;

  c->scout_owes = !worker_wait(c->scout, deadline, INFINITY);
  if (owed && c->scout_owes && !c->scout_overdue)
    sink_say(c->sink, NOTE_WARNING, NULL,
             "the search for GPUs is stuck in /sys/bus; known GPUs carry on");
  c->scout_overdue = owed && c->scout_owes;
  if (c->scout_owes)
    return;

  sink_drain(c->sink, NULL, &c->discovery.probe.notes.queue);
  if (inventory_update(&c->inventory, &c->discovery, c->options, c->sink) ||
      !c->discovery.complete)
    c->changed = now;
  if (c->inventory.overflowed)
    c->discovery.numbered = 0;
  c->discovered = now;
  c->discoveries++;
}

static bool has_post(const struct device *device, const struct reader *reader) {
  for (size_t i = 0; i < device->posts; i++)
    if (device->post[i]->task->reader == reader)
      return true;
  return false;
}

static bool add_post(struct collector *c, struct device *device,
                     const struct reader *reader) {
  struct task *task = device->posts < READERS_MAX
                          ? task_create(reader, c->machine,
                                        &c->options->settings, &device->resting)
                          : NULL;
  struct post *post = task ? shift_assign(&c->shifts, task) : NULL;

  if (post)
    device->post[device->posts++] = post;
  else
    task_destroy(task);
  return post != NULL;
}

static void staff(struct collector *c, struct device *device) {
  const struct reader *reader;
  bool complete = true;

  for (size_t i = 0; (reader = reader_at(i)); i++)
    if (reader_serves(reader, device->gpu.driver) &&
        reader_is_wanted(reader, &c->options->settings) &&
        !has_post(device, reader))
      complete &= add_post(c, device, reader);
  if (complete)
    device->staffed_for = device->gpu.driver;
  else
    tell_of_shortage(c);
}

static void give_orders(struct collector *c, struct device *device,
                        double interval, double timeout) {
  if (device->present && device->selected &&
      device->staffed_for != device->gpu.driver)
    staff(c, device);
  for (size_t i = 0; i < device->posts; i++) {
    struct post *post = device->post[i];

    post->order = (struct order){
        .gpu = device->gpu,
        .present = device->present &&
                   reader_serves(post->task->reader, device->gpu.driver),
        .discovery = c->discoveries,
        .interval = interval,
        .sample_interval = c->options->sample_interval,
        .timeout = timeout};
  }
}

/* Takes all but the values from outcomes that are in, late ones too. */
static void debrief(struct collector *c, struct device *device, double now) {
  for (size_t i = 0; i < device->posts; i++) {
    struct outcome *outcome = &device->post[i]->task->outcome;

    if (device->post[i]->shift->owes)
      continue;
    notes_take(&device->notes, now, &outcome->notes);
    if (outcome->model[0])
      text_copy(device->model, NAME_SIZE, outcome->model);
    if (outcome->blocked.fault && !device->blocked.fault)
      device->blocked = outcome->blocked;
    if (outcome->unsettled)
      c->changed = now;
    outcome->blocked = (struct cause){0};
    outcome->unsettled = false;
  }
  sink_drain(c->sink, device->instance, &device->notes.queue);
}

/* The next discovery would find that too, but an interval late. */
static void notice_departure(struct device *device) {
  for (size_t i = 0; i < device->posts; i++) {
    const struct post *post = device->post[i];

    if (post->task->reader->own && post->fresh && post->task->outcome.gone)
      device->present = false;
  }
}

static void report_host(struct collector *c) {
  struct value gpus = {.metric = M_GPUS};
  struct values values = {&gpus, 1, 1};

  for (size_t i = 0; i < c->inventory.count; i++)
    gpus.number += c->inventory.device[i]->present;
  if (!c->inventory.started)
    gpus.number = NAN;
  c->sink->report(c->sink, &(struct report){HOST_INSTANCE, NULL, "", &values});
}

/* A slow reader is asked once the last of its outcomes has been reported. */
static void ask(struct collector *c, bool slow) {
  for (struct shift *shift = c->shifts; shift; shift = shift->next)
    if (shift->reader->slow == slow)
      shift_ask(shift);
}

void collector_read(struct collector *c, double interval) {
  struct inventory *inventory = &c->inventory;
  double timeout =
      c->options->timeout < interval / 2 ? c->options->timeout : interval / 2;
  double start = monotonic_seconds();
  double now = c->machine->now(c->machine);

  discover(c, now, start + timeout / 2);
  for (struct shift *shift = c->shifts; shift; shift = shift->next)
    shift_collect(shift);
  for (size_t i = 0; i < inventory->count; i++) {
    debrief(c, inventory->device[i], now);
    give_orders(c, inventory->device[i], interval, timeout);
  }

  ask(c, false);
  for (struct shift *shift = c->shifts; shift; shift = shift->next)
    if (!shift->reader->slow)
      shift_wait(shift, start + timeout, timeout);

  for (size_t i = 0; i < inventory->count; i++) {
    struct device *device = inventory->device[i];

    debrief(c, device, now);
    notice_departure(device);
    if (device->reported && device->selected)
      summarise(device, &c->options->settings, now, &c->scratch, c->sink);
  }
  report_host(c);
  ask(c, true);
}

void collector_await_slow(struct collector *c) {
  double deadline = monotonic_seconds() + c->options->timeout;

  for (struct shift *shift = c->shifts; shift; shift = shift->next)
    if (shift->reader->slow)
      worker_wait(shift->worker, deadline, INFINITY);
}

bool collector_destroy(struct collector *c) {
  double deadline = monotonic_seconds() + SHUTDOWN_SECONDS;
  bool ended = true;

  if (c->scout)
    worker_dismiss(c->scout);
  ended &= shifts_end(c->shifts, deadline, SHUTDOWN_SECONDS);
  if (c->scout)
    ended &= worker_join(c->scout, deadline, SHUTDOWN_SECONDS);
  if (!ended)
    return false;
  inventory_free(&c->inventory);
  discovery_free(&c->discovery);
  values_free(&c->scratch);
  free(c);
  return true;
}
