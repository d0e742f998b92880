/* Follows the kernel's log, /dev/kmsg. Its format is in Linux's
 * Documentation/ABI/testing/dev-kmsg:
 *
 *   PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT
 *
 * The descriptor stays open, because it holds our place in the log. It pins no
 * module, and takes no record from another reader.
 *
 * On a board, and under a Root, /dev/kmsg may be a plain file of such records.
 * Those that it has at the first read are the past, and are skipped. */
#ifndef GPU_LINUX_KERNEL_LOG_H
#define GPU_LINUX_KERNEL_LOG_H

#include "sources/core/file.h"

#define KERNEL_LOG "/dev/kmsg"

struct log_record {
  uint64_t sequence;
  double seconds; /* since boot */
  const char *text;
};

/* It starts as zeros, except for `keeps`. */
struct kernel_log {
  struct channel channel;
  bool (*keeps)(const char *text); /* all other records are dropped */
  int fd;
  bool open, started, overflowed;
  uint64_t next_sequence;
};

/* Returns false unless the kernel itself wrote this line. */
bool kernel_log_parse(const char *line, struct log_record *record);

/* Reads the log, and returns the lines for kernel_log_next(), or NULL. They are
 * valid until the next read of any file. */
char *kernel_log_read(struct reader_ctx *ctx, struct kernel_log *log);

/* Gives the next record that is new, and that `keeps` accepts. */
bool kernel_log_next(struct kernel_log *log, char **lines,
                     struct log_record *record);

void kernel_log_close(struct kernel_log *log);

#endif
