#include "plugin/check/survey.h"

#include "plugin/collector/report.h"
#include "plugin/collector/task.h"
#include "plugin/collector/worker.h"
#include "sources/linux/thermal.h"

#include <stdio.h>
#include <stdlib.h>

/* See proc_check_view(). */
static bool hides_processes(const struct cause *cause) {
  return cause->fault == FAULT_UNAVAILABLE && cause->origin &&
         starts_with(cause->origin, "/proc/2/");
}

static bool is_obstacle(const struct cause *cause) {
  return cause->fault == FAULT_DENIED || cause->fault == FAULT_UNMOUNTED ||
         hides_processes(cause);
}

static void set_obstacle(struct obstacle *obstacle, const struct cause *cause) {
  const char *cure = cause->reason ? cause->reason : RUN_AS_ROOT;

  snprintf(obstacle->problem, sizeof obstacle->problem, "%s: %s", cause->origin,
           hides_processes(cause) ? "hidden" : fault_text(cause->fault));
  text_copy(obstacle->cure, sizeof obstacle->cure,
            cause->fault == FAULT_UNMOUNTED ? MOUNT_DEBUGFS : cure);
}

static bool has_no_source(const struct cause *cause) {
  return cause->fault == FAULT_ABSENT || cause->fault == FAULT_WITHHELD ||
         (cause->fault == FAULT_UNAVAILABLE && !cause->origin) ||
         (cause->fault == FAULT_NOT_GIVEN && !cause->origin);
}

/* Any other fault is that of a read which the dry machine has left out. */
static void take_value(struct group_survey *group, const struct value *value,
                       const struct dry_machine *dry) {
  const struct cause *cause = &value->cause;

  if (isnan(value->number) && dry->bridge_obstacle.problem[0])
    group->obstacle = dry->bridge_obstacle;
  else if (!isnan(value->number) ||
           !(is_obstacle(cause) || has_no_source(cause)))
    group->available = true;
  else if (is_obstacle(cause) && !group->obstacle.problem[0])
    set_obstacle(&group->obstacle, cause);
  else if (cause->reason && !group->never[0])
    text_copy(group->never, sizeof group->never, cause->reason);
}

static bool always(void) { return true; }

/* A scan's reads are real, so it is told that collectd runs beside it. */
static bool scan(const struct reader *reader, struct reader_ctx *ctx) {
  static const struct daemon daemon = {.is_running = always};
  const struct settings *settings = ctx->settings;
  struct settings beside_daemon = *settings;

  beside_daemon.daemon = &daemon;
  ctx->settings = &beside_daemon;

  bool active = !reader->scan || reader->scan(ctx);

  ctx->settings = settings;
  return active;
}

/* The reader's `power` is not called, so the result is the same whether the GPU
 * is awake or not. Nothing here can wake it. */
static void run_reader(struct task *task, struct dry_machine *dry) {
  const struct reader *reader = task->reader;
  struct values *values = &task->result.values;
  struct reader_ctx *ctx = context_begin(&task->context, NULL);

  ctx->shared = allocated(calloc(1, reader->shared_size + 1));
  ctx->first = true;
  ctx->interval = dry->setup->config->interval;
  ctx->timeout = dry->setup->options.timeout;
  task->open = true;
  dry->bridge_obstacle.problem[0] = '\0';
  if (!scan(reader, ctx))
    return;
  dry->measuring = true;
  if (reader->sample)
    reader->sample(context_begin(&task->context, values));
  if (reader->read)
    reader->read(context_begin(&task->context, values));
  dry->measuring = false;
}

static void survey_reader(struct survey *survey, struct gpu_survey *gpu,
                          const struct reader *reader) {
  const struct settings *settings = &survey->dry.setup->options.settings;
  const char *never = reader->unsupported
                          ? reader->unsupported(&gpu->device->gpu, gpu->model)
                          : NULL;

  if (never) {
    text_copy(gpu->group[reader->group].never, MESSAGE_SIZE, never);
    return;
  }

  struct shared_pause pause = {0};
  struct task *task =
      allocated(task_create(reader, &survey->dry.machine, settings, &pause));

  task->gpu = gpu->device->gpu;
  if (!gpu->device->present)
    path_format(task->gpu.dir, "/sys/bus/%s/devices/%s", task->gpu.driver->bus,
                task->gpu.address);
  run_reader(task, &survey->dry);
  if (task->context.model[0])
    text_copy(gpu->model, NAME_SIZE, task->context.model);

  for (size_t i = 0; i < task->result.values.count; i++) {
    const struct value *value = &task->result.values.item[i];
    enum group group = catalogue[value->metric].group;

    /* A count of the cores must not pass for a measure of their use. */
    if ((settings->groups & group_bit(group)) &&
        value->metric != M_SHADER_CORES)
      take_value(&gpu->group[reader->group ? reader->group : group], value,
                 &survey->dry);
  }

  void *shared = task->context.reader.shared;

  task_destroy(task);
  free(shared);
}

/* The primary reader goes first, since the others may need the GPU's model. */
static void survey_gpu(struct survey *survey, struct gpu_survey *gpu) {
  const struct settings *settings = &survey->dry.setup->options.settings;
  const struct reader *reader;

  /* The collector itself gives these. */
  gpu->group[G_HEALTH].available = gpu->device->present;
  gpu->group[G_INFO].available =
      gpu->device->present && (settings->groups & group_bit(G_INFO));

  for (int primary = 1; primary >= 0; primary--)
    for (size_t i = 0; (reader = reader_at(i)); i++)
      if (reader->primary == primary && reader_applies(reader, gpu->device) &&
          reader_is_wanted(reader, settings))
        survey_reader(survey, gpu, reader);
}

static void list_zones(struct survey *survey) {
  struct reader_ctx *ctx = context_begin(&survey->discovery.context, NULL);
  struct listing names;

  file_list(ctx, THERMAL_CLASS, "thermal_zone", &names);
  survey->zone = allocated(calloc(names.count + 1, sizeof *survey->zone));
  for (size_t i = 0; i < names.count; i++) {
    struct zone *zone = &survey->zone[survey->zones];

    path_join(zone->dir, THERMAL_CLASS, names.name[i]);

    const char *type = thermal_type(ctx, zone->dir);

    survey->zones += type && text_copy(zone->type, NAME_SIZE, type);
  }
  listing_free(&names);
}

static void drop_message(struct sink *sink, enum level level,
                         const char *instance, const char *text) {
  (void)sink, (void)level, (void)instance, (void)text;
}

static void survey_machine(void *data) {
  struct survey *survey = data;
  const struct options *options = &survey->dry.setup->options;
  struct inventory *inventory = &survey->inventory;

  survey->discovery.context.machine = &survey->dry.machine;
  survey->discovery.context.reader.settings = &options->settings;
  discovery_run(&survey->discovery);
  inventory_update(inventory, &survey->discovery, options,
                   &(struct sink){.log = drop_message});
  survey->gpu = allocated(calloc(inventory->count + 1, sizeof *survey->gpu));
  for (size_t i = 0; i < inventory->count; i++) {
    survey->gpu[i].device = inventory->device[i];
    if (inventory->device[i]->selected)
      survey_gpu(survey, &survey->gpu[i]);
  }
  if (options->thermal_zones.count)
    list_zones(survey);
}

bool survey_run(struct survey *survey, const struct setup *setup,
                double seconds) {
  double deadline = monotonic_seconds() + seconds;

  dry_machine_init(&survey->dry, setup);

  struct worker *worker = allocated(
      worker_start((struct worker_job){survey, .serve = survey_machine}));

  worker_ask(worker);
  if (!worker_wait(worker, deadline, INFINITY))
    return false;
  worker_stop(worker);
  worker_join(worker, deadline, INFINITY);
  return true;
}
