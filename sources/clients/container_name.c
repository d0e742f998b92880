/* Checked against Docker 20.10, containerd 1.6 and Podman 4.3, and written from
 * the sources of nerdctl and CRI-O. No daemon is asked.
 *
 * A file that is absent, denied or too large gives no name, and the next one is
 * tried. Any other error may pass, so it is returned: a name that differed for
 * one interval would start a false series. */
#include "sources/clients/container_name.h"

#include "sources/clients/container_formats.h"
#include "sources/clients/json.h"

#include <errno.h>
#include <string.h>

/* containerd has a directory here for each of its namespaces. */
#define TASKS "io.containerd.runtime.v2.task/"

enum { ANCESTORS_MAX = 64 };

struct search {
  struct reader_ctx *ctx;
  struct container *container;
  bool found;
  int error;
  char path[PATH_SIZE];
};

/* Reads s->path. Returns NULL if that fails, or if an earlier read has. */
static const struct buffer *read_path(struct search *s) {
  int error = s->error ? s->error : untracked_read(s->ctx, s->path, FILE_LIMIT);

  if (error != ENOENT && error != ENOTDIR && error != ESRCH &&
      error != EACCES && error != EPERM && error != EFBIG)
    s->error = error;
  return error ? NULL : untracked_content(s->ctx);
}

static void try_config(struct search *s, const char *dir, const char *subdir,
                       const char *file) {
  if (s->found || s->error)
    return;
  path_format(s->path, "%s/%s/%s/%s", dir, subdir, s->container->id, file);

  const struct buffer *json = read_path(s);

  s->found = json && container_parse_config(json->data, s->container->name);
}

static void try_docker(struct search *s) {
  char data_root[JSON_STRING_SIZE];

  path_format(s->path, "/etc/docker/daemon.json");

  const struct buffer *json = read_path(s);
  bool moved = json && json_string(json->data, "data-root", data_root);

  try_config(s, moved ? data_root : "/var/lib/docker", "containers",
             "config.v2.json");
}

/* The text is "PID (NAME) STATE PARENT ...", and NAME may hold any byte. */
unsigned stat_parent(const char *text) {
  uint64_t parent = 0;

  text = strrchr(text, ')');
  if (text) {
    text += strcspn(text, "0123456789");
    take_u64(&text, &parent);
  }
  return (unsigned)parent;
}

/* Podman's own files are in each user's home, so conmon is easier to find. The
 * outermost one counts, because a container can start a program of any name. */
static void try_conmon(struct search *s, unsigned pid) {
  for (unsigned i = 0; i < ANCESTORS_MAX && !s->error; i++) {
    path_format(s->path, "/proc/%u/stat", pid);

    const struct buffer *text = read_path(s);

    if (!text || (pid = stat_parent(text->data)) <= 1)
      return;
    path_format(s->path, "/proc/%u/cmdline", pid);
    text = read_path(s);
    s->found |= text && container_parse_conmon(text, s->container->name);
  }
}

struct cause container_name_read(struct reader_ctx *ctx,
                                 struct containers *containers, unsigned pid,
                                 struct container *container) {
  struct search s = {.ctx = ctx, .container = container};
  double now = reader_now(ctx);

  if (now >= containers->expiry) {
    containers->count = 0;
    containers->expiry = now + CONTAINER_NAME_SECONDS;
  }
  for (size_t i = 0; i < containers->count; i++)
    if (strcmp(containers->known[i].id, container->id) == 0) {
      *container = containers->known[i];
      return (struct cause){0};
    }
  try_docker(&s);
  try_config(&s, "/run/containerd", TASKS "k8s.io", "config.json");
  try_config(&s, "/run/k3s/containerd", TASKS "k8s.io", "config.json");
  try_config(&s, "/run/containerd", TASKS "default", "config.json");
  if (!s.found)
    try_conmon(&s, pid);
  if (s.error)
    return proc_error(ctx, s.error, s.path);
  if (!s.found)
    reader_log(ctx, LEVEL_INFO, "no readable file has a container's name");

  struct container *known = array_grow(containers->known, containers->count,
                                       &containers->capacity, sizeof *known);

  if (known) {
    known[containers->count++] = *container;
    containers->known = known;
  }
  return (struct cause){0};
}
