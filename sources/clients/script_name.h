/* Finds the script in an interpreter's command line. */
#ifndef GPU_CLIENTS_SCRIPT_NAME_H
#define GPU_CLIENTS_SCRIPT_NAME_H

#include "sources/core/catalogue.h"
#include "sources/util/buffer.h"

/* `cmdline` is the content of /proc/PID/cmdline. Fails if the program is no
 * known interpreter, or if it is not certain which argument is the script. */
bool script_name_parse(const struct buffer *cmdline, char name[NAME_SIZE]);

#endif
