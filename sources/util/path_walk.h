/* Resolves a path one name at a time, so that the caller can refuse a directory
 * or a symbolic link that somebody else controls. */
#ifndef GPU_UTIL_PATH_WALK_H
#define GPU_UTIL_PATH_WALK_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

/* Where the walk ended. */
struct path_end {
  int dir;                 /* an O_PATH descriptor; the caller closes it */
  char name[NAME_MAX + 1]; /* in `dir` */
  struct stat status;      /* of `name`; st_mode is 0 if it does not exist */
  char path[PATH_MAX];     /* of `name`, for messages */
};

/* Calls `accepts` for each directory, link and file on the way. Returns EPERM
 * if it refuses one, and `end->path` then names that one. The last name need
 * not exist. It is a link only in /proc, where links such as /proc/self/fd/1
 * lead to something that may have no path. On any error, no descriptor is left
 * open. */
int path_walk(const char *path, bool (*accepts)(const struct stat *status),
              struct path_end *end);

#endif
