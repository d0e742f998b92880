#include "sources/linux/open_device.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum { NUMBERS_SIZE = 24 };

struct descriptor_channel {
  struct channel channel;
  unsigned pid;
};

static int exchange(struct channel *channel, const char *root, const char *fd,
                    struct buffer *answer) {
  char path[ROOT_SIZE + PATH_SIZE];
  char numbers[NUMBERS_SIZE];
  struct stat status;

  snprintf(path, sizeof path, "%s/proc/%u/fd/%s", root,
           ((struct descriptor_channel *)channel)->pid, fd);
  if (stat(path, &status) != 0)
    return errno;
  if (!S_ISCHR(status.st_mode))
    return ENOENT;

  int length = snprintf(numbers, sizeof numbers, "%u:%u\n",
                        major(status.st_rdev), minor(status.st_rdev));

  return buffer_append(answer, numbers, (size_t)length) ? 0 : ENOMEM;
}

bool open_device_minor(struct reader_ctx *ctx, unsigned pid, unsigned fd,
                       unsigned *minor_number) {
  struct descriptor_channel device = {.channel.exchange = exchange, .pid = pid};
  char request[NUMBERS_SIZE];
  uint64_t number;

  path_format(device.channel.board_dir, "/devices/%u", pid);
  snprintf(request, sizeof request, "%u", fd);
  if (untracked_ask(ctx, &device.channel, request) != 0)
    return false;

  const char *text = untracked_content(ctx)->data;

  if (!take_u64(&text, &number) || !take_text(&text, ":") ||
      !take_u64(&text, &number) || *text != '\n' || number > UINT_MAX)
    return false;
  *minor_number = (unsigned)number;
  return true;
}
