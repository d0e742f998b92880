#include "sources/clients/process_name.h"

#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"

enum { CONTAINER_ID_LENGTH = 64 };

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

static bool name_container(const char *path, char name[NAME_SIZE]) {
  for (size_t run; *path; path += run ? run : 1) {
    run = strspn(path, HEX_DIGITS);
    if (run == CONTAINER_ID_LENGTH) {
      snprintf(name, NAME_SIZE, "container_%.12s", path);
      return true;
    }
  }
  return false;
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

  if (!path || name_container(path, name))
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

struct cause process_name_read(struct reader_ctx *ctx, unsigned pid,
                               char name[NAME_SIZE]) {
  bool by_cgroup = ctx->settings->processes_by_cgroup;
  char path[PATH_SIZE];

  path_format(path, "/proc/%u/%s", pid, by_cgroup ? "cgroup" : "comm");

  int error = proc_read(ctx, path);

  name[0] = '\0';
  if (error)
    return proc_error(ctx, proc_is_gone(ctx, pid) ? 0 : error, path);
  if (!process_name_parse(untracked_content(ctx)->data, by_cgroup, name))
    return proc_fault(ctx, FAULT_MALFORMED, path, "it holds no name");
  return (struct cause){0};
}
