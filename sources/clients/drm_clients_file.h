/* The kernel's own list of who has opened a DRM device. Written from
 * drm_debugfs.c; it wakes nothing.
 *
 *   debugfs dri/N/clients   a heading, and a row for each open file
 *
 * It has no descriptor numbers, and may name a thread or a process that has
 * passed the file on. So it is used only to know which processes to search, how
 * many clients there are, and when they change. */
#ifndef GPU_CLIENTS_DRM_CLIENTS_FILE_H
#define GPU_CLIENTS_DRM_CLIENTS_FILE_H

#include "sources/clients/fdinfo_walk.h"
#include "sources/clients/process_table.h"

/* If the list has changed since `hash`, tells the walk so, and makes it search
 * every process in the list. Returns the number of rows, or -1. */
int drm_clients_file_read(struct reader_ctx *ctx, unsigned minor,
                          uint64_t *hash, struct walk *walk);

/* Steps over one row, or returns false. */
bool drm_clients_file_take_row(const char **cursor, struct client_row *row);

#endif
