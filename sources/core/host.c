/* The real machine. This is the only code that opens a GPU's files. It keeps
 * no descriptor, because an open one would pin the driver's module, and never
 * writes. */
#include "sources/core/machine.h"

#include "sources/util/parse.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct full_path {
  char text[ROOT_SIZE + PATH_SIZE];
};

static const char *under_root(const struct machine *m, const char *path,
                              struct full_path *full) {
  const struct host *host = (const struct host *)m;

  if (host->root_length == 0)
    return path;
  memcpy(full->text, host->root, host->root_length);
  text_copy(full->text + host->root_length, PATH_SIZE, path);
  return full->text;
}

static int read_all(int fd, size_t limit, struct buffer *content) {
  ssize_t got;

  do {
    if (!buffer_reserve(content, ATTRIBUTE_LIMIT + 1))
      return ENOMEM;
    got = read(fd, content->data + content->size, ATTRIBUTE_LIMIT + 1);
    if (got < 0)
      return errno;
    content->size += (size_t)got;
    content->data[content->size] = '\0';
    if (content->size > limit)
      return EFBIG;
  } while (got > 0 && limit > ATTRIBUTE_LIMIT);
  return 0;
}

static int host_read(struct machine *m, const char *path, size_t limit,
                     struct buffer *content) {
  struct full_path full;
  int fd = open(under_root(m, path, &full), O_RDONLY | O_CLOEXEC | O_NOCTTY);

  if (fd < 0)
    return errno;

  int error = read_all(fd, limit, content);

  close(fd);
  return error;
}

static int list_all(DIR *dir, struct buffer *names) {
  for (;;) {
    errno = 0;

    const struct dirent *entry = readdir(dir);

    if (!entry)
      return errno;
    if (entry->d_name[0] == '.')
      continue;
    if (!buffer_append(names, entry->d_name, strlen(entry->d_name) + 1))
      return ENOMEM;
    if (names->size > FILE_LIMIT)
      return EFBIG;
  }
}

static int host_list(struct machine *m, const char *path,
                     struct buffer *names) {
  struct full_path full;
  DIR *dir = opendir(under_root(m, path, &full));

  if (!dir)
    return errno;

  int error = list_all(dir, names);

  closedir(dir);
  return error;
}

static int host_read_link(struct machine *m, const char *path,
                          struct buffer *target) {
  struct full_path full;

  if (!buffer_reserve(target, ATTRIBUTE_LIMIT))
    return ENOMEM;

  ssize_t length =
      readlink(under_root(m, path, &full), target->data, ATTRIBUTE_LIMIT);

  if (length < 0)
    return errno;
  target->size = (size_t)length;
  target->data[length] = '\0';
  return 0;
}

static int host_ask(struct machine *m, struct channel *channel,
                    const char *request, struct buffer *answer) {
  return channel->exchange(channel, ((struct host *)m)->root, request, answer);
}

static double host_now(struct machine *m) {
  (void)m;
  return monotonic_seconds();
}

struct machine *host_init(struct host *host, const char *root) {
  host->machine = (struct machine){host_read, host_list, host_read_link,
                                   host_ask, host_now};
  text_copy(host->root, sizeof host->root, root);
  host->root_length = strlen(host->root);
  return &host->machine;
}
