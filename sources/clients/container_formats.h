/* Finds a container's name in what the program that started it has written.
 * Each function leaves `name` alone if it fails. */
#ifndef GPU_CLIENTS_CONTAINER_FORMATS_H
#define GPU_CLIENTS_CONTAINER_FORMATS_H

#include "sources/core/catalogue.h"
#include "sources/util/buffer.h"

/* For Docker's config.v2.json, or the config.json of a containerd task. */
bool container_parse_config(const char *json, char name[NAME_SIZE]);

/* For /proc/PID/cmdline of conmon, which watches over a container of Podman or
 * CRI-O. It fails for any other program. */
bool container_parse_conmon(const struct buffer *cmdline, char name[NAME_SIZE]);

#endif
