#include "sources/core/file.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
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

bool file_dir_is_empty(struct probe *p, const char *dir) {
  p->content.size = 0;

  int error = p->machine->list(p->machine, dir, &p->content);

  return error == ENOENT || (error == 0 && p->content.size == 0);
}

static struct cause diagnose(struct probe *p, const struct ledger_entry *entry,
                             int error) {
  bool in_debugfs = starts_with(entry->path, DEBUGFS "/");

  switch (error) {
  case ENOENT:
  case ENOTDIR:
    if (in_debugfs && file_dir_is_empty(p, DEBUGFS))
      return (struct cause){.fault = FAULT_UNMOUNTED};
    return (struct cause){.fault =
                              entry->existed ? FAULT_VANISHED : FAULT_ABSENT};
  case EACCES:
    return (struct cause){.fault = FAULT_DENIED};
  case EPERM: /* lockdown in debugfs; from amdgpu, sleep or a reset */
    return (struct cause){.fault = in_debugfs ? FAULT_DENIED : FAULT_BUSY};
  case EOPNOTSUPP: /* a driver's file for something that this chip lacks */
    return (struct cause){.fault = entry->existed ? FAULT_BUSY : FAULT_ABSENT,
                          .reason = strerror(error)};
  case EAGAIN:
  case EBUSY:
  case EINVAL:
  case ENODATA:
    return (struct cause){.fault = FAULT_BUSY, .reason = strerror(error)};
  case EFBIG:
    return (struct cause){.fault = FAULT_TOO_LARGE,
                          .reason = "the limit is 4 KiB for an attribute and 4 "
                                    "MiB for a table or a directory"};
  default:
    return (struct cause){.fault = FAULT_IO, .reason = strerror(error)};
  }
}

double file_reject(struct probe *p, enum fault fault, const char *reason) {
  struct cause cause = {fault, NULL, reason};

  p->fault = fault;
  if (p->entry) {
    p->entry->fault = fault;
    p->entry->reason = reason;
    cause.origin = p->entry->path;
  }
  probe_blame(p, cause);
  return NAN;
}

bool file_accept(struct probe *p, const char *problem) {
  if (problem)
    file_reject(p, FAULT_MALFORMED, problem);
  return !problem;
}

enum fault file_fault(const struct probe *p) { return p->fault; }

void file_excuse(struct probe *p) {
  if (p->entry)
    p->entry->told = p->entry->fault;
}

/* Finds the path's entry, and tells whether it is worth a system call. */
static bool approach(struct probe *p, const char *path) {
  struct ledger_entry *entry = *path ? ledger_entry(&p->ledger, path) : NULL;

  p->entry = entry;
  p->content.size = 0;
  if (!entry) {
    if (*path)
      note(p, NOTE_WARNING, "no memory for a file, or more than %d of them",
           LEDGER_MAX);
    file_reject(p, *path ? FAULT_IO : FAULT_ABSENT, NULL);
    return false;
  }
  if (entry->tried && !entry->existed) {
    file_reject(p, entry->fault, entry->reason);
    return false;
  }
  entry->tried = true;
  return true;
}

static bool conclude(struct probe *p, int error) {
  struct cause cause = {0};

  if (error)
    cause = diagnose(p, p->entry, error);

  /* Our own want of memory or descriptors does not show that a file exists. */
  if (error == ENOMEM || error == EMFILE || error == ENFILE)
    p->entry->tried = false;
  else if (cause.fault == FAULT_NONE || fault_is_failure(cause.fault))
    p->entry->existed = true;
  file_reject(p, cause.fault, cause.reason);
  return error == 0;
}

static char *read_file(struct probe *p, const char *dir, const char *name,
                       size_t limit) {
  char path[PATH_SIZE];

  path_join(path, dir, name);
  if (!approach(p, path) ||
      !conclude(p, p->machine->read(p->machine, path, limit, &p->content)))
    return NULL;
  return p->content.data;
}

char *file_bytes(struct probe *p, const char *dir, const char *name,
                 size_t *size) {
  char *bytes = read_file(p, dir, name, ATTRIBUTE_LIMIT);

  *size = bytes ? p->content.size : 0;
  return bytes;
}

static char *read_text(struct probe *p, const char *dir, const char *name,
                       size_t limit) {
  char *text = read_file(p, dir, name, limit);

  if (!text)
    return NULL;

  size_t length = p->content.size;

  /* Copies of sysfs, which gives every file a size of 4096, are padded. */
  while (length > 0 && text[length - 1] == '\0')
    length--;
  if (length == 0)
    file_reject(p, FAULT_MALFORMED, "it is empty");
  else if (strlen(text) < length)
    file_reject(p, FAULT_MALFORMED, "it is not text");
  else if (text[length - 1] != '\n')
    file_reject(p, FAULT_MALFORMED, "it is cut short: no newline at its end");
  else
    return text;
  return NULL;
}

char *file_text(struct probe *p, const char *dir, const char *name) {
  return read_text(p, dir, name, FILE_LIMIT);
}

char *file_attribute(struct probe *p, const char *dir, const char *name) {
  return read_text(p, dir, name, ATTRIBUTE_LIMIT);
}

char *file_line(struct probe *p, const char *dir, const char *name) {
  char *text = file_attribute(p, dir, name);

  if (!text)
    return NULL;

  size_t length = strcspn(text, "\n");

  while (length > 0 && strchr(" \t\r", text[length - 1]))
    length--;
  text[length] = '\0';
  return text;
}

double file_number(struct probe *p, const char *dir, const char *name) {
  const char *text = file_attribute(p, dir, name);

  if (!text)
    return NAN;

  double number = parse_number(text);

  return isnan(number) ? file_reject(p, FAULT_MALFORMED, "it is not a number")
                       : number;
}

struct numbers file_numbers(struct probe *p, const char *dir,
                            const char *name) {
  const char *line = file_line(p, dir, name);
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
        file_reject(p, FAULT_MALFORMED, "it is not a list of numbers");
  return numbers;
}

int file_choice(struct probe *p, const char *dir, const char *name,
                const char *const *choices) {
  const char *line = file_line(p, dir, name);
  int choice = line ? name_index(choices, line) : -1;

  if (line && choice < 0)
    file_reject(p, FAULT_MALFORMED, "it holds no word that is known");
  return choice;
}

double waking_number(struct probe *p, const char *dir, const char *name) {
  return may_touch(p) ? file_number(p, dir, name) : NAN;
}

char *file_link(struct probe *p, const char *dir, const char *name) {
  char path[PATH_SIZE];

  path_join(path, dir, name);
  if (!approach(p, path) ||
      !conclude(p, p->machine->read_link(p->machine, path, &p->content)))
    return NULL;

  char *slash = strrchr(p->content.data, '/');

  return slash ? slash + 1 : p->content.data;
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

bool file_list(struct probe *p, const char *dir, const char *prefix,
               struct listing *listing) {
  *listing = (struct listing){0};
  if (!approach(p, dir))
    return false;

  int error = p->machine->list(p->machine, dir, &listing->text);

  return conclude(p, error ? error : index_names(listing, prefix));
}

bool file_list_devices(struct probe *p, const char *driver,
                       struct listing *listing) {
  const char *const *not_devices = NAMES("bind", "module", "uevent", "unbind");
  bool listed = file_list(p, driver, "", listing);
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

bool file_first(struct probe *p, char path[PATH_SIZE], const char *dir,
                const char *name, const char *prefix) {
  struct listing listing;

  path_join(path, dir, name);
  file_list(p, path, prefix, &listing);
  if (listing.count)
    path_join(path, path, listing.name[0]);
  else
    path[0] = '\0';
  listing_free(&listing);
  return path[0] != '\0';
}

void emit_rows(struct probe *p, const char *dir, const struct row *rows) {
  for (const struct row *row = rows; row->metric; row++) {
    if (!wanted(p, row->metric) ||
        !isnan(values_number(p->values, row->metric)))
      continue;

    double number = row->wakes ? waking_number(p, dir, row->file)
                               : file_number(p, dir, row->file);

    emit(p, row->metric, number / row->per_unit);
  }
}
