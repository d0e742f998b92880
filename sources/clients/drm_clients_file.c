#include "sources/clients/drm_clients_file.h"

#include <limits.h>
#include <string.h>

enum { NAME_COLUMN = 20 };

/* A name may hold spaces, digits and newlines, so it is cut out by its column.
 */
bool drm_clients_file_take_row(const char **cursor, struct client_row *row) {
  uint64_t pid;

  if (strnlen(*cursor, NAME_COLUMN) < NAME_COLUMN)
    return false;

  const char *c = *cursor + NAME_COLUMN;
  const char *end = strchr(c, '\n');

  if (!end || !take_u64(&c, &pid) || pid > INT_MAX)
    return false;
  *row = client_row_make(pid, *cursor, NAME_COLUMN, 0);
  *cursor = end + 1;
  return true;
}

/* No value depends on this file alone, so it is untracked: a failure to read it
 * is not logged. */
int drm_clients_file_read(struct reader_ctx *ctx, unsigned minor,
                          uint64_t *hash, struct walk *walk) {
  char path[PATH_SIZE];
  int count = 0;

  path_format(path, DEBUGFS "/dri/%u/clients", minor);
  if (untracked_read(ctx, path, FILE_LIMIT))
    return -1;

  const char *rows = untracked_content(ctx)->data;

  if (!take_text(&rows, "command") || !(rows = strchr(rows, '\n')))
    return -1;

  uint64_t before = *hash;

  *hash = text_hash(++rows);
  if (*hash != before)
    walk->list = LIST_CHANGED;
  for (struct client_row row; drm_clients_file_take_row(&rows, &row); count++)
    if (*hash != before)
      walk_expect(walk, row.pid);
  return *rows ? -1 : count;
}
