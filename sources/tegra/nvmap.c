/* Memory by process on a Jetson. Written from nvmap_dev.c in L4T 32 and 36.
 *
 *   debugfs nvmap/iovmm/clients   KiB for each open of nvmap; wakes nothing
 */
#include "sources/tegra/nvmap.h"

#include "sources/source.h"

#include <limits.h>
#include <string.h>

enum { COLUMN = 18 };

/* A name may hold spaces, digits and newlines, so only its column bounds it. */
bool nvmap_take_client(const char **cursor, struct holding *holding) {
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
  *holding = holding_of(pid, name, COLUMN, 1024 * (double)kibibytes);
  *cursor = c;
  return true;
}

static bool take_census(struct probe *p, struct census *census) {
  const char *text = file_text(p, DEBUGFS "/nvmap/iovmm", "clients");

  if (!text)
    return false;
  text = strchr(text, '\n') + 1;
  for (struct holding row; nvmap_take_client(&text, &row);)
    census_add(census, &row);
  if (starts_with(text, "total"))
    return true;
  file_reject(p, FAULT_MALFORMED, "a row is neither a client nor the total");
  return false;
}

static void read_processes(struct probe *p) { census_of_table(p, take_census); }

READER(nvmap, .name = "nvmap", .drivers = NAMES("gk20a"),
       .gives = METRICS(M_PROCESS_MEMORY), .group = G_PROCESSES,
       .shared_size = sizeof(struct census), .read = read_processes,
       .close_shared = census_free);
