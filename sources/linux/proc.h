/* Helpers for the files in /proc/PID, which are read untracked: see file.h. */
#ifndef GPU_LINUX_PROC_H
#define GPU_LINUX_PROC_H

#include "sources/core/file.h"

/* How /proc/2/stat begins outside a container. */
#define KTHREADD "2 (kthreadd) "

/* untracked_read() of at most one page. */
int proc_read(struct reader_ctx *ctx, const char *path);

/* Steps through the names in a listing that are numbers. `offset` starts at 0.
 */
bool proc_next_number(const struct buffer *names, size_t *offset,
                      unsigned *number);

/* Call this after a failed read. The files of a process that is exiting can
 * give any error, even EACCES. */
bool proc_is_gone(struct reader_ctx *ctx, unsigned pid);

/* Returns a fault unless /proc shows every process of the machine, under the
 * same PIDs that drivers use. */
struct cause proc_check_view(struct reader_ctx *ctx);

/* Returns a fault if this process may not see the open files of root's. */
struct cause proc_check_rights(struct reader_ctx *ctx);

/* Returns a cause that has its own copy of the path. `reason` must be a string
 * constant. */
struct cause proc_fault(struct reader_ctx *ctx, enum fault fault,
                        const char *path, const char *reason);

/* The same for an errno. An errno of 0 gives FAULT_NONE. */
struct cause proc_error(struct reader_ctx *ctx, int error, const char *path);

/* Sets the cause of what is emitted next, and logs it if it is a fault. */
void proc_report(struct reader_ctx *ctx, struct cause cause);

#endif
