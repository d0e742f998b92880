/* Hides the names of processes and control groups, and their open files. */
#include "sources/clients/capture.h"

#include "sources/clients/drm_clients_file.h"
#include "sources/clients/process_name.h"

#include <string.h>

const char *capture_rename_client(struct capture_file *file,
                                  struct client_row *row) {
  process_name_drop_pid(row->name, row->pid);
  return capture_rename(file, row->name);
}

/* Reads a process's name from its comm or cgroup file. Returns the replacement
 * for that name, or NULL if the file holds no name. */
static const char *rename_process(struct capture_file *file, bool by_cgroup,
                                  struct client_row *row) {
  const char *path = file->path;
  uint64_t pid = 0;

  if (take_text(&path, "/proc/"))
    take_u64(&path, &pid);
  row->pid = (unsigned)pid;
  return process_name_parse(file->text, by_cgroup, row->name)
             ? capture_rename_client(file, row)
             : NULL;
}

static void rewrite_comm(struct capture_file *file) {
  struct client_row row;

  if (rename_process(file, false, &row))
    fprintf(file->out, "%s\n", row.name);
}

static void rewrite_cgroup(struct capture_file *file) {
  struct client_row row;

  if (rename_process(file, true, &row))
    fprintf(file->out, "0::/%s.service\n", row.name);
}

/* In a container, PID 2 is one of the user's programs. */
static void rewrite_stat(struct capture_file *file) {
  fputs(starts_with(file->text, KTHREADD) ? file->text : HIDDEN "\n",
        file->out);
}

static void rewrite_fdinfo(struct capture_file *file) {
  capture_hide_values(file, NAMES("name:"));
}

static void rewrite_drm_clients(struct capture_file *file) {
  const char *rows = capture_copy_heading(file);

  for (struct client_row row; drm_clients_file_take_row(&rows, &row);)
    fprintf(file->out, "%20s %5u\n", capture_rename_client(file, &row),
            row.pid);
}

static void rewrite_descriptor(struct capture_file *file) {
  unsigned minor;

  fputs(drm_link_minor(file->text, &minor) ? strstr(file->text, DRM_NODE_DIR)
                                           : HIDDEN,
        file->out);
}

CAPTURE_RULE(comm, "/proc/*/comm", rewrite_comm);
CAPTURE_RULE(cgroup, "/proc/*/cgroup", rewrite_cgroup);
CAPTURE_RULE(stat, "/proc/2/stat", rewrite_stat);
CAPTURE_RULE(fdinfo, "/proc/*/fdinfo/*", rewrite_fdinfo);
CAPTURE_RULE(clients, "*/dri/*/clients", rewrite_drm_clients);
CAPTURE_RULE(descriptor, "/proc/*/fd/*", rewrite_descriptor, .is_link = true);
