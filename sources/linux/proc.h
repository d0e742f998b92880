/* Files of processes. They come and go by the thousand, so these functions
 * bypass the ledger: each returns 0 or an errno and leaves p->content. */
#ifndef GPU_PROC_H
#define GPU_PROC_H

#include "sources/core/file.h"

/* How /proc/2/stat begins outside a container. */
#define KTHREADD "2 (kthreadd) "

int proc_read(struct probe *p, const char *path);
int proc_read_link(struct probe *p, const char *path);

/* Lists a directory into a buffer of the caller's, for proc_next_number(). */
int proc_list(struct probe *p, const char *path, struct buffer *names);

/* Walks the names that are numbers, from an offset of 0. */
bool proc_next_number(const struct buffer *names, size_t *offset,
                      unsigned *number);

/* A process that is ending gives all sorts of errors, EACCES among them. */
bool proc_is_gone(struct probe *p, unsigned pid);

/* No fault if /proc shows the whole machine, under the PIDs that drivers use.
 */
struct cause proc_check_view(struct probe *p);

/* A fault with a lasting copy of the path; `reason` is a string constant. */
struct cause proc_fault(struct probe *p, enum fault fault, const char *path,
                        const char *reason);

/* Likewise for an errno. 0 is no fault. */
struct cause proc_error(struct probe *p, int error, const char *path);

/* probe_blame(), and a line in the log if it is a fault. */
void proc_blame(struct probe *p, struct cause cause);

#endif
