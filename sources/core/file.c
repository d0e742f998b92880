#include "sources/core/file.h"

#include "sources/core/context_private.h"
#include "sources/util/errno_text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool file_dir_is_empty(struct reader_ctx *ctx, const char *dir) {
  struct buffer *names = untracked_content(ctx);
  int error = untracked_list(ctx, dir, names);

  return error == ENOENT || (error == 0 && names->size == 0);
}

static struct cause diagnose(struct reader_ctx *ctx,
                             const struct file_status *file, int error) {
  bool in_debugfs = starts_with(file->path, DEBUGFS "/");

  switch (error) {
  case ENOENT:
  case ENOTDIR:
    if (in_debugfs && file_dir_is_empty(ctx, DEBUGFS))
      return (struct cause){.fault = FAULT_UNMOUNTED};
    return (struct cause){.fault =
                              file->existed ? FAULT_VANISHED : FAULT_ABSENT};
  case EACCES:
    return (struct cause){.fault = FAULT_DENIED};
  case EPERM: /* in debugfs, lockdown; elsewhere, a GPU in sleep or reset */
    return (struct cause){.fault = in_debugfs ? FAULT_DENIED : FAULT_BUSY};
  case KERNEL_ENOTSUPP:
  case EOPNOTSUPP: /* a driver's file for something that this chip lacks */
    return (struct cause){.fault = file->existed ? FAULT_BUSY : FAULT_ABSENT,
                          .reason = errno_text(error)};
  case EAGAIN:
  case EBUSY:
  case EINVAL:
  case ENODATA:
    return (struct cause){.fault = FAULT_BUSY, .reason = errno_text(error)};
  case ENOMEM:
  case EMFILE:
  case ENFILE:
    return (struct cause){.fault = FAULT_SHORTAGE, .reason = errno_text(error)};
  case EFBIG:
    return (struct cause){.fault = FAULT_TOO_LARGE,
                          .reason = "the limit is 4 KiB for an attribute and 4 "
                                    "MiB for a table or a directory"};
  default:
    return (struct cause){.fault = FAULT_IO, .reason = errno_text(error)};
  }
}

double file_reject(struct reader_ctx *ctx, enum fault fault,
                   const char *reason) {
  struct context *c = context_of(ctx);
  struct cause cause = {fault, NULL, reason};

  c->file_fault = fault;
  if (c->file) {
    c->file->fault = fault;
    c->file->reason = reason;
    cause.origin = c->file->path;
    if (fault == FAULT_ABSENT && c->failed.origin == cause.origin)
      c->failed = cause; /* the reader knows better what the error means */
  }
  return with_cause(ctx, cause, NAN);
}

double file_not_found(struct reader_ctx *ctx, const char *dir,
                      const char *reason) {
  return with_cause(ctx, (struct cause){FAULT_ABSENT, dir, reason}, NAN);
}

bool file_accept(struct reader_ctx *ctx, const char *problem) {
  if (problem)
    file_reject(ctx, FAULT_MALFORMED, problem);
  return !problem;
}

enum fault file_fault(const struct reader_ctx *ctx) {
  return context_of(ctx)->file_fault;
}

int file_errno(const struct reader_ctx *ctx) {
  return context_of(ctx)->file_errno;
}

bool file_has_answered(const struct reader_ctx *ctx) {
  const struct file_status *file = context_of(ctx)->file;

  return file && file->answered;
}

void file_silence(struct reader_ctx *ctx) {
  struct file_status *file = context_of(ctx)->file;

  if (file)
    file->logged = file->fault;
}

/* Returns false if the file is known to be absent, which saves a system call.
 */
static bool begin_access(struct reader_ctx *ctx, const char *path) {
  struct context *c = context_of(ctx);
  struct file_status *file = *path ? file_table_find(&c->files, path) : NULL;

  c->file = file;
  c->file_errno = 0;
  if (!file) {
    if (*path)
      reader_log(ctx, LEVEL_WARNING,
                 "no memory for a file, or more than %d of them", FILES_MAX);
    file_reject(ctx, *path ? FAULT_IO : FAULT_ABSENT, NULL);
    return false;
  }
  if (file->tried && !file->existed) {
    file_reject(ctx, file->fault, file->reason);
    return false;
  }
  file->tried = true;
  return true;
}

static bool end_access(struct reader_ctx *ctx, int error) {
  struct file_status *file = context_of(ctx)->file;
  struct cause cause = {0};

  if (error)
    cause = diagnose(ctx, file, error);

  context_of(ctx)->file_errno = error;
  file->answered |= error == 0;
  if (cause.fault == FAULT_SHORTAGE)
    file->tried = false;
  else if (cause.fault == FAULT_NONE || fault_is_failure(cause.fault))
    file->existed = true;
  file_reject(ctx, cause.fault, cause.reason);
  return error == 0;
}

static char *read_file(struct reader_ctx *ctx, const char *dir,
                       const char *name, size_t limit) {
  char path[PATH_SIZE];

  path_join(path, dir, name);
  if (!begin_access(ctx, path) ||
      !end_access(ctx, untracked_read(ctx, path, limit)))
    return NULL;
  return untracked_content(ctx)->data;
}

char *file_bytes(struct reader_ctx *ctx, const char *dir, const char *name,
                 size_t *size) {
  char *bytes = read_file(ctx, dir, name, ATTRIBUTE_LIMIT);

  *size = bytes ? untracked_content(ctx)->size : 0;
  return bytes;
}

static char *read_text(struct reader_ctx *ctx, const char *dir,
                       const char *name, size_t limit) {
  char *text = read_file(ctx, dir, name, limit);

  if (!text)
    return NULL;

  size_t length = untracked_content(ctx)->size;

  /* sysfs gives every file a size of 4096, so tar pads its copies with NULs. */
  while (length > 0 && text[length - 1] == '\0')
    length--;
  if (length == 0)
    file_reject(ctx, FAULT_MALFORMED, "it is empty");
  else if (strlen(text) < length)
    file_reject(ctx, FAULT_MALFORMED, "it is not text");
  else if (text[length - 1] != '\n')
    file_reject(ctx, FAULT_MALFORMED, "it is cut short: no newline at its end");
  else
    return text;
  return NULL;
}

char *file_text(struct reader_ctx *ctx, const char *dir, const char *name) {
  return read_text(ctx, dir, name, FILE_LIMIT);
}

char *file_attribute(struct reader_ctx *ctx, const char *dir,
                     const char *name) {
  return read_text(ctx, dir, name, ATTRIBUTE_LIMIT);
}

char *file_line(struct reader_ctx *ctx, const char *dir, const char *name) {
  char *text = file_attribute(ctx, dir, name);

  if (!text)
    return NULL;

  size_t length = strcspn(text, "\n");

  while (length > 0 && strchr(" \t\r", text[length - 1]))
    length--;
  text[length] = '\0';
  return text;
}

double file_number(struct reader_ctx *ctx, const char *dir, const char *name) {
  const char *text = file_attribute(ctx, dir, name);

  if (!text)
    return NAN;

  double number = parse_number(text);

  return isnan(number) ? file_reject(ctx, FAULT_MALFORMED, "it is not a number")
                       : number;
}

struct numbers file_numbers(struct reader_ctx *ctx, const char *dir,
                            const char *name) {
  const char *line = file_line(ctx, dir, name);
  struct numbers numbers = {0};

  if (!line || !*line)
    return (struct numbers){NAN, NAN};
  for (uint64_t number; take_u64(&line, &number);) {
    numbers.sum += (double)number;
    if ((double)number > numbers.highest)
      numbers.highest = (double)number;
  }
  if (!at_end(line))
    numbers.sum = numbers.highest =
        file_reject(ctx, FAULT_MALFORMED, "it is not a list of numbers");
  return numbers;
}

int file_choice(struct reader_ctx *ctx, const char *dir, const char *name,
                const char *const *choices) {
  const char *line = file_line(ctx, dir, name);
  int choice = line ? name_index(choices, line) : -1;

  if (line && choice < 0)
    file_reject(ctx, FAULT_MALFORMED, "it holds no word that is known");
  return choice;
}

/* Returns 0 if the file's directory lists it, or else an errno. */
static int find_in_directory(struct reader_ctx *ctx, const char *path) {
  struct buffer *names = untracked_content(ctx);
  const char *name = strrchr(path, '/') + 1;
  char dir[PATH_SIZE];

  text_copy(dir, (size_t)(name - path), path);

  int error = untracked_list(ctx, dir, names);

  for (size_t at = 0; !error && at < names->size;
       at += strlen(names->data + at) + 1)
    if (strcmp(names->data + at, name) == 0)
      return 0;
  if (error && error != ENOENT)
    return error;
  return context_of(ctx)->machine->omits_unread_files ? 0 : ENOENT;
}

bool file_exists(struct reader_ctx *ctx, const char *dir, const char *name) {
  struct context *c = context_of(ctx);
  char path[PATH_SIZE];

  path_join(path, dir, name);

  struct file_status *file = *path ? file_table_find(&c->files, path) : NULL;

  if (file && (file->listed || file->existed))
    return true;
  if (!begin_access(ctx, path))
    return false;

  int error = find_in_directory(ctx, path);

  if (error) {
    end_access(ctx, error);
    c->file->existed = false; /* the error was the directory's */
    return false;
  }
  c->file->listed = true;
  c->file->tried = false;
  return true;
}

bool may_read(struct reader_ctx *ctx, const char *dir, const char *name) {
  if (touch_refusal(ctx) == FAULT_ASLEEP && !file_exists(ctx, dir, name))
    return false;
  return may_touch(ctx);
}

double waking_number(struct reader_ctx *ctx, const char *dir,
                     const char *name) {
  return may_read(ctx, dir, name) ? file_number(ctx, dir, name) : NAN;
}

char *file_link(struct reader_ctx *ctx, const char *dir, const char *name) {
  char path[PATH_SIZE];

  path_join(path, dir, name);
  if (!begin_access(ctx, path) ||
      !end_access(ctx, untracked_read_link(ctx, path)))
    return NULL;

  char *target = untracked_content(ctx)->data;
  char *slash = strrchr(target, '/');

  return slash ? slash + 1 : target;
}

static int natural_order(const void *a, const void *b) {
  return strverscmp(*(char *const *)a, *(char *const *)b);
}

static int index_names(struct listing *listing, const char *prefix) {
  size_t capacity = 0;

  for (size_t at = 0; at < listing->text.size;) {
    char *name = listing->text.data + at;

    at += strlen(name) + 1;
    if (!starts_with(name, prefix))
      continue;

    char **names =
        array_grow(listing->name, listing->count, &capacity, sizeof *names);

    if (!names) {
      listing->count = 0;
      return ENOMEM;
    }
    listing->name = names;
    names[listing->count++] = name;
  }
  if (listing->count)
    qsort(listing->name, listing->count, sizeof(char *), natural_order);
  return 0;
}

bool file_list(struct reader_ctx *ctx, const char *dir, const char *prefix,
               struct listing *listing) {
  *listing = (struct listing){0};
  if (!begin_access(ctx, dir))
    return false;

  int error = untracked_list(ctx, dir, &listing->text);

  return end_access(ctx, error ? error : index_names(listing, prefix));
}

bool file_list_devices(struct reader_ctx *ctx, const char *driver,
                       struct listing *listing) {
  const char *const *not_devices = NAMES("bind", "module", "uevent", "unbind");
  bool listed = file_list(ctx, driver, "", listing);
  size_t kept = 0;

  for (size_t i = 0; i < listing->count; i++)
    if (name_index(not_devices, listing->name[i]) < 0)
      listing->name[kept++] = listing->name[i];
  listing->count = kept;
  return listed;
}

void listing_free(struct listing *listing) {
  free(listing->name);
  buffer_free(&listing->text);
  *listing = (struct listing){0};
}

bool file_first(struct reader_ctx *ctx, char path[PATH_SIZE], const char *dir,
                const char *name, const char *prefix) {
  struct listing listing;

  path_join(path, dir, name);
  file_list(ctx, path, prefix, &listing);
  if (listing.count)
    path_join(path, path, listing.name[0]);
  else
    path[0] = '\0';
  listing_free(&listing);
  return path[0] != '\0';
}

void emit_attributes(struct reader_ctx *ctx, const char *dir,
                     const struct attribute *rows) {
  for (const struct attribute *row = rows; row->metric; row++) {
    if (!wanted(ctx, row->metric) || !isnan(emitted(ctx, row->metric)))
      continue;

    double number = row->wakes ? waking_number(ctx, dir, row->file)
                               : file_number(ctx, dir, row->file);

    emit(ctx, row->metric, number / row->per_unit);
  }
}
