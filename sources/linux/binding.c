/* Each bind makes a new link in the driver's directory. */
#include "sources/linux/binding.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

struct link_channel {
  struct channel channel;
  const char *path;
};

/* In sysfs, whose links have a size of 0, a new link has a new inode number,
 * and its times change whenever the kernel drops it from its cache. In a copy
 * of sysfs it is the other way round: inode numbers are used again. */
static unsigned long long identity_of(const struct stat *link) {
  if (link->st_size == 0)
    return link->st_ino;
  return (unsigned long long)link->st_ctim.tv_sec * 1000000000 +
         (unsigned long long)link->st_ctim.tv_nsec;
}

static int exchange(struct channel *channel, const char *root,
                    const char *address, struct buffer *answer) {
  char path[ROOT_SIZE + PATH_SIZE];
  char line[sizeof "18446744073709551615\n"];
  struct stat link;

  (void)address;
  text_copy(stpcpy(path, root), PATH_SIZE,
            ((struct link_channel *)channel)->path);
  if (lstat(path, &link) != 0)
    return errno;
  if (!S_ISLNK(link.st_mode))
    return ENOENT;

  int length = snprintf(line, sizeof line, "%llu\n", identity_of(&link));

  return buffer_append(answer, line, (size_t)length) ? 0 : ENOMEM;
}

uint64_t binding_number(struct reader_ctx *ctx) {
  struct link_channel link = {{"/bindings", exchange}, ctx->gpu->dir};
  uint64_t number = 0;

  if (untracked_ask(ctx, &link.channel, ctx->gpu->address) == 0) {
    const char *text = untracked_content(ctx)->data;

    take_u64(&text, &number);
  }
  return number;
}
