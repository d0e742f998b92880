/* Hides the names of galcore's clients, and where the driver was built. */
#include "sources/clients/capture.h"
#include "sources/vivante/galcore_clients.h"

static void rewrite_clients(struct capture_file *file) {
  const char *rows = file->text;

  if (!take_text(&rows, GALCORE_CLIENTS_HEADING))
    return;
  fputs(GALCORE_CLIENTS_HEADING, file->out);
  for (struct client_row row; galcore_take_client(&rows, &row);)
    fprintf(file->out, "%-7u %s\n", row.pid, capture_rename_client(file, &row));
}

static void rewrite_vidmem(struct capture_file *file) {
  const char *blocks = file->text;

  for (struct client_row row; vidmem_take_process(&blocks, &row);)
    fprintf(file->out,
            "VidMem Usage (Process %u: %s):\n%33s\nAll-Types %23.0f\n", row.pid,
            capture_rename_client(file, &row), "Current", row.bytes);
  if (starts_with(blocks, VIDMEM_NO_PROCESS))
    fputs(VIDMEM_NO_PROCESS "not found\n", file->out);
  else if (!at_end(blocks))
    fputs(HIDDEN "\n", file->out);
}

static void rewrite_version(struct capture_file *file) {
  capture_hide_values(file, NAMES(" built at", " path:"));
}

CAPTURE_RULE(clients, "*/clients", rewrite_clients);
CAPTURE_RULE(vidmem, "*/vidmem", rewrite_vidmem);
CAPTURE_RULE(version, "*/gc/version", rewrite_version);
CAPTURE_RULE(sysfs_version, "*/galcore/*/version", rewrite_version);

CAPTURE_PUBLIC(files, "*/gc/info", "*/gc/idle", "*/gc/load", "*/gc/meminfo",
               "*/galcore/*/info", "*/galcore/*/idle", "*/galcore/*/load",
               "*/galcore/*/meminfo", "*/galcore/gpu_govern", "*/dri/*/name",
               "*/dri/*/gpu", "*/dri/*/gem");
