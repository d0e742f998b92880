#include "sources/util/path_walk.h"

#include "sources/util/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { LINKS_MAX = 40, PROC_FILE_SYSTEM = 0x9fa0 };

struct path_walker {
  bool (*accepts)(const struct stat *status);
  struct path_end *end;
  char rest[PATH_MAX]; /* what is still to be resolved */
  unsigned links;
  bool done;
};

/* Opens end->name without following it. Returns a descriptor, or -errno. */
static int open_name(struct path_walker *w) {
  struct path_end *end = w->end;
  int fd = openat(end->dir, end->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

  end->status.st_mode = 0;
  if (fd < 0)
    return -errno;
  if (fstat(fd, &end->status) == 0 && w->accepts(&end->status))
    return fd;
  close(fd);
  return -EPERM;
}

/* Moves the next name from `rest` to `end`. A leading slash is the name "/". */
static int take_name(struct path_walker *w) {
  struct path_end *end = w->end;
  bool is_root = w->rest[0] == '/';
  size_t length = is_root ? 1 : strcspn(w->rest, "/");
  size_t used = is_root ? 0 : strlen(end->path);
  const char *next = w->rest + length + strspn(w->rest + length, "/");

  if (length > NAME_MAX)
    return ENAMETOOLONG;
  text_copy(end->name, length + 1, w->rest);
  snprintf(end->path + used, sizeof end->path - used, "%s%s",
           used && end->path[used - 1] != '/' ? "/" : "", end->name);
  memmove(w->rest, next, strlen(next) + 1);
  return 0;
}

/* Puts the link's target before the rest of the path. */
static int follow_link(struct path_walker *w, int link) {
  char joined[PATH_MAX];
  ssize_t length = readlinkat(link, "", joined, sizeof joined - 1);
  char *slash = strrchr(w->end->path, '/');

  if (length < 0)
    return errno;
  if (++w->links > LINKS_MAX)
    return ELOOP;
  if ((size_t)length + 1 + strlen(w->rest) >= sizeof joined)
    return ENAMETOOLONG;
  joined[length] = '/';
  text_copy(joined + length + 1, sizeof joined - (size_t)length - 1, w->rest);
  text_copy(w->rest, sizeof w->rest, joined);
  *(slash ? slash + 1 : w->end->path) = '\0';
  return 0;
}

static bool is_in_proc(int fd) {
  struct statfs system;

  return fstatfs(fd, &system) == 0 && system.f_type == PROC_FILE_SYSTEM;
}

static int step(struct path_walker *w) {
  struct path_end *end = w->end;
  int error = take_name(w);
  int fd = error ? -error : open_name(w);

  w->done = !w->rest[0];
  if (fd < 0)
    return fd == -ENOENT && w->done ? 0 : -fd;
  if (S_ISLNK(end->status.st_mode) && !(w->done && is_in_proc(fd))) {
    error = follow_link(w, fd);
    w->done = false;
  } else if (!w->done) {
    int parent = end->dir;

    end->dir = fd;
    fd = parent;
  }
  close(fd);
  return error;
}

int path_walk(const char *path, bool (*accepts)(const struct stat *status),
              struct path_end *end) {
  struct path_walker walker = {accepts, end};
  int error = 0;

  end->path[0] = '\0';
  if (!text_copy(walker.rest, sizeof walker.rest, path))
    return ENAMETOOLONG;
  end->dir = open(*path == '/' ? "/" : ".", O_PATH | O_CLOEXEC);
  if (end->dir < 0)
    return errno;
  while (!error && !walker.done)
    error = step(&walker);
  if (error)
    close(end->dir);
  return error;
}
