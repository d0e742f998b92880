/* Hides the names of nvmap's clients, and the interrupts of other devices. */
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

/* The other rows tell which devices are attached, and how much they are used.
 */
static void rewrite_interrupts(struct capture_file *file) {
  capture_copy_heading(file);
  for (const char *line; (line = next_line(&file->text));)
    if (strstr(line, " soctherm_edp"))
      fprintf(file->out, "%s\n", line);
}

CAPTURE_RULE(interrupts, "/proc/interrupts", rewrite_interrupts);
CAPTURE_RULE(clients, "*/nvmap/*/clients", rewrite_clients);

CAPTURE_PUBLIC(files, "*/rail_name_*", "/etc/nvpmodel.conf",
               "/var/lib/nvpmodel/status", "/etc/nv_tegra_release",
               "*/pva[0-9]/*");

/* It is not read while the fan is off. */
CAPTURE_SENSORS(tachometer, "pwm_tach");
