#ifndef GPU_TEGRA_NVMAP_H
#define GPU_TEGRA_NVMAP_H

#include "sources/clients/process_table.h"

/* Parses one row of an nvmap heap's `clients` and moves the cursor past it.
 * Returns false if the row is not a client's. */
bool nvmap_take_client(const char **cursor, struct client_row *row);

#endif
