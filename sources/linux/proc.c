#include "sources/linux/proc.h"
#include "sources/util/errno_text.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

int proc_read(struct reader_ctx *ctx, const char *path) {
  return untracked_read(ctx, path, ATTRIBUTE_LIMIT);
}

bool proc_next_number(const struct buffer *names, size_t *offset,
                      unsigned *number) {
  while (*offset < names->size) {
    const char *name = names->data + *offset;
    uint64_t value;

    *offset += strlen(name) + 1;
    if (take_u64(&name, &value) && !*name && value <= INT_MAX) {
      *number = (unsigned)value;
      return true;
    }
  }
  return false;
}

bool proc_is_gone(struct reader_ctx *ctx, unsigned pid) {
  char path[PATH_SIZE];

  path_format(path, "/proc/%u", pid);

  struct buffer *names = untracked_content(ctx);
  int error = untracked_list(ctx, path, names);

  return error == ENOENT || error == ESRCH || (!error && names->size == 0);
}

/* Faults in any further paths are all logged as one fault in /proc. */
enum { PATHS_KEPT = 64 };

struct cause proc_fault(struct reader_ctx *ctx, enum fault fault,
                        const char *path, const char *reason) {
  const char *kept = untracked_keep_path(ctx, path, PATHS_KEPT);

  return (struct cause){fault, kept ? kept : "/proc", reason};
}

struct cause proc_error(struct reader_ctx *ctx, int error, const char *path) {
  switch (error) {
  case 0:
    return (struct cause){0};
  case EACCES:
  case EPERM:
    return proc_fault(ctx, FAULT_DENIED, path,
                      "a sum needs every client: run as root, with "
                      "CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH, "
                      "and mount debugfs");
  case EFBIG:
    return proc_fault(ctx, FAULT_TOO_LARGE, path,
                      "the limit is 4 KiB for a file and 4 MiB for a list");
  default:
    return proc_fault(ctx, FAULT_IO, path, errno_text(error));
  }
}

/* The kernel's /proc always lists `self`. Without it, this is a copy of some
 * machine's processes, from which nothing is hidden. */
static bool is_copy(struct reader_ctx *ctx) {
  struct buffer *names = untracked_content(ctx);
  size_t offset = 0;
  unsigned pid;

  if (untracked_list(ctx, "/proc", names))
    return false;
  for (size_t at = 0; at < names->size; at += strlen(names->data + at) + 1)
    if (strcmp(names->data + at, "self") == 0)
      return false;
  return proc_next_number(names, &offset, &pid);
}

/* PID 2 is the kernel's kthreadd, except in a container's PID namespace. The
 * mount option hidepid hides it along with every other user's processes. */
struct cause proc_check_view(struct reader_ctx *ctx) {
  static const char path[] = "/proc/2/stat";
  int error = proc_read(ctx, path);

  if (error == ENOENT && is_copy(ctx))
    return (struct cause){0};
  if (error != ENOENT &&
      (error || starts_with(untracked_content(ctx)->data, KTHREADD)))
    return proc_error(ctx, error, path);
  return (struct cause){
      FAULT_UNAVAILABLE, path,
      "/proc shows only some of the machine's processes; run as "
      "root, and give a container the host's /proc"};
}

struct cause proc_check_rights(struct reader_ctx *ctx) {
  static const char path[] = "/proc/2/fd";
  int error = untracked_list(ctx, path, untracked_content(ctx));

  return proc_error(ctx, error == ENOENT ? 0 : error, path);
}

void proc_report(struct reader_ctx *ctx, struct cause cause) {
  with_cause(ctx, cause, NAN);
  if (cause.fault && cause.reason)
    reader_log(ctx, fault_is_failure(cause.fault) ? LEVEL_WARNING : LEVEL_INFO,
               "%s: %s: %s", cause.origin, fault_text(cause.fault),
               cause.reason);
}
