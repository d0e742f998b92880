/* A container's name, from the files of the program that started it. */
#ifndef GPU_CLIENTS_CONTAINER_NAME_H
#define GPU_CLIENTS_CONTAINER_NAME_H

#include "sources/linux/proc.h"

enum {
  CONTAINER_ID_LENGTH = 64,

  /* A name is looked up again after this long, because it can be changed. */
  CONTAINER_NAME_SECONDS = 300,
};

/* The names that have been looked up. It starts as zeros. */
struct container_names {
  struct known_container {
    uint64_t id_hash;
    double expires;
    char name[NAME_SIZE];
  } * known;
  size_t count, capacity;
};

/* Sets `name` for the container that process `pid` is in. If no file tells, it
 * leaves `name` as it is. Returns a fault if it is worth trying again. */
struct cause container_name_read(struct reader_ctx *ctx,
                                 struct container_names *names, const char *id,
                                 unsigned pid, char name[NAME_SIZE]);

/* Parses Docker's config.v2.json. */
bool container_name_from_config(const char *json, char name[NAME_SIZE]);

#endif
