#include "plugin/collector/collector.h"

#include "plugin/collector/reader_thread.h"
#include "plugin/collector/report.h"

#include <stdlib.h>

/* Changes come in groups, as at boot or in a reset. So the gap between two
 * discoveries is a fraction of the time since the last change, within limits.
 */
#define DISCOVERY_GAP_MIN 1.0
#define DISCOVERY_GAP_MAX 60.0
#define DISCOVERY_GAP_FACTOR 0.25

/* After a step of the clock or a pause, collectd reads twice within a few ms. A
 * load over so short a time is noise, so a read within this share of an
 * interval of the last one reads nothing. */
#define SHORTEST_WINDOW 0.25

#define SHUTDOWN_SECONDS 0.7

struct collector {
  const struct options *options;
  struct machine *machine;
  struct sink *sink;

  struct worker *discovery_worker;
  bool discovery_pending, discovery_overdue;
  struct discovery discovery;
  struct log_states discovery_states;
  char passed_over[MESSAGE_SIZE]; /* a copy, since discovery may be running */
  struct host_state host;         /* its info is a copy too */
  unsigned discoveries;
  double discovered; /* when the last discovery ended */
  double changed;    /* when a GPU or one of its files last came or went */

  double last_read;
  struct inventory inventory;
  struct reader_thread *threads;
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
  c->discovery.context.machine = machine;
  c->discovery.context.reader.settings = &options->settings;
  c->discovered = c->last_read = -INFINITY;
  c->changed = machine->now(machine);
  return c;
}

static void log_shortage(struct collector *c) {
  if (!c->short_of_threads)
    sink_log(c->sink, LEVEL_WARNING, NULL,
             "no memory or thread for a worker; trying again each interval");
  c->short_of_threads = true;
}

static bool discovery_is_due(const struct collector *c, double now) {
  double gap = (now - c->changed) * DISCOVERY_GAP_FACTOR;
  double since = now - c->discovered;

  return since >= DISCOVERY_GAP_MAX ||
         (since >= DISCOVERY_GAP_MIN && since >= gap);
}

static void run_discovery(void *discovery) { discovery_run(discovery); }

static void discover(struct collector *c, double now, double deadline) {
  if (!c->discovery_worker)
    c->discovery_worker = worker_start(
        (struct worker_job){&c->discovery, .serve = run_discovery});
  if (!c->discovery_worker) {
    log_shortage(c);
    return;
  }
  if (c->discovery_pending)
    deadline = 0;
  else if (discovery_is_due(c, now))
    worker_ask(c->discovery_worker);
  else
    return;

  bool was_pending = c->discovery_pending;

  c->discovery_pending = !worker_wait(c->discovery_worker, deadline, INFINITY);
  if (was_pending && c->discovery_pending && !c->discovery_overdue)
    sink_log(c->sink, LEVEL_WARNING, NULL,
             "the search for GPUs is stuck in /sys/bus; known GPUs carry on");
  c->discovery_overdue = was_pending && c->discovery_pending;
  if (c->discovery_pending)
    return;

  log_states_take(&c->discovery_states, now, &c->discovery.context.log.queue);
  sink_log_queue(c->sink, NULL, &c->discovery_states.log.queue);
  if (inventory_update(&c->inventory, &c->discovery, c->options, c->sink) ||
      !c->discovery.complete)
    c->changed = now;
  if (c->inventory.overflowed)
    c->discovery.bound_hash = 0;
  text_copy(c->passed_over, MESSAGE_SIZE, c->discovery.passed_over);
  c->host.info = c->discovery.host_info;
  c->discovered = now;
  c->discoveries++;
}

static bool has_reader(const struct device *device,
                       const struct reader *reader) {
  for (size_t i = 0; i < device->readers; i++)
    if (device->assignment[i]->task->reader == reader)
      return true;
  return false;
}

static bool start_reader(struct collector *c, struct device *device,
                         const struct reader *reader) {
  struct task *task = device->readers < READERS_MAX
                          ? task_create(reader, c->machine,
                                        &c->options->settings, &device->pause)
                          : NULL;
  struct assignment *assignment =
      task ? reader_thread_assign(&c->threads, task) : NULL;

  if (assignment)
    device->assignment[device->readers++] = assignment;
  else
    task_destroy(task);
  return assignment != NULL;
}

static void start_readers(struct collector *c, struct device *device) {
  const struct reader *reader;
  bool complete = true;

  for (size_t i = 0; (reader = reader_at(i)); i++)
    if (reader_applies(reader, device) &&
        reader_is_wanted(reader, &c->options->settings) &&
        !has_reader(device, reader))
      complete &= start_reader(c, device, reader);
  device->needs_readers = !complete;
  if (!complete)
    log_shortage(c);
}

static void set_requests(struct collector *c, struct device *device,
                         double interval, double timeout) {
  struct gpu gpu = device->gpu;

  if (!device->present)
    path_format(gpu.dir, "/sys/bus/%s/devices/%s", gpu.driver->bus,
                device->gpu.address);
  if (device->selected && device->needs_readers)
    start_readers(c, device);
  for (size_t i = 0; i < device->readers; i++) {
    struct assignment *assignment = device->assignment[i];

    assignment->request = (struct read_request){
        .gpu = gpu,
        .present = reader_applies(assignment->task->reader, device),
        .discovery = c->discoveries,
        .interval = interval,
        .sample_interval = c->options->sample_interval,
        .timeout = timeout};
  }
}

static void take_health(struct device *device, struct read_result *result) {
  outages_move(&device->outages.sighted, &result->outages);
  device->false_load = result->false_load;
  if (result->name_on_bus[0])
    text_copy(device->name_on_bus, NAME_SIZE, result->name_on_bus);
}

/* Collects log messages and permission errors from each reader that has
 * finished, even if it finished late. */
static void take_messages(struct collector *c, struct device *device,
                          double now) {
  for (size_t i = 0; i < device->readers; i++) {
    const struct reader *reader = device->assignment[i]->task->reader;
    struct read_result *result = &device->assignment[i]->task->result;

    if (device->assignment[i]->thread->pending)
      continue;
    log_states_take(&device->states, now, &result->log);
    if (result->model[0])
      text_copy(device->model, NAME_SIZE, result->model);
    if (reader->primary && reader_serves(reader, device->gpu.driver))
      take_health(device, result);
    if (result->denied.fault && !device->denied.fault)
      device->denied = result->denied;
    if (result->files_changed)
      c->changed = now;
    result->denied = (struct cause){0};
    result->files_changed = false;
  }
  sink_log_queue(c->sink, device->instance, &device->states.log.queue);
}

/* Discovery would notice this too, but one interval later. */
static void notice_departure(struct device *device) {
  for (size_t i = 0; i < device->readers; i++) {
    const struct assignment *assignment = device->assignment[i];

    if (assignment->task->reader->primary && assignment->fresh &&
        assignment->task->result.gone)
      device->present = false;
  }
}

/* A GPU that has never had a driver is reported only if its board has values.
 */
static void notice_board_values(struct device *device) {
  for (size_t i = 0; i < device->readers; i++)
    device->reported |= device->assignment[i]->fresh &&
                        !device->assignment[i]->task->result.inactive;
}

static double count_kind(const struct inventory *inventory,
                         enum device_kind kind) {
  double count = inventory->started ? 0 : NAN;

  for (size_t i = 0; i < inventory->count; i++)
    count += inventory->device[i]->present &&
             inventory->device[i]->gpu.driver->kind == kind;
  return count;
}

static struct value count_gpus(const struct collector *c) {
  return (struct value){.metric = M_GPUS,
                        .number = count_kind(&c->inventory, DEVICE_GPU),
                        .cause.reason = c->passed_over};
}

/* A GPU that has no driver is in the inventory too. So an NPU beside it does
 * not hide that the GPU is missing. */
static enum device_kind main_kind(const struct inventory *inventory) {
  for (size_t i = 0; i < inventory->count; i++)
    if (inventory->device[i]->gpu.driver->kind == DEVICE_GPU)
      return DEVICE_GPU;
  return DEVICE_NPU;
}

static void report_health_only(struct collector *c) {
  struct value gpus = count_gpus(c);

  for (size_t i = 0; i < c->inventory.count; i++) {
    const struct device *device = c->inventory.device[i];
    struct value up = {.metric = M_UP,
                       .number = !device->down_reason,
                       .cause.reason = device->down_reason};
    struct values values = {&up, 1, 1};

    if (device->reported && device->selected)
      c->sink->report(c->sink, &(struct report){device->instance, &device->gpu,
                                                device->model, &values});
  }
  c->sink->report(c->sink, &(struct report){HOST_INSTANCE, NULL, "",
                                            &(struct values){&gpus, 1, 1}});
}

static void ask(struct collector *c, bool slow) {
  for (struct reader_thread *thread = c->threads; thread; thread = thread->next)
    if (thread->reader->slow == slow)
      reader_thread_ask(thread);
}

void collector_read(struct collector *c, double interval) {
  struct inventory *inventory = &c->inventory;
  double timeout =
      c->options->timeout < interval / 2 ? c->options->timeout : interval / 2;
  double start = monotonic_seconds();
  double now = c->machine->now(c->machine);

  if (now - c->last_read < SHORTEST_WINDOW * interval) {
    report_health_only(c);
    return;
  }
  c->last_read = now;
  discover(c, now, start + timeout / 2);
  for (struct reader_thread *thread = c->threads; thread; thread = thread->next)
    reader_thread_collect(thread);
  for (size_t i = 0; i < inventory->count; i++) {
    take_messages(c, inventory->device[i], now);
    set_requests(c, inventory->device[i], interval, timeout);
  }

  ask(c, false);
  for (struct reader_thread *thread = c->threads; thread; thread = thread->next)
    if (!thread->reader->slow)
      reader_thread_wait(thread, start + timeout, timeout);

  for (size_t i = 0; i < inventory->count; i++) {
    struct device *device = inventory->device[i];

    take_messages(c, device, now);
    notice_departure(device);
    notice_board_values(device);
    if (device->reported && device->selected)
      report_device(device, &c->options->settings, now, interval, &c->scratch,
                    c->sink);
  }

  struct value gpus = count_gpus(c);

  c->host.npus = count_kind(inventory, DEVICE_NPU);
  c->host.main_devices = count_kind(inventory, main_kind(inventory));
  report_host(&c->host, &c->options->settings, &gpus, &c->scratch, c->sink);

  /* Slow readers work between rounds, and their values go out in the next. */
  ask(c, true);
}

void collector_wait_for_slow(struct collector *c, double seconds) {
  double deadline = monotonic_seconds() + seconds;

  for (struct reader_thread *thread = c->threads; thread; thread = thread->next)
    if (thread->reader->slow)
      worker_wait(thread->worker, deadline, INFINITY);
}

bool collector_destroy(struct collector *c) {
  double deadline = monotonic_seconds() + SHUTDOWN_SECONDS;
  bool ended = true;

  if (c->discovery_worker)
    worker_stop(c->discovery_worker);
  ended &= reader_threads_stop(c->threads, deadline, SHUTDOWN_SECONDS);
  if (c->discovery_worker)
    ended &= worker_join(c->discovery_worker, deadline, SHUTDOWN_SECONDS);
  if (!ended)
    return false;
  inventory_free(&c->inventory);
  discovery_free(&c->discovery);
  log_states_free(&c->discovery_states);
  values_free(&c->scratch);
  free(c);
  return true;
}
