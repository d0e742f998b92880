#ifndef GPU_PROCESSES_GALCORE_H
#define GPU_PROCESSES_GALCORE_H

#include "sources/processes/census.h"

/* Steps over one process's block of gc/vidmem, or returns false. */
bool vidmem_take_process(const char **cursor, struct holding *holding);

#endif
