/* A container's name, from the files of the program that started it. */
#ifndef GPU_CLIENTS_CONTAINER_NAME_H
#define GPU_CLIENTS_CONTAINER_NAME_H

#include "sources/linux/proc.h"

enum {
  CONTAINER_ID_LENGTH = 64,

  /* Names are looked up again after this long, because they can be changed. */
  CONTAINER_NAME_SECONDS = 300,
};

struct container {
  char id[CONTAINER_ID_LENGTH + 1];
  char name[NAME_SIZE];
};

/* The containers that have been looked up. It starts as zeros. */
struct containers {
  struct container *known;
  size_t count, capacity;
  double expiry;
};

/* Sets the name of the container that process `pid` is in. If no file tells, it
 * leaves the name as it is. Returns a fault if it is worth trying again. */
struct cause container_name_read(struct reader_ctx *ctx,
                                 struct containers *containers, unsigned pid,
                                 struct container *container);

/* The parent in the text of /proc/PID/stat, or 0. */
unsigned stat_parent(const char *text);

#endif
