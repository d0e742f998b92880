/* The name under which a process's use is counted. */
#ifndef GPU_CLIENTS_PROCESS_NAME_H
#define GPU_CLIENTS_PROCESS_NAME_H

#include "sources/clients/container_name.h"

/* Begins a container's name, to keep it apart from a program of that name. */
#define CONTAINER_MARK '/'

/* The same file as /proc/PID/cgroup. Under this path a capture keeps the
 * container's id, without which it could not find the container's files. */
#define CONTAINER_CGROUP_FILE "./cgroup"

/* Names a process as the option ProcessesBy says. `name` holds the name that
 * the driver gave, or "". A process that has ended gets the name "". */
struct cause process_name_read(struct reader_ctx *ctx,
                               struct containers *containers, unsigned pid,
                               char name[NAME_SIZE]);

/* Finds a container's id in a cgroup's path, or in all of /proc/PID/cgroup, and
 * ends the text after it. Of nested containers, it finds the outermost. Returns
 * NULL if there is none. */
const char *process_container_id(char *path);

/* Parses /proc/PID/comm or /proc/PID/cgroup, and changes `text`. A cgroup
 * becomes "container_" and a short id, or the name of a systemd unit without
 * the numbers that differ from run to run. */
bool process_name_parse(char *text, bool by_cgroup, char name[NAME_SIZE]);

/* For a process that has put its own PID into its name. */
void process_name_drop_pid(char *name, unsigned pid);

#endif
