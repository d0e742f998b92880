#include "sources/linux/proc.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

int proc_read(struct probe *p, const char *path) {
  p->content.size = 0;
  return p->machine->read(p->machine, path, ATTRIBUTE_LIMIT, &p->content);
}

int proc_read_link(struct probe *p, const char *path) {
  p->content.size = 0;
  return p->machine->read_link(p->machine, path, &p->content);
}

int proc_list(struct probe *p, const char *path, struct buffer *names) {
  names->size = 0;
  return p->machine->list(p->machine, path, names);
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

bool proc_is_gone(struct probe *p, unsigned pid) {
  char path[PATH_SIZE];

  path_format(path, "/proc/%u", pid);

  int error = proc_list(p, path, &p->content);

  return error == ENOENT || error == ESRCH || (!error && p->content.size == 0);
}

/* Past this many paths, faults share one origin and so one line of the log. */
enum { PATHS_KEPT = 64 };

struct cause proc_fault(struct probe *p, enum fault fault, const char *path,
                        const char *reason) {
  const struct ledger_entry *entry =
      p->ledger.count < PATHS_KEPT ? ledger_entry(&p->ledger, path) : NULL;

  return (struct cause){fault, entry ? entry->path : "/proc", reason};
}

struct cause proc_error(struct probe *p, int error, const char *path) {
  switch (error) {
  case 0:
    return (struct cause){0};
  case EACCES:
  case EPERM:
    return proc_fault(p, FAULT_DENIED, path,
                      "a sum needs every client: run as root, with "
                      "CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH, "
                      "and mount debugfs");
  case EFBIG:
    return proc_fault(p, FAULT_TOO_LARGE, path,
                      "the limit is 4 KiB for a file and 4 MiB for a list");
  default:
    return proc_fault(p, FAULT_IO, path, strerror(error));
  }
}

/* The kernel's /proc always lists `self`. Without it, this is a copy of some
 * machine's processes, from which nothing is hidden. */
static bool is_copy(struct probe *p) {
  const struct buffer *names = &p->content;
  size_t offset = 0;
  unsigned pid;

  if (proc_list(p, "/proc", &p->content))
    return false;
  for (size_t at = 0; at < names->size; at += strlen(names->data + at) + 1)
    if (strcmp(names->data + at, "self") == 0)
      return false;
  return proc_next_number(names, &offset, &pid);
}

/* PID 2 is the kernel's kthreadd, except in a container's PID namespace. The
 * mount option hidepid hides it along with every other user's processes. */
struct cause proc_check_view(struct probe *p) {
  static const char path[] = "/proc/2/stat";
  int error = proc_read(p, path);

  if (error == ENOENT && is_copy(p))
    return (struct cause){0};
  if (error != ENOENT && (error || starts_with(p->content.data, KTHREADD)))
    return proc_error(p, error, path);
  return (struct cause){
      FAULT_WITHHELD, path,
      "/proc shows only some of the machine's processes; run as "
      "root, and give a container the host's /proc"};
}

void proc_blame(struct probe *p, struct cause cause) {
  probe_blame(p, cause);
  if (cause.fault && cause.reason)
    note(p, fault_is_failure(cause.fault) ? NOTE_WARNING : NOTE_INFO,
         "%s: %s: %s", cause.origin, fault_text(cause.fault), cause.reason);
}
