#include "plugin/top/model.h"

#include "sources/source.h"
#include "sources/util/parse.h"

#include <stdlib.h>
#include <string.h>

/* Devices stay in the order of their names. NULL if there is no room. */
static struct shown_device *find_or_add(struct model *model,
                                        const char *instance) {
  int place = 0;

  for (int i = 0; i < model->devices; i++) {
    int order = strverscmp(model->device[i]->instance, instance);

    if (order == 0)
      return model->device[i];
    place += order < 0;
  }

  struct shown_device *device =
      model->devices < GPUS_MAX ? calloc(1, sizeof *device) : NULL;

  if (!device)
    return NULL;
  text_copy(device->instance, NAME_SIZE, instance);
  device->first_round = model->rounds;
  for (int i = model->devices++; i > place; i--)
    model->device[i] = model->device[i - 1];
  model->device[place] = device;
  return device;
}

static size_t size_of_text(const char *text) {
  return text ? strlen(text) + 1 : 0;
}

/* The room has been reserved, so that earlier copies do not move. */
static const char *keep_text(struct buffer *texts, const char *text) {
  const char *copy = texts->data + texts->size;

  return text && buffer_append(texts, text, size_of_text(text)) ? copy : NULL;
}

/* A report's texts belong to the readers again once the sink has returned. */
static void copy_values(struct shown_device *device,
                        const struct values *values) {
  size_t size = 0;

  device->values.count = 0;
  device->texts.size = 0;
  for (size_t i = 0; i < values->count; i++)
    size += size_of_text(values->item[i].cause.origin) +
            size_of_text(values->item[i].cause.reason);
  if (!buffer_reserve(&device->texts, size))
    return;
  for (size_t i = 0; i < values->count; i++) {
    struct value value = values->item[i];

    value.cause.origin = keep_text(&device->texts, value.cause.origin);
    value.cause.reason = keep_text(&device->texts, value.cause.reason);
    values_put(&device->values, &value);
  }
}

static void take_report(struct sink *sink, const struct report *report) {
  struct model *model = (struct model *)sink;

  pthread_mutex_lock(&model->lock);

  struct shown_device *device =
      report->gpu ? find_or_add(model, report->instance) : &model->host;

  if (device)
    copy_values(device, report->values);
  if (device && report->gpu) {
    text_copy(device->model, NAME_SIZE, report->model);
    text_copy(device->address, NAME_SIZE, report->gpu->address);
    device->driver = report->gpu->driver->name;
    device->is_npu = report->gpu->driver->kind == DEVICE_NPU;
  }
  pthread_mutex_unlock(&model->lock);
}

static void take_message(struct sink *sink, enum level level,
                         const char *instance, const char *text) {
  struct model *model = (struct model *)sink;

  pthread_mutex_lock(&model->lock);

  struct message *message = &model->message[model->messages++ % MESSAGES_KEPT];

  message->round = model->rounds;
  message->time = time(NULL);
  message->level = level;
  text_copy(message->instance, NAME_SIZE, instance ? instance : HOST_INSTANCE);
  text_copy(message->text, MESSAGE_SIZE, text);
  pthread_mutex_unlock(&model->lock);
}

void model_init(struct model *model) {
  model->sink = (struct sink){
      .report = take_report, .log = take_message, .explains = true};
  text_copy(model->host.instance, NAME_SIZE, HOST_INSTANCE);
  pthread_mutex_init(&model->lock, NULL);
}

static void add_round(struct model *model, double time, bool was_read) {
  size_t slot = model->rounds++ % HISTORY_SIZE;

  model->time[slot] = time;
  for (int i = 0; i < model->devices; i++) {
    struct shown_device *device = model->device[i];

    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
      device->history[figure][slot] =
          was_read ? (float)figure_value(&device->values, figure)->number : NAN;
  }
}

void model_end_round(struct model *model, double time, double interval) {
  pthread_mutex_lock(&model->lock);
  add_round(model, time, true);
  model->interval = interval;
  pthread_mutex_unlock(&model->lock);
}

void model_skip_round(struct model *model, double time) {
  pthread_mutex_lock(&model->lock);
  add_round(model, time, false);
  pthread_mutex_unlock(&model->lock);
}

static int rounds_kept(unsigned long rounds, int wanted) {
  return smaller(wanted, rounds < HISTORY_SIZE ? (int)rounds : HISTORY_SIZE);
}

static size_t slot_of(const struct model *model, int rounds_ago) {
  return (model->rounds - (unsigned long)rounds_ago) % HISTORY_SIZE;
}

int model_history(const struct model *model, const struct shown_device *device,
                  enum figure figure, float numbers[HISTORY_SIZE], int wanted) {
  int count = rounds_kept(model->rounds - device->first_round, wanted);

  for (int i = 0; i < count; i++)
    numbers[i] = device->history[figure][slot_of(model, count - i)];
  return count;
}

double model_span(const struct model *model, int columns) {
  int count = rounds_kept(model->rounds, columns);

  if (count <= 0)
    return 0;
  return model->time[slot_of(model, 1)] - model->time[slot_of(model, count)] +
         (columns - count + 1) * model->interval;
}

const struct message *model_message(const struct model *model, unsigned age) {
  if (age >= model->messages || age >= MESSAGES_KEPT)
    return NULL;
  return &model->message[(model->messages - 1 - age) % MESSAGES_KEPT];
}
