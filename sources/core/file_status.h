/* Remembers how each file's last read ended, so that only changes are logged.
 *
 * - A file that has never existed is normal. Nothing is logged, and it is tried
 *   again only after the next discovery.
 * - "No reading just now", as from a sensor that is powered off, is normal too.
 *   It gets one line of information, and no line when it ends.
 * - Missing permissions are logged by the collector, once for the whole GPU.
 * - When a GPU goes away, the collector logs that. Its files get no lines.
 * - Any other failure gets one warning, and one line when the file works
 *   again. The collector limits those lines if the failure comes and goes.
 */
#ifndef GPU_CORE_FILE_STATUS_H
#define GPU_CORE_FILE_STATUS_H

#include "sources/core/log.h"
#include "sources/core/values.h"

enum { FILES_MAX = 2048 }; /* for one reader of one GPU */

struct file_status {
  size_t size;       /* of the path, with its NUL */
  enum fault fault;  /* of the last read */
  enum fault logged; /* the last fault that the log has dealt with */
  const char *reason;
  bool existed;  /* a read has succeeded, or failed as only a real file can */
  bool answered; /* a read has succeeded */
  bool listed;   /* its directory has shown it */
  bool warned;   /* so every later change is logged as a state */
  bool tried;    /* since the last discovery */
  char path[];
};

struct file_table {
  struct file_status **file;
  size_t count, capacity;
  size_t next; /* files are read in the same order each time: look here first */

  /* The collector takes these two, and clears them. */
  bool vanished;       /* a file that existed is gone: discover again */
  struct cause denied; /* a file that newly needs root, or a mounted debugfs */
};

/* Finds or adds a file's status, which lasts as long as the table. Returns NULL
 * if there is no room for it. */
struct file_status *file_table_find(struct file_table *table, const char *path);

/* Logs what has changed since the last call. Returns true if a file has begun
 * to fail. */
bool file_table_log_changes(struct file_table *table, struct log *log,
                            double now);

/* Has a file gone or broken since the last file_table_log_changes()? */
bool file_table_has_losses(const struct file_table *table);

/* Treats those files as not read, so that nothing is logged about them. */
void file_table_forget_losses(struct file_table *table);

/* After a discovery: lets the files that were absent be tried again. */
void file_table_retry_absent(struct file_table *table);

void file_table_free(struct file_table *table);

#endif
