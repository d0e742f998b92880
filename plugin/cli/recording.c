#include "plugin/cli/recording.h"

#include "plugin/board/board.h"
#include "sources/util/parse.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct path_use {
  const char *path;
  const struct path_use *device; /* the one that it helped to identify */
  bool needed;
};

struct recorded_statement {
  const struct path_use *use; /* or NULL */
  char *text;
};

static int compare_paths(const void *a, const void *b) {
  return strcmp(((const struct path_use *)a)->path,
                ((const struct path_use *)b)->path);
}

static struct path_use *find_use(struct recording *r, const char *path) {
  struct path_use **found =
      tfind(&(struct path_use){path}, &r->paths, compare_paths);

  if (found)
    return *found;

  size_t size = strlen(path) + 1;
  struct path_use *use = malloc(sizeof *use + size);

  if (use) {
    *use = (struct path_use){memcpy(use + 1, path, size)};
    if (tsearch(use, &r->paths, compare_paths))
      return use;
  }
  free(use);
  r->short_of_memory = true;
  return NULL;
}

void recording_note(struct recording *r, const char *path, const char *device) {
  struct path_use *use = find_use(r, path);
  const struct path_use *owner = device ? find_use(r, device) : NULL;

  if (!use)
    return;
  use->needed |= !owner || (use->device && use->device != owner);
  use->device = owner;
}

void recording_add(struct recording *r, const char *path, char *text) {
  struct recorded_statement *all =
      array_grow(r->statement, r->count, &r->capacity, sizeof *all);

  if (!all) {
    r->short_of_memory = true;
    free(text);
    return;
  }
  r->statement = all;
  all[r->count++] =
      (struct recorded_statement){path ? find_use(r, path) : NULL, text};
}

static bool is_needed(const struct path_use *use) {
  return !use || use->needed || !use->device || use->device->needed;
}

bool recording_write(struct recording *r, FILE *out) {
  struct board *trial = board_create_empty();
  char error_text[ERROR_TEXT_SIZE];
  bool complete = trial && !r->short_of_memory;

  for (size_t i = 0; trial && i < r->count; i++) {
    const struct recorded_statement *s = &r->statement[i];

    if (!is_needed(s->use))
      continue;

    /* A `remove` fails if all that it would remove was left out. */
    if (board_change(trial, s->text, error_text))
      fputs(s->text, out);
    else
      complete &= starts_with(s->text, "remove ");
  }
  if (trial)
    board_free(trial);
  return complete;
}
