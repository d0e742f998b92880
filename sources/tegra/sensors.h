/* A board's rails or zones, each with a unique label.
 *
 * Two sensors whose texts would give the same label get different labels. A
 * sensor keeps its label from scan to scan, even if another one disappears. */
#ifndef GPU_TEGRA_SENSORS_H
#define GPU_TEGRA_SENSORS_H

#include "sources/core/file.h"
#include "sources/util/label.h"

enum { SENSORS_MAX = 64 };

struct sensor {
  char dir[PATH_SIZE];
  unsigned channel;
  int kind; /* defined by the reader */

  const char *label;
  uint64_t text_hash; /* of the text that the label was made from */
  bool present;
};

struct sensors {
  struct sensor sensor[SENSORS_MAX];
  struct labels labels;
};

/* Returns the line that was read last, or NULL if it has a control character.
 * Sensors with false values are recognized by name, so a damaged name is
 * refused. */
const char *sensor_name(struct reader_ctx *ctx, const char *line);

/* A scan calls sensors_forget(), and then sensors_add() for each sensor. */
void sensors_forget(struct sensors *sensors);
void sensors_add(struct reader_ctx *ctx, struct sensors *sensors,
                 const char *text, const char *dir, unsigned channel, int kind);

/* Steps through the sensors that the last scan found. Pass NULL to get the
 * first. Returns NULL after the last. */
const struct sensor *sensors_next(const struct sensors *sensors,
                                  const struct sensor *sensor);

#endif
