#include "sources/core/file_status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct file_status *add_file(struct file_table *table, const char *path,
                                    size_t size) {
  if (table->count == FILES_MAX)
    return NULL;

  struct file_status **files =
      array_grow(table->file, table->count, &table->capacity, sizeof(void *));

  if (!files)
    return NULL;
  table->file = files;

  struct file_status *file = calloc(1, sizeof *file + size);

  if (!file)
    return NULL;
  file->size = size;
  memcpy(file->path, path, size);
  files[table->count++] = file;
  return file;
}

struct file_status *file_table_find(struct file_table *table,
                                    const char *path) {
  size_t size = strlen(path) + 1;

  for (size_t tried = 0; tried < table->count; tried++) {
    if (table->next >= table->count)
      table->next = 0;

    struct file_status *file = table->file[table->next++];

    if (file->size == size && memcmp(file->path, path, size) == 0)
      return file;
  }
  return add_file(table, path, size);
}

static void log_change(struct file_table *table, struct file_status *file,
                       struct log *log, double now) {
  char text[MESSAGE_SIZE];

  table->vanished |= file->fault == FAULT_VANISHED;
  if (file->fault == FAULT_DENIED || file->fault == FAULT_UNMOUNTED) {
    table->denied = (struct cause){file->fault, file->path, NULL};
    return;
  }

  bool failing = fault_is_failure(file->fault);
  enum level level =
      failing && file->fault != FAULT_BUSY ? LEVEL_WARNING : LEVEL_INFO;

  file->warned |= level == LEVEL_WARNING;
  if (failing)
    snprintf(text, sizeof text, "%s: %s%s%s", file->path,
             fault_text(file->fault), file->reason ? ": " : "",
             file->reason ? file->reason : "");
  else if (file->fault == FAULT_NONE && file->warned)
    snprintf(text, sizeof text, "%s: answers again", file->path);
  else
    return;
  if (file->warned)
    log_append(log, level | LEVEL_IS_STATE, text);
  else
    log_add(log, now, level, text);
}

bool file_table_log_changes(struct file_table *table, struct log *log,
                            double now) {
  bool failing = false;

  for (size_t i = 0; i < table->count; i++) {
    struct file_status *file = table->file[i];

    if (file->fault == file->logged)
      continue;
    log_change(table, file, log, now);
    file->logged = file->fault;
    failing |= fault_is_failure(file->fault);
  }
  return failing;
}

/* Reading a file while the kernel removes it gives ENODEV or EIO. */
static bool is_loss(const struct file_status *file) {
  return file->fault != file->logged &&
         (file->fault == FAULT_VANISHED || file->fault == FAULT_IO);
}

bool file_table_has_losses(const struct file_table *table) {
  for (size_t i = 0; i < table->count; i++)
    if (is_loss(table->file[i]))
      return true;
  return false;
}

void file_table_forget_losses(struct file_table *table) {
  for (size_t i = 0; i < table->count; i++)
    if (is_loss(table->file[i]))
      table->file[i]->fault = table->file[i]->logged;
  table->vanished = true;
}

void file_table_retry_absent(struct file_table *table) {
  for (size_t i = 0; i < table->count; i++)
    table->file[i]->tried = false;
}

void file_table_free(struct file_table *table) {
  for (size_t i = 0; i < table->count; i++)
    free(table->file[i]);
  free(table->file);
  *table = (struct file_table){0};
}
