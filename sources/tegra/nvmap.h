#ifndef GPU_PROCESSES_NVMAP_H
#define GPU_PROCESSES_NVMAP_H

#include "sources/clients/process_table.h"

/* Steps over one client's row of an nvmap heap's `clients`, or returns false.
 */
bool nvmap_take_client(const char **cursor, struct holding *holding);

#endif
