/* The name under which a process's use is counted. */
#ifndef GPU_CLIENTS_PROCESS_NAME_H
#define GPU_CLIENTS_PROCESS_NAME_H

#include "sources/linux/proc.h"

/* Reads /proc/PID/comm or, by the option ProcessesBy, /proc/PID/cgroup. A
 * process that has ended gets the name "". */
struct cause process_name_read(struct reader_ctx *ctx, unsigned pid,
                               char name[NAME_SIZE]);

/* Parses either file, and changes `text`. A cgroup becomes "container_" and a
 * short id, or the name of a systemd unit without the numbers that differ from
 * run to run. */
bool process_name_parse(char *text, bool by_cgroup, char name[NAME_SIZE]);

/* For a process that has put its own PID into its name. */
void process_name_drop_pid(char *name, unsigned pid);

#endif
