#include "sources/linux/kernel_log.h"

#include "sources/util/errno_text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { KMSG_MAJOR = 1, KMSG_MINOR = 11 };

/* A read with less room than its record fails. */
enum { RECORD_SIZE = 8192 };

/* In a flood, the rest waits for the next interval. */
enum { READS_MAX = 20000 };

/* A priority is facility x 8 + level. Facility 0 is the kernel's, and the
 * kernel gives another to whatever a program writes. */
enum { KERNEL_PRIORITY_MAX = 7 };

bool kernel_log_parse(const char *line, struct log_record *record) {
  uint64_t priority;
  uint64_t microseconds;

  if (!take_u64(&line, &priority) || priority > KERNEL_PRIORITY_MAX ||
      !take_text(&line, ",") || !take_u64(&line, &record->sequence) ||
      !take_text(&line, ",") || !take_u64(&line, &microseconds) ||
      !(line = strchr(line, ';')))
    return false;
  record->seconds = (double)microseconds / 1e6;
  record->text = line + 1;
  return true;
}

/* Each read() gives one record. */
static int read_records(struct kernel_log *log, struct buffer *answer) {
  char line[RECORD_SIZE + 1];
  struct log_record record;

  for (unsigned i = 0; i < READS_MAX && answer->size < ANSWER_LIMIT; i++) {
    ssize_t size = read(log->fd, line, RECORD_SIZE);

    if (size < 0 && errno == EPIPE) {
      log->overflowed = true;
      continue;
    }
    if (size < 0)
      return errno == EAGAIN ? 0 : errno;
    line[size] = '\0';
    if (kernel_log_parse(line, &record) && log->keeps(record.text) &&
        !buffer_append(answer, line, (size_t)size))
      return ENOMEM;
  }
  return 0;
}

static int exchange(struct channel *channel, const char *root,
                    const char *request, struct buffer *answer) {
  struct kernel_log *log = (struct kernel_log *)channel;
  char path[ROOT_SIZE + sizeof KERNEL_LOG];
  struct stat status;
  struct host host;

  (void)request;
  if (!buffer_append(answer, "", 0))
    return ENOMEM;
  if (log->open)
    return read_records(log, answer);
  snprintf(path, sizeof path, "%s" KERNEL_LOG, root);
  if (stat(path, &status) != 0)
    return errno;
  if (*root && S_ISREG(status.st_mode))
    return host_init(&host, root)
        ->read(&host.machine, KERNEL_LOG, FILE_LIMIT, answer);

  /* Some containers have a link to the console or to /dev/null here. */
  if (!S_ISCHR(status.st_mode) ||
      status.st_rdev != makedev(KMSG_MAJOR, KMSG_MINOR))
    return ENOENT;
  log->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (log->fd < 0)
    return errno;
  log->open = true;
  lseek(log->fd, 0, SEEK_END);
  return 0;
}

static void record_outcome(struct reader_ctx *ctx, int error) {
  if (error == 0)
    file_reject(ctx, FAULT_NONE, NULL);
  else if (error == ENOENT || error == ENOTDIR)
    file_reject(ctx, FAULT_ABSENT, NULL);
  else if (error == EPERM || error == EACCES)
    file_reject(ctx, FAULT_DENIED,
                "run collectd as root, or give it CAP_SYSLOG");
  else
    file_reject(ctx, FAULT_IO, errno_text(error));
}

char *kernel_log_read(struct reader_ctx *ctx, struct kernel_log *log) {
  log->channel.exchange = exchange;
  path_format(log->channel.board_dir, "/dev");

  int error = channel_ask(ctx, &log->channel, KERNEL_LOG, "kmsg");
  char *lines = untracked_content(ctx)->data;
  struct log_record past;

  record_outcome(ctx, error);
  if (error)
    return NULL;
  if (log->overflowed)
    reader_log(ctx, LEVEL_WARNING,
               KERNEL_LOG ": the kernel's log overflowed, so a reset may have "
                          "been missed; log_buf_len= makes it larger");
  log->overflowed = false;
  while (!log->started && kernel_log_next(log, &lines, &past))
    continue;
  log->started = true;
  return lines;
}

/* A plain file gives the same records at each read. */
bool kernel_log_next(struct kernel_log *log, char **lines,
                     struct log_record *record) {
  for (const char *line; (line = next_line(lines));)
    if (kernel_log_parse(line, record) &&
        record->sequence >= log->next_sequence && log->keeps(record->text)) {
      log->next_sequence = record->sequence + 1;
      return true;
    }
  return false;
}

void kernel_log_close(struct kernel_log *log) {
  if (log->open)
    close(log->fd);
  log->open = false;
}
