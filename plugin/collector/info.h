/* Values that carry a name: the inventory, gauge-info_*, and the power mode.
 * Each is 1 for as long as its name holds, and is then sent once as 0. */
#ifndef GPU_COLLECTOR_INFO_H
#define GPU_COLLECTOR_INFO_H

#include "sources/linux/identity.h"

enum { NAMED_METRICS_MAX = 4 }; /* of one instance */

struct host_info {
  char board[IDENTITY_SIZE], release[IDENTITY_SIZE], kernel[IDENTITY_SIZE];
};

/* The name that each metric with the flag NAMED was last sent under. */
struct last_names {
  struct {
    enum metric metric;
    char label[LONG_LABEL_SIZE];
  } item[NAMED_METRICS_MAX];
};

/* It reads files, so it must run on a worker. */
void host_info_read(struct reader_ctx *ctx, struct host_info *info);

void host_info_put(struct values *values, const struct host_info *info);

/* Adds a 1 under the folded text, or an unknown value if the text is empty. */
void info_put(struct values *values, enum metric metric, const char *text);

/* Adds a 0 for each name that has ended since the last call. */
void info_end_names(struct values *values, struct last_names *last);

#endif
