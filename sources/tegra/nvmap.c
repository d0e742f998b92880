/* Memory by process on a Jetson. Written from nvmap_dev.c in L4T 32 and 36.
 *
 *   debugfs nvmap/iovmm/clients   KiB for each open of nvmap; wakes nothing
 */
#include "sources/tegra/nvmap.h"

#include "sources/source.h"

#include <limits.h>
#include <string.h>

enum { COLUMN = 18 };

/* A process's name may hold spaces, digits and newlines, so it is found by the
 * position of its column. */
bool nvmap_take_client(const char **cursor, struct client_row *row) {
  size_t client = strcspn(*cursor, " \n");
  size_t end = (client > COLUMN ? client : COLUMN) + 1 + COLUMN;
  uint64_t pid;
  uint64_t kibibytes;

  if (strnlen(*cursor, end) < end)
    return false;

  const char *name = *cursor + end - COLUMN;
  const char *c = *cursor + end;

  if (!take_u64(&c, &pid) || pid > INT_MAX || !take_u64(&c, &kibibytes) ||
      !take_text(&c, "K\n"))
    return false;
  *row = client_row_make(pid, name, COLUMN, 1024 * (double)kibibytes);
  *cursor = c;
  return true;
}

static enum fill_result fill_table(struct reader_ctx *ctx,
                                   struct process_table *table) {
  const char *text = file_text(ctx, DEBUGFS "/nvmap/iovmm", "clients");

  if (!text)
    return FILL_FAILED;
  text = strchr(text, '\n') + 1;
  for (struct client_row row; nvmap_take_client(&text, &row);)
    process_table_add(table, &row);
  if (starts_with(text, "total"))
    return FILL_DONE;
  file_reject(ctx, FAULT_MALFORMED, "a row is neither a client nor the total");
  return FILL_FAILED;
}

static void read_processes(struct reader_ctx *ctx) {
  process_table_report(ctx, fill_table);
}

READER(nvmap, PROCESS_TABLE_MEMBERS, .name = "nvmap", .drivers = NAMES("gk20a"),
       .read = read_processes);
