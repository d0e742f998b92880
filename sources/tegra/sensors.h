/* A board's rails or zones, each under a label of its own.
 *
 * Two sensors whose texts fold alike get different labels. A label stays with
 * its text from scan to scan, so that one sensor's absence renames no other. */
#ifndef GPU_TEGRA_SENSORS_H
#define GPU_TEGRA_SENSORS_H

#include "sources/core/file.h"
#include "sources/util/label.h"

enum { SENSORS_MAX = 64 };

struct sensor {
  char dir[PATH_SIZE];
  unsigned channel;
  int kind; /* the reader's to define */

  const char *label;
  uint64_t text; /* the hash of what the label was folded from */
  bool present;
};

struct sensors {
  struct sensor sensor[SENSORS_MAX];
  struct labels labels;
};

/* Passes on the line that was read last, if it can be a sensor's name. The name
 * tells which sensors to leave out, so a damaged one will not do. */
const char *sensor_name(struct reader_ctx *ctx, const char *line);

/* A scan forgets, and then adds what it finds. */
void sensors_forget(struct sensors *sensors);
void sensors_add(struct reader_ctx *ctx, struct sensors *sensors,
                 const char *text, const char *dir, unsigned channel, int kind);

/* The next that the last scan found, from NULL; NULL after the last. */
const struct sensor *sensors_next(const struct sensors *sensors,
                                  const struct sensor *sensor);

#endif
