/* The one door to files. It bounds each read, and records why one failed for
 * the log and for the values that depend on it, so callers need not.
 *
 * A file is named by a directory and a name. An empty directory stands for one
 * that a scan did not find: its files are absent. What a function returns is
 * valid, and may be cut up in place, until the next call. */
#ifndef GPU_FILE_H
#define GPU_FILE_H

#include "sources/util/parse.h"
#include "sources/core/context.h"

#define DEBUGFS "/sys/kernel/debug"
#define PLATFORM_DRIVERS "/sys/bus/platform/drivers"

/* Both leave the path empty, and return false, if it does not fit. */
bool path_join(char path[PATH_SIZE], const char *dir, const char *name);
bool path_format(char path[PATH_SIZE], const char *format, ...) PRINTF_LIKE(2);

/* Up to ATTRIBUTE_LIMIT bytes, from one read(), with a NUL after them. */
char *file_bytes(struct probe *p, const char *dir, const char *name,
                 size_t *size);

/* Up to FILE_LIMIT bytes. Like the five below, it takes text that does not
 * end in a newline as cut short. */
char *file_text(struct probe *p, const char *dir, const char *name);

/* All the lines of an attribute. */
char *file_attribute(struct probe *p, const char *dir, const char *name);

/* The first line of an attribute, without white space at its end. */
char *file_line(struct probe *p, const char *dir, const char *name);

/* An attribute that is one decimal number; else NAN. */
double file_number(struct probe *p, const char *dir, const char *name);

struct numbers {
  double sum, highest;
};

/* An attribute that is a line of whole numbers. NANs if it has none. */
struct numbers file_numbers(struct probe *p, const char *dir, const char *name);

/* An attribute that is one of NAMES(...): its position, or -1. */
int file_choice(struct probe *p, const char *dir, const char *name,
                const char *const *choices);

/* file_number() for a file that wakes the GPU or restarts its idle timer. */
double waking_number(struct probe *p, const char *dir, const char *name);

/* The last part of a link's target. */
char *file_link(struct probe *p, const char *dir, const char *name);

/* For a parser to refuse the file read last; `reason` is a string constant.
 * Returns NAN. */
double file_reject(struct probe *p, enum fault fault, const char *reason);

/* Takes a parser's verdict on that file: NULL, or why it is malformed. */
bool file_accept(struct probe *p, const char *problem);

/* What became of the file read last. */
enum fault file_fault(const struct probe *p);

/* Keeps that out of the log, where the driver fails so as a matter of course.
 */
void file_excuse(struct probe *p);

/* A directory's names, in natural order: hwmon2 before hwmon10. */
struct listing {
  char **name;
  size_t count;
  struct buffer text;
};

/* Lists the names that begin with `prefix`. For `scan`, not for every read.
 * The listing is empty on failure, and must be freed either way. */
bool file_list(struct probe *p, const char *dir, const char *prefix,
               struct listing *listing);
void listing_free(struct listing *listing);

/* Is it empty or missing, as a mount point is with nothing mounted? */
bool file_dir_is_empty(struct probe *p, const char *dir);

/* Lists the devices in the directory of a driver that adds no files to it. */
bool file_list_devices(struct probe *p, const char *driver,
                       struct listing *listing);

/* Sets `path` to the first entry of dir/name that begins with `prefix`. */
bool file_first(struct probe *p, char path[PATH_SIZE], const char *dir,
                const char *name, const char *prefix);

/* A plain metric: one file, one number. A table ends with a row of zeros. */
struct row {
  enum metric metric;
  const char *file;
  double per_unit; /* of the file's units in one of the catalogue's */
  bool wakes;
};

/* Reads the rows that are wanted and not known yet, so that a second row for a
 * metric is its fallback. */
void emit_rows(struct probe *p, const char *dir, const struct row *rows);

#endif
