/* Hides the names of processes, control groups and containers, and their open
 * files. Of a command line or a container's settings, only a new name is left.
 */
#include "sources/clients/capture.h"

#include "sources/clients/container_formats.h"
#include "sources/clients/drm_clients_file.h"
#include "sources/clients/process_name.h"
#include "sources/clients/script_name.h"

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

static void rewrite_container_cgroup(struct capture_file *file) {
  const char *id = process_container_id(file->text);

  fprintf(file->out, "0::/%s\n", id ? id : "");
}

static void rewrite_container_config(struct capture_file *file) {
  char name[NAME_SIZE];

  if (container_parse_config(file->text, name))
    fprintf(file->out, "{\"Name\":\"/%s\"}\n", capture_rename(file, name));
}

static void rewrite_cmdline(struct capture_file *file) {
  struct buffer cmdline = {.data = file->text, .size = file->size};
  char name[NAME_SIZE];

  if (script_name_parse(&cmdline, name))
    fprintf(file->out, "python3%c%s%c", 0, capture_rename(file, name), 0);
  else if (container_parse_conmon(&cmdline, name))
    fprintf(file->out, "conmon%c-n%c%s%c", 0, 0, capture_rename(file, name), 0);
  else
    fputs(HIDDEN "\n", file->out);
}

/* Docker's data-root could name a private directory. */
static void rewrite_docker_settings(struct capture_file *file) {
  fputs("{}\n", file->out);
}

/* In a container, PID 2 is one of the user's programs. */
static void rewrite_stat(struct capture_file *file) {
  if (starts_with(file->text, KTHREADD))
    fputs(file->text, file->out);
  else
    fprintf(file->out, "0 (" HIDDEN ") S %u\n", stat_parent(file->text));
}

/* A driver may add any key, so a value stays only if it is a number or names
 * the GPU. */
static void rewrite_fdinfo(struct capture_file *file) {
  while (file->text) {
    char *value = strsep(&file->text, "\n");
    const char *key = strsep(&value, ":");

    if (!value)
      fputs(*key ? HIDDEN : "", file->out);
    else if (name_index(NAMES("drm-driver", "drm-pdev"), key) >= 0 ||
             (capture_is_numeric(value) && !strstr(key, "name")))
      fprintf(file->out, "%s:%s", key, value);
    else
      fprintf(file->out, "%s: " HIDDEN, key);
    fputs(file->text ? "\n" : "", file->out);
  }
}

static void rewrite_drm_clients(struct capture_file *file) {
  const char *rows = capture_copy_heading(file);

  for (struct client_row row; drm_clients_file_take_row(&rows, &row);)
    fprintf(file->out, "%20s %5u\n", capture_rename_client(file, &row),
            row.pid);
}

static bool is_drm_node(const char *target) {
  unsigned minor;

  return drm_link_minor(target, &minor);
}

static void rewrite_descriptor(struct capture_file *file) {
  fputs(is_drm_node(file->text) ? strstr(file->text, DRM_NODE_DIR) : HIDDEN,
        file->out);
}

CAPTURE_RULE(comm, "/proc/*/comm", rewrite_comm);
CAPTURE_RULE(cgroup, "/proc/*/cgroup", rewrite_cgroup);
CAPTURE_RULE(container, "/proc/*/" CONTAINER_CGROUP_FILE,
             rewrite_container_cgroup);
CAPTURE_RULE(docker, "*/containers/*/config.v2.json", rewrite_container_config);
CAPTURE_RULE(dockerd, "/etc/docker/daemon.json", rewrite_docker_settings);
CAPTURE_RULE(containerd, "*/io.containerd.runtime.v2.task/*/*/config.json",
             rewrite_container_config);
CAPTURE_RULE(cmdline, "/proc/*/cmdline", rewrite_cmdline);
CAPTURE_RULE(stat, "/proc/*/stat", rewrite_stat);
CAPTURE_RULE(fdinfo, "/proc/*/fdinfo/*", rewrite_fdinfo);
CAPTURE_RULE(clients, "*/dri/*/clients", rewrite_drm_clients);
CAPTURE_RULE(descriptor, "/proc/*/fd/*", rewrite_descriptor, .is_link = true);
CAPTURE_RULE(descriptors, "/proc/*/fd", .keeps_link = is_drm_node);
