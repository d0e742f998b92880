/* Hides the names of nvmap's clients. */
#include "sources/clients/capture.h"
#include "sources/tegra/nvmap.h"

#include <string.h>

static void rewrite_clients(struct capture_file *file) {
  const char *rows = capture_copy_heading(file);

  for (struct client_row row; nvmap_take_client(&rows, &row);)
    fprintf(file->out, "%-18s %18s %8u %10.0fK\n", "user",
            capture_rename_client(file, &row), row.pid, row.bytes / 1024);

  /* The total is still used when a row above it cannot be parsed. */
  for (const char *end; (end = strchr(rows, '\n')) && end[1]; rows = end + 1)
    fputs(HIDDEN "\n", file->out);
  fputs(starts_with(rows, "total") ? rows : "", file->out);
}

CAPTURE_RULE(clients, "*/nvmap/*/clients", rewrite_clients);

CAPTURE_PUBLIC(files, "*/rail_name_*", "/etc/nvpmodel.conf",
               "/var/lib/nvpmodel/status", "/etc/nv_tegra_release",
               "*/pva[0-9]/*");
