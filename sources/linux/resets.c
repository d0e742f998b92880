#include "sources/linux/resets.h"

#include "sources/linux/kernel_log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { DRIVERS_MAX = 31 };

/* Filled by constructors, before any thread starts. */
static const char *drivers[DRIVERS_MAX + 1];
static const char *lines_of[DRIVERS_MAX];

/* A GPU's history. */
struct gpu_resets {
  const struct gpu *gpu; /* NULL while it is not in the list */
  struct gpu_resets *next;
  bool had_driver, has_line;
  double count;
  double last_line; /* seconds since boot */
};

/* Whichever GPU is read first counts the new lines for all. */
struct all_resets {
  struct kernel_log log;
  struct gpu_resets *list;
  struct cause refusal; /* why the last scan could not open the log */
};

double reset_line_find(const char *driver, const char *text,
                       struct log_match *match) {
  for (size_t i = 0; drivers[i]; i++) {
    if (driver && strcmp(driver, drivers[i]) != 0)
      continue;
    for (const char *line = lines_of[i]; *line; line += strlen(line) + 1) {
      double seconds;

      if (take_number(&line, &seconds) &&
          log_pattern_matches(line + 1, text, match))
        return seconds;
    }
  }
  return NAN;
}

static bool tells_of_reset(const char *text) {
  struct log_match match;

  return !isnan(reset_line_find(NULL, text, &match));
}

/* Asks the bus, because `Device` may keep other GPUs out of our list. The names
 * of devices have a dot, and a driver's own files have none. */
static bool may_have_other_gpus(struct reader_ctx *ctx, const struct gpu *gpu) {
  struct buffer names = {0};
  char dir[PATH_SIZE];

  path_format(dir, "/sys/bus/%s/drivers/%s", gpu->driver->bus,
              gpu->driver->name);

  int error = untracked_list(ctx, dir, &names);
  bool found = error && error != ENOENT;

  for (size_t at = 0; at < names.size; at += strlen(names.data + at) + 1)
    found |= strchr(names.data + at, '.') &&
             strcmp(names.data + at, gpu->address) != 0;
  buffer_free(&names);
  return found;
}

/* A line may leave out a PCI address's function, if that is 0. */
static bool is_about(struct reader_ctx *ctx, const struct log_match *match,
                     const struct gpu *gpu) {
  if (gpu->driver->one_gpu)
    return true;
  if (!match->device)
    return !may_have_other_gpus(ctx, gpu);
  return strncmp(gpu->address, match->device, match->device_length) == 0 &&
         name_index(NAMES("", ".0"), gpu->address + match->device_length) >= 0;
}

static void count_record(struct reader_ctx *ctx, struct gpu_resets *resets,
                         const struct log_record *record) {
  struct log_match match = {0};
  double same_hang_seconds =
      reset_line_find(resets->gpu->driver->name, record->text, &match);

  if (isnan(same_hang_seconds) || !is_about(ctx, &match, resets->gpu))
    return;
  if (same_hang_seconds >= 0 &&
      (!resets->has_line ||
       fabs(record->seconds - resets->last_line) >= same_hang_seconds))
    resets->count++;
  resets->has_line = true;
  resets->last_line = record->seconds;
}

static bool count_new_records(struct reader_ctx *ctx) {
  struct all_resets *all = ctx->shared;
  char *lines = kernel_log_read(ctx, &all->log);
  struct log_record record;

  while (lines && kernel_log_next(&all->log, &lines, &record))
    for (struct gpu_resets *resets = all->list; resets; resets = resets->next)
      count_record(ctx, resets, &record);
  return file_fault(ctx) == FAULT_NONE;
}

/* A GPU that has had no driver yet sends nothing. But it joins the list, since
 * it may hang between getting a driver and the next search for GPUs. */
static bool scan(struct reader_ctx *ctx) {
  struct all_resets *all = ctx->shared;
  struct gpu_resets *resets = ctx->history;

  if (!resets->gpu) {
    resets->gpu = ctx->gpu;
    resets->next = all->list;
    all->list = resets;
  }
  resets->had_driver |= strstr(ctx->gpu->dir, "/drivers/") != NULL;
  all->log.keeps = tells_of_reset;
  count_new_records(ctx);
  all->refusal = take_cause(ctx);
  return resets->had_driver && all->refusal.fault != FAULT_ABSENT;
}

/* A security module may log each refusal, so only a scan tries again. */
static void read_resets(struct reader_ctx *ctx) {
  const struct all_resets *all = ctx->shared;
  const struct gpu_resets *resets = ctx->history;

  if (all->refusal.fault == FAULT_DENIED)
    emit(ctx, M_RESETS, with_cause(ctx, all->refusal, NAN));
  else
    emit(ctx, M_RESETS, count_new_records(ctx) ? resets->count : NAN);
}

static void leave_list(struct reader_ctx *ctx) {
  struct all_resets *all = ctx->shared;
  struct gpu_resets *resets = ctx->history;
  struct gpu_resets **link = &all->list;

  while (*link != resets)
    link = &(*link)->next;
  *link = resets->next;
  resets->gpu = NULL;
  if (!all->list)
    kernel_log_close(&all->log);
}

static const struct reader reader = {.name = "kernel_log",
                                     .priority = PRIORITY_KERNEL,
                                     .drivers = drivers,
                                     .metrics = METRICS(M_RESETS),
                                     .without_driver = true,
                                     .history_size = sizeof(struct gpu_resets),
                                     .shared_size = sizeof(struct all_resets),
                                     .scan = scan,
                                     .read = read_resets,
                                     .close = leave_list};

/* The reader is registered here, since a build may have no driver for it. */
void reset_lines_register(const char *driver, const char *lines) {
  size_t i = 0;

  while (drivers[i] && drivers[i] != driver)
    i++;
  if (i == DRIVERS_MAX)
    abort();
  drivers[i] = driver;
  lines_of[i] = lines;
  reader_register(&reader);
}
