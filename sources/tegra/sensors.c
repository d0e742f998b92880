#include "sources/tegra/sensors.h"

#include <string.h>

_Static_assert((int)SENSORS_MAX <= LABELS_MAX, "each sensor has a label");

const char *sensor_name(struct reader_ctx *ctx, const char *line) {
  for (const char *c = line; c && *c; c++)
    if ((unsigned char)*c < ' ') {
      file_reject(ctx, FAULT_MALFORMED, "it holds a control character");
      return NULL;
    }
  return line;
}

void sensors_forget(struct sensors *sensors) {
  for (size_t i = 0; i < sensors->labels.count; i++)
    sensors->sensor[i].present = false;
}

/* Finds the sensor that had this text and path in an earlier scan. Failing
 * that, finds one with this text at another path: the path changes when its
 * driver is bound again. */
static struct sensor *find_known(struct sensors *sensors, uint64_t hash,
                                 const char *dir, unsigned channel) {
  struct sensor *moved = NULL;

  for (size_t i = 0; i < sensors->labels.count; i++) {
    struct sensor *sensor = &sensors->sensor[i];

    if (sensor->present || sensor->text_hash != hash)
      continue;
    if (sensor->channel == channel && strcmp(sensor->dir, dir) == 0)
      return sensor;
    if (!moved)
      moved = sensor;
  }
  return moved;
}

void sensors_add(struct reader_ctx *ctx, struct sensors *sensors,
                 const char *text, const char *dir, unsigned channel,
                 int kind) {
  uint64_t hash = text_hash(text);
  struct sensor *sensor = find_known(sensors, hash, dir, channel);

  if (!sensor) {
    if (sensors->labels.count == SENSORS_MAX) {
      reader_log(ctx, LEVEL_WARNING,
                 "more than %d rails or zones: the rest are left out",
                 SENSORS_MAX);
      return;
    }
    sensor = &sensors->sensor[sensors->labels.count];
    sensor->label = labels_add(&sensors->labels, text);
    sensor->text_hash = hash;
  }
  text_copy(sensor->dir, PATH_SIZE, dir);
  sensor->channel = channel;
  sensor->kind = kind;
  sensor->present = true;
}

const struct sensor *sensors_next(const struct sensors *sensors,
                                  const struct sensor *sensor) {
  const struct sensor *end = sensors->sensor + sensors->labels.count;

  for (sensor = sensor ? sensor + 1 : sensors->sensor; sensor < end; sensor++)
    if (sensor->present)
      return sensor;
  return NULL;
}
