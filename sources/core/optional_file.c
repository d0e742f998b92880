#include "sources/core/optional_file.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool holds(struct probe *p, const char *dir, const char *file) {
  struct listing names;

  /* Of the names that begin so, the bare one sorts first. */
  bool found = file_list(p, dir, file, &names) && names.count &&
               strcmp(names.name[0], file) == 0;

  listing_free(&names);
  return found;
}

bool place_try(struct probe *p, struct place *place, const char *file,
               const char *dir_format, ...) {
  struct place tried = {.file = file};
  va_list arguments;

  if (place->file && !place->hidden)
    return true;

  va_start(arguments, dir_format);
  int length = vsnprintf(tried.dir, PATH_SIZE, dir_format, arguments);
  va_end(arguments);

  if (length < 0 || length >= PATH_SIZE)
    return false;
  if (holds(p, tried.dir, file)) {
    *place = tried;
    return true;
  }
  tried.hidden = file_fault(p);
  if (!place->file && tried.hidden && tried.hidden != FAULT_ABSENT)
    *place = tried;
  return false;
}

bool place_is_there(struct probe *p, const struct place *place) {
  if (!place->file)
    probe_blame(p, (struct cause){.fault = FAULT_ABSENT});
  else if (place->hidden)
    probe_blame(p, (struct cause){place->hidden, place->dir, NULL});
  return place->file && !place->hidden;
}

double place_number(struct probe *p, const struct place *place, bool off) {
  if (!place_is_there(p, place))
    return NAN;
  return off ? 0 : file_number(p, place->dir, place->file);
}
