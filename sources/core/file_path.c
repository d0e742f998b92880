/* Builds the paths that file.h takes. */
#include "sources/core/file.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool path_join(char path[PATH_SIZE], const char *dir, const char *name) {
  size_t dir_length = strlen(dir);
  size_t name_size = strlen(name) + 1;

  if (dir_length == 0 || dir_length + 1 + name_size > PATH_SIZE) {
    path[0] = '\0';
    return false;
  }
  memmove(path, dir, dir_length);
  path[dir_length] = '/';
  memcpy(path + dir_length + 1, name, name_size);
  return true;
}

bool path_format(char path[PATH_SIZE], const char *format, ...) {
  va_list arguments;

  va_start(arguments, format);
  int length = vsnprintf(path, PATH_SIZE, format, arguments);
  va_end(arguments);

  if (length < 0 || length >= PATH_SIZE)
    path[0] = '\0';
  return path[0] != '\0';
}
