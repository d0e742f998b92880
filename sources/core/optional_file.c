#include "sources/core/optional_file.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool dir_has(struct reader_ctx *ctx, const char *dir, const char *file) {
  struct listing names;

  /* The listing holds all names with this prefix, and the exact one is first.
   */
  bool found = file_list(ctx, dir, file, &names) && names.count &&
               strcmp(names.name[0], file) == 0;

  listing_free(&names);
  return found;
}

bool optional_file_find(struct reader_ctx *ctx, struct optional_file *optional,
                        const char *file, const char *dir_format, ...) {
  struct optional_file tried = {.file = file};
  va_list arguments;

  if (optional->file && !optional->hidden)
    return true;

  va_start(arguments, dir_format);
  int length = vsnprintf(tried.dir, PATH_SIZE, dir_format, arguments);
  va_end(arguments);

  if (length < 0 || length >= PATH_SIZE)
    return false;
  if (dir_has(ctx, tried.dir, file)) {
    *optional = tried;
    return true;
  }
  tried.hidden = file_fault(ctx);
  if (!optional->file && tried.hidden && tried.hidden != FAULT_ABSENT)
    *optional = tried;
  return false;
}

bool optional_file_exists(struct reader_ctx *ctx,
                          const struct optional_file *optional) {
  if (!optional->file)
    with_cause(ctx, (struct cause){.fault = FAULT_ABSENT}, NAN);
  else if (optional->hidden)
    with_cause(ctx, (struct cause){optional->hidden, optional->dir}, NAN);
  return optional->file && !optional->hidden;
}

double optional_file_number(struct reader_ctx *ctx,
                            const struct optional_file *optional, bool off) {
  if (!optional_file_exists(ctx, optional))
    return NAN;
  return off ? 0 : file_number(ctx, optional->dir, optional->file);
}
