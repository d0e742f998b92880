#include "sources/clients/process_name.h"

#include "sources/clients/script_name.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"

/* Rows are ID:CONTROLLERS:PATH. Under cgroup v1, systemd has one of its own. */
static char *find_path(char *text) {
  char *path = NULL;

  for (char *line; (line = next_line(&text));) {
    char *controllers = line + strspn(line, DIGITS);
    char *colon = *controllers == ':' ? strchr(controllers + 1, ':') : NULL;

    if (!colon || colon[1] != '/')
      return NULL;
    if (starts_with(controllers, ":name=systemd:"))
      return colon + 1;
    if (!path || colon == controllers + 1)
      path = colon + 1;
  }
  return path;
}

const char *process_container_id(char *path) {
  for (size_t run; path && *path; path += run ? run : 1) {
    run = strspn(path, HEX_DIGITS);
    if (run == CONTAINER_ID_LENGTH) {
      path[run] = '\0';
      return path;
    }
  }
  return NULL;
}

static void name_by_id(char name[NAME_SIZE], const char *id) {
  snprintf(name, NAME_SIZE, "container_%.12s", id);
}

/* Ends the text before the first word that is a PID, a serial or a UUID. */
static void cut_numbers(char *text) {
  for (char *mark = text; mark && (mark = strpbrk(mark, "-@.")); mark++) {
    size_t length = strcspn(mark + 1, "-@.");

    if (strspn(mark + 1, HEX_DIGITS) == length &&
        strcspn(mark + 1, DIGITS) < length) {
      *mark = '\0';
      return;
    }
  }
}

static bool cut_suffix(char *text, const char *suffix) {
  char *dot = strrchr(text, '.');

  if (!dot || strcmp(dot, suffix) != 0)
    return false;
  *dot = '\0';
  return true;
}

static bool trim_unit(char *unit) {
  if (cut_suffix(unit, ".service"))
    cut_numbers(strchr(unit, '@'));
  else if (cut_suffix(unit, ".scope"))
    cut_numbers(unit);
  else
    return false;

  /* systemd-run's names, such as run-p812-i1112 and run-u7. */
  if (starts_with(unit, "run-") && strpbrk(unit, DIGITS))
    unit[strlen("run")] = '\0';
  return true;
}

static bool parse_cgroup(char *text, char name[NAME_SIZE]) {
  char *path = find_path(text);
  const char *id = process_container_id(path);

  if (id)
    name_by_id(name, id);
  if (!path || id)
    return path != NULL;

  char *leaf = strrchr(path, '/') + 1;

  /* A unit may have cgroups of its own below it. */
  for (char *slash; (slash = strrchr(path, '/'));) {
    *slash = '\0';
    if (trim_unit(slash + 1)) {
      text_copy(name, NAME_SIZE, slash + 1);
      return true;
    }
  }
  cut_numbers(leaf);
  text_copy(name, NAME_SIZE, *leaf ? leaf : "root");
  return true;
}

void process_name_drop_pid(char *name, unsigned pid) {
  char digits[sizeof "4294967295"];
  size_t length = (size_t)snprintf(digits, sizeof digits, "%u", pid);

  for (char *c = name; (c = strpbrk(c, DIGITS));) {
    size_t run = strspn(c, DIGITS);

    if (run == length && starts_with(c, digits))
      memmove(c, c + run, strlen(c + run) + 1);
    else
      c += run;
  }
}

/* A name may hold any byte but NUL, newlines too. */
bool process_name_parse(char *text, bool by_cgroup, char name[NAME_SIZE]) {
  char *end = strrchr(text, '\n');

  if (!end || end[1])
    return false;
  *end = '\0';
  return by_cgroup ? parse_cgroup(text, name)
                   : text_copy(name, NAME_SIZE, text);
}

/* A process that is being named. */
struct naming {
  struct reader_ctx *ctx;
  unsigned pid;
  char *name;
  char path[PATH_SIZE];
  struct cause cause;
  bool done;
};

/* Returns NULL if there is no content. The process then has no name, unless an
 * optional file is absent or it is the kernel's PID 0, which has no files. */
static struct buffer *read_file(struct naming *n, const char *file,
                                bool optional) {
  if (n->pid == 0)
    return NULL;
  path_format(n->path, "/proc/%u/%s", n->pid, file);

  int error =
      untracked_read(n->ctx, n->path, optional ? FILE_LIMIT : ATTRIBUTE_LIMIT);

  if (!error)
    return untracked_content(n->ctx);
  if (proc_is_gone(n->ctx, n->pid))
    error = 0;
  if (!optional || error != ENOENT) {
    n->cause = proc_error(n->ctx, error, n->path);
    n->name[0] = '\0';
    n->done = true;
  }
  return NULL;
}

static void try_container(struct naming *n, struct containers *known) {
  struct buffer *cgroup = read_file(n, CONTAINER_CGROUP_FILE, true);
  const char *id = cgroup ? process_container_id(cgroup->data) : NULL;
  struct container container;

  if (!id)
    return;
  text_copy(container.id, sizeof container.id, id);
  name_by_id(container.name, id);
  n->cause = container_name_read(n->ctx, known, n->pid, &container);
  n->name[0] = CONTAINER_MARK;
  text_copy(n->name + 1, NAME_SIZE - 1, container.name);
  n->done = true;
}

static void try_script(struct naming *n) {
  const struct buffer *cmdline = read_file(n, "cmdline", true);

  n->done |= cmdline && script_name_parse(cmdline, n->name);
}

static void use_comm_or_cgroup(struct naming *n, bool by_cgroup) {
  if (by_cgroup || !n->name[0]) {
    struct buffer *text = read_file(n, by_cgroup ? "cgroup" : "comm", false);

    if (text && !process_name_parse(text->data, by_cgroup, n->name))
      n->cause =
          proc_fault(n->ctx, FAULT_MALFORMED, n->path, "it holds no name");
  }
  process_name_drop_pid(n->name, n->pid);
}

struct cause process_name_read(struct reader_ctx *ctx,
                               struct containers *containers, unsigned pid,
                               char name[NAME_SIZE]) {
  enum processes_by by = ctx->settings->processes_by;
  struct naming n = {.ctx = ctx, .pid = pid};

  n.name = name;

  if (by == BY_CONTAINER)
    try_container(&n, containers);
  if (!n.done && (by == BY_CONTAINER || by == BY_SCRIPT))
    try_script(&n);
  if (!n.done)
    use_comm_or_cgroup(&n, by == BY_CGROUP);
  return n.cause;
}
