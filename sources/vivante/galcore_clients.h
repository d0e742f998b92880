#ifndef GPU_VIVANTE_GALCORE_CLIENTS_H
#define GPU_VIVANTE_GALCORE_CLIENTS_H

#include "sources/clients/process_table.h"

#define GALCORE_CLIENTS_HEADING "PID     NAME\n------------------------\n"

/* Writing a PID to gc/vidmem limits it to that process. After the process has
 * ended, the file begins with this text. */
#define VIDMEM_NO_PROCESS "ERROR: process "

/* Parses one row of gc/clients and moves the cursor past it, or returns false.
 */
bool galcore_take_client(const char **cursor, struct client_row *row);

/* The same for one process's block of gc/vidmem. */
bool vidmem_take_process(const char **cursor, struct client_row *row);

#endif
