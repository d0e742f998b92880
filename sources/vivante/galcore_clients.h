#ifndef GPU_VIVANTE_GALCORE_CLIENTS_H
#define GPU_VIVANTE_GALCORE_CLIENTS_H

#include "sources/clients/process_table.h"

#define GALCORE_CLIENTS_HEADING "PID     NAME\n------------------------\n"

/* How gc/vidmem begins once the process that it was narrowed to has ended. */
#define VIDMEM_NO_PROCESS "ERROR: process "

/* Steps over one row of gc/clients, or returns false. */
bool galcore_take_client(const char **cursor, struct client_row *row);

/* Steps over one process's block of gc/vidmem, or returns false. */
bool vidmem_take_process(const char **cursor, struct client_row *row);

#endif
