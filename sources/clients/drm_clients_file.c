#include "sources/clients/drm_clients_file.h"

#include <limits.h>
#include <string.h>

enum { NAME_COLUMN = 20 };

/* A name may hold spaces, digits and newlines, so only its column bounds it. */
bool openers_take_row(const char **cursor, struct holding *holding) {
  uint64_t pid;

  if (strnlen(*cursor, NAME_COLUMN) < NAME_COLUMN)
    return false;

  const char *c = *cursor + NAME_COLUMN;
  const char *end = strchr(c, '\n');

  if (!end || !take_u64(&c, &pid) || pid > INT_MAX)
    return false;
  *holding = holding_of(pid, *cursor, NAME_COLUMN, 0);
  *cursor = end + 1;
  return true;
}

/* No value is lost for this file alone, so it bypasses the ledger and the log.
 */
int openers_follow(struct probe *p, unsigned minor, uint64_t *hash,
                   struct walk *walk) {
  char path[PATH_SIZE];
  int count = 0;

  path_format(path, DEBUGFS "/dri/%u/clients", minor);
  p->content.size = 0;
  if (p->machine->read(p->machine, path, FILE_LIMIT, &p->content))
    return -1;

  const char *rows = p->content.data;

  if (!take_text(&rows, "command") || !(rows = strchr(rows, '\n')))
    return -1;

  uint64_t before = *hash;

  *hash = text_hash(++rows);
  for (struct holding row; openers_take_row(&rows, &row); count++)
    if (*hash != before)
      walk_expect(walk, row.pid);
  return *rows ? -1 : count;
}
