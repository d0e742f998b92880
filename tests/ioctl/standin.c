/* Passes the opens and ioctls of a model's nodes to the model. None of them
 * reaches a real device. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include "tests/ioctl/standin.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DESCRIPTORS = 64 };

static const struct standin_node *node_of[DESCRIPTORS];
static char root[PATH_MAX / 2]; /* of the node that was opened last */

static int open_own_file(const char *name, int flags) {
  char path[PATH_MAX];

  snprintf(path, sizeof path, "%s/standin/%s", root, name);
  return open(path, flags | O_CLOEXEC, 0666);
}

const char *standin_text(const char *name) {
  static char text[4096];
  int fd = open_own_file(name, O_RDONLY);
  ssize_t length = fd < 0 ? 0 : read(fd, text, sizeof text - 1);

  if (fd >= 0)
    close(fd);
  text[length > 0 ? length : 0] = '\0';
  return text;
}

long long standin_number(const char *name, long long if_unset) {
  const char *text = standin_text(name);

  return *text ? strtoll(text, NULL, 0) : if_unset;
}

__attribute__((format(printf, 2, 0))) static void
log_line(const char *prefix, const char *format, va_list arguments) {
  char text[256];
  int fd = open_own_file("log", O_WRONLY | O_APPEND | O_CREAT);

  vsnprintf(text, sizeof text, format, arguments);
  dprintf(fd, "%s%s\n", prefix, text);
  syscall(SYS_close, fd); /* close() would log */
}

void standin_log(const char *format, ...) {
  va_list arguments;

  va_start(arguments, format);
  log_line("", format, arguments);
  va_end(arguments);
}

void standin_harm(const char *format, ...) {
  va_list arguments;

  va_start(arguments, format);
  log_line("HARM: ", format, arguments);
  va_end(arguments);
  _exit(1);
}

/* The bytes go through a pipe, so that the real kernel checks the address. */
static bool copy(uintptr_t to, uintptr_t from, size_t size) {
  int ends[2];

  if (pipe2(ends, O_NONBLOCK) != 0)
    abort();

  bool copied = syscall(SYS_write, ends[1], from, size) == (long)size &&
                syscall(SYS_read, ends[0], to, size) == (long)size;

  close(ends[0]);
  close(ends[1]);
  return copied;
}

bool copy_from_user(void *to, uint64_t from, size_t size) {
  return copy((uintptr_t)to, (uintptr_t)from, size);
}

bool copy_to_user(uint64_t to, const void *from, size_t size) {
  return copy((uintptr_t)to, (uintptr_t)from, size);
}

static int refuse(int error) {
  errno = error;
  return -1;
}

static const struct standin_node *node_at(const char *path) {
  size_t length = strlen(path);

  for (const struct standin_node *node = standin_nodes; node->path; node++)
    if (length >= strlen(node->path) &&
        strcmp(path + length - strlen(node->path), node->path) == 0)
      return node;
  return NULL;
}

static int open_node(const struct standin_node *node, const char *path,
                     int flags) {
  struct stat status;

  if (stat(path, &status) != 0)
    return -1;
  if (!S_ISREG(status.st_mode)) /* this machine has the real one */
    return refuse(ENODEV);
  snprintf(root, sizeof root, "%.*s", (int)(strlen(path) - strlen(node->path)),
           path);

  int error = (int)standin_number("open_error", 0);
  int fd = error ? refuse(error) : open(path, flags, 0);

  if (fd < 0)
    return fd;
  if (fd >= DESCRIPTORS)
    standin_harm("the bridge leaks descriptors");
  standin_log("open %s", node->path);
  error = node->open ? -node->open(fd) : 0;
  if (error) {
    close(fd);
    return refuse(error);
  }
  node_of[fd] = node;
  return fd;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

/* A bridge has 64-bit file offsets, so its open() is this one. */
int open64(const char *path, int flags, ...) {
  const struct standin_node *node = node_at(path);
  va_list arguments;

  va_start(arguments, flags);
  mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);

  return node ? open_node(node, path, flags)
              : open(path, flags | O_LARGEFILE, mode);
}

int close(int fd) {
  if (fd >= 0 && fd < DESCRIPTORS && node_of[fd]) {
    const char *path = node_of[fd]->path;

    node_of[fd] = NULL;
    standin_log("close %s", path);
  }
  return (int)syscall(SYS_close, fd);
}

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;

  va_start(arguments, request);
  uintptr_t argument = (uintptr_t)va_arg(arguments, void *);
  va_end(arguments);

  if (fd < 0 || fd >= DESCRIPTORS || !node_of[fd])
    return (int)syscall(SYS_ioctl, fd, request, argument);

  int error = (int)standin_number("ioctl_error", 0);

  if (!error)
    error = -node_of[fd]->ioctl(fd, (uint32_t)request, argument);
  return error ? refuse(error) : 0;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
