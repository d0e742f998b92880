#ifndef GPU_TEGRA_NVMAP_H
#define GPU_TEGRA_NVMAP_H

#include "sources/clients/process_table.h"

/* Steps over one client's row of an nvmap heap's `clients`, or returns false.
 */
bool nvmap_take_client(const char **cursor, struct client_row *row);

#endif
