/* The one door through which readers reach files. It limits the size of each
 * read, and records why a read failed. That goes to the log and to the values
 * that depend on the file, so callers need not report errors.
 *
 * A file is named by a directory and a name. An empty directory stands for one
 * that a scan did not find, and all its files are absent. The text that a
 * function returns may be changed in place, and is valid until the next read.
 */
#ifndef GPU_CORE_FILE_H
#define GPU_CORE_FILE_H

#include "sources/core/context.h"
#include "sources/util/parse.h"

#define DEBUGFS "/sys/kernel/debug"
#define PLATFORM_DRIVERS "/sys/bus/platform/drivers"

/* If the result does not fit, both leave the path empty and return false. */
bool path_join(char path[PATH_SIZE], const char *dir, const char *name);
bool path_format(char path[PATH_SIZE], const char *format, ...) PRINTF_LIKE(2);

/* Up to ATTRIBUTE_LIMIT bytes, from one read(), with a NUL after them. */
char *file_bytes(struct reader_ctx *ctx, const char *dir, const char *name,
                 size_t *size);

/* Up to FILE_LIMIT bytes of text. This function and the five below it refuse
 * text that does not end in a newline, because it has been cut short. */
char *file_text(struct reader_ctx *ctx, const char *dir, const char *name);

/* All the lines of an attribute: a sysfs file of at most one page. */
char *file_attribute(struct reader_ctx *ctx, const char *dir, const char *name);

/* The first line of an attribute, without white space at its end. */
char *file_line(struct reader_ctx *ctx, const char *dir, const char *name);

/* An attribute that holds one decimal number. NAN if it does not. */
double file_number(struct reader_ctx *ctx, const char *dir, const char *name);

struct numbers {
  double sum, highest;
};

/* An attribute that holds a line of whole numbers. NANs if it has none. */
struct numbers file_numbers(struct reader_ctx *ctx, const char *dir,
                            const char *name);

/* An attribute that holds one of NAMES(...). Returns its position, or -1. */
int file_choice(struct reader_ctx *ctx, const char *dir, const char *name,
                const char *const *choices);

/* Looks for a file in its directory, without opening it. If it is not there,
 * that becomes the cause of what is emitted next. */
bool file_exists(struct reader_ctx *ctx, const char *dir, const char *name);

/* may_touch() for one file. While the GPU sleeps, it also checks that the file
 * exists and can be reached, without opening it. If not, the NAN that is
 * emitted next stays unknown: otherwise its series could only ever be 0. */
bool may_read(struct reader_ctx *ctx, const char *dir, const char *name);

/* file_number() for a file that wakes the GPU or restarts its idle timer. */
double waking_number(struct reader_ctx *ctx, const char *dir, const char *name);

/* The last part of a link's target. */
char *file_link(struct reader_ctx *ctx, const char *dir, const char *name);

/* Refuses the content of the file that was read last. `reason` is a string
 * constant. Returns NAN. */
double file_reject(struct reader_ctx *ctx, enum fault fault,
                   const char *reason);

/* Says that a scan of `dir` found no file for what is emitted next. Both
 * arguments are string constants. Returns NAN. */
double file_not_found(struct reader_ctx *ctx, const char *dir,
                      const char *reason);

/* Takes a parser's result for that file: NULL, or why it is malformed. */
bool file_accept(struct reader_ctx *ctx, const char *problem);

/* How the last read of a file ended. */
enum fault file_fault(const struct reader_ctx *ctx);

/* The errno of that read, or 0, for a driver that gives one a special meaning.
 */
int file_errno(const struct reader_ctx *ctx);

/* Has that file ever been read without an error? */
bool file_has_answered(const struct reader_ctx *ctx);

/* Keeps that failure out of the log, where it is normal for the driver. */
void file_silence(struct reader_ctx *ctx);

/* A directory's names, in natural order: hwmon2 before hwmon10. */
struct listing {
  char **name;
  size_t count;
  struct buffer text;
};

/* Lists the names that begin with `prefix`. It allocates, so call it in `scan`
 * and not in each read. The listing is empty after a failure, and must be freed
 * in either case. */
bool file_list(struct reader_ctx *ctx, const char *dir, const char *prefix,
               struct listing *listing);
void listing_free(struct listing *listing);

/* Is it empty or missing, as a mount point is when nothing is mounted? */
bool file_dir_is_empty(struct reader_ctx *ctx, const char *dir);

/* Lists the devices in a driver's directory. The driver must not add files of
 * its own to that directory. */
bool file_list_devices(struct reader_ctx *ctx, const char *driver,
                       struct listing *listing);

/* Sets `path` to the first entry of dir/name that begins with `prefix`. */
bool file_first(struct reader_ctx *ctx, char path[PATH_SIZE], const char *dir,
                const char *name, const char *prefix);

/* A metric that is one number in one file. A table of these ends with {0}. */
struct attribute {
  enum metric metric;
  const char *file;
  double per_unit; /* the file's number is divided by this */
  bool wakes;      /* a read wakes the GPU or restarts its idle timer */
};

/* Reads and emits each metric that is wanted and not known yet. So a second row
 * for the same metric is a fallback for the first. */
void emit_attributes(struct reader_ctx *ctx, const char *dir,
                     const struct attribute *rows);

/* Files that come and go by the thousand, such as those of processes, cannot
 * each have a status. These functions log nothing and set no cause. They return
 * 0 or an errno. The result is in untracked_content(), or in `names`. */
int untracked_read(struct reader_ctx *ctx, const char *path, size_t limit);
int untracked_read_link(struct reader_ctx *ctx, const char *path);
int untracked_list(struct reader_ctx *ctx, const char *path,
                   struct buffer *names);
int untracked_ask(struct reader_ctx *ctx, struct channel *channel,
                  const char *request);
struct buffer *untracked_content(struct reader_ctx *ctx);

/* A copy of an untracked path that lasts, for use as an origin. Returns NULL if
 * the reader keeps `limit` paths already. */
const char *untracked_keep_path(struct reader_ctx *ctx, const char *path,
                                size_t limit);

/* Makes a request of a channel, and returns 0 or an errno. The answer is in
 * untracked_content(). `origin` then counts as the file that was read last, so
 * the caller can record the outcome with file_reject(). */
int channel_ask(struct reader_ctx *ctx, struct channel *channel,
                const char *origin, const char *request);

#endif
