/* A process's name can hold any byte, so no pattern finds its end. A file with
 * names is therefore read by its source's parser and written afresh, and what
 * that parser does not understand is left out. */
#include "plugin/cli/scrub.h"

#include "sources/vivante/galcore_clients.h"
#include "sources/tegra/nvmap.h"
#include "sources/clients/drm_clients_file.h"
#include "sources/clients/process_name.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HIDDEN "hidden"

struct job {
  struct scrubber *scrubber;
  const struct rule *rule;
  unsigned pid; /* whose file it is */
  char *text;
  FILE *out;
};

struct rule {
  const char *path;
  void (*rewrite)(struct job *job);
  const char *const *keys; /* for hide_values() */
};

static size_t number_of(struct scrubber *scrubber, const char *name) {
  struct buffer *names = &scrubber->names;
  size_t number = 0;

  for (size_t at = 0; at < names->size; number++) {
    if (strcmp(names->data + at, name) == 0)
      return number;
    at += strlen(names->data + at) + 1;
  }
  scrubber->short_of_memory |= !buffer_append(names, name, strlen(name) + 1);
  return number;
}

/* Makes it name_a, name_b and so on: digits could be taken for the PID. */
static const char *rename_owner(struct job *job, struct holding *owner) {
  owner_drop_pid(owner->name, owner->pid);
  if (!owner->name[0])
    return owner->name;

  size_t number = number_of(job->scrubber, owner->name);
  char *end = stpcpy(owner->name, "name_");

  do
    *end++ = (char)('a' + number % 26);
  while (number /= 26);
  *end = '\0';
  return owner->name;
}

static void rewrite_comm(struct job *job) {
  struct holding owner = {.pid = job->pid};

  if (owner_parse(job->text, false, owner.name))
    fprintf(job->out, "%s\n", rename_owner(job, &owner));
}

static void rewrite_cgroup(struct job *job) {
  struct holding owner = {.pid = job->pid};

  if (owner_parse(job->text, true, owner.name))
    fprintf(job->out, "0::/%s.service\n", rename_owner(job, &owner));
}

/* In a container, PID 2 is somebody's program. */
static void rewrite_stat(struct job *job) {
  fputs(starts_with(job->text, KTHREADD) ? job->text : HIDDEN "\n", job->out);
}

/* Copies a table's heading, and returns the rows below it. */
static const char *copy_heading(struct job *job) {
  const char *heading = next_line(&job->text);

  if (heading)
    fprintf(job->out, "%s\n", heading);
  return job->text;
}

static void rewrite_openers(struct job *job) {
  const char *rows = copy_heading(job);

  for (struct holding row; openers_take_row(&rows, &row);)
    fprintf(job->out, "%20s %5u\n", rename_owner(job, &row), row.pid);
}

static void rewrite_nvmap(struct job *job) {
  const char *rows = copy_heading(job);

  for (struct holding row; nvmap_take_client(&rows, &row);)
    fprintf(job->out, "%-18s %18s %8u %10.0fK\n", "user",
            rename_owner(job, &row), row.pid, row.bytes / 1024);

  /* The total counts even where the rows above it do not. */
  for (const char *end; (end = strchr(rows, '\n')) && end[1]; rows = end + 1)
    fputs(HIDDEN "\n", job->out);
  fputs(starts_with(rows, "total") ? rows : "", job->out);
}

static void rewrite_galcore_clients(struct job *job) {
  const char *rows = job->text;

  if (!take_text(&rows, GALCORE_CLIENTS_HEADING))
    return;
  fputs(GALCORE_CLIENTS_HEADING, job->out);
  for (struct holding row; galcore_take_client(&rows, &row);)
    fprintf(job->out, "%-7u %s\n", row.pid, rename_owner(job, &row));
}

static void rewrite_vidmem(struct job *job) {
  const char *blocks = job->text;

  for (struct holding row; vidmem_take_process(&blocks, &row);)
    fprintf(job->out,
            "VidMem Usage (Process %u: %s):\n%33s\nAll-Types %23.0f\n", row.pid,
            rename_owner(job, &row), "Current", row.bytes);
  if (starts_with(blocks, VIDMEM_NO_PROCESS))
    fputs(VIDMEM_NO_PROCESS "not found\n", job->out);
  else if (!at_end(blocks))
    fputs(HIDDEN "\n", job->out);
}

/* Keeps the rows of devices, and not those of their contexts. */
static void rewrite_kbase_memory(struct job *job) {
  for (const char *line; (line = next_line(&job->text));) {
    const char *c = line;
    uint64_t number;

    if (starts_with(c, "mali") && take_text(&c, "mali") &&
        take_u64(&c, &number) && take_u64(&c, &number) && at_end(c))
      fprintf(job->out, "%s\n", line);
  }
}

/* Turns the rest of a line that holds one of the keys into 0. */
static void hide_values(struct job *job) {
  while (job->text) {
    char *line = strsep(&job->text, "\n");
    const char *const *key = job->rule->keys;

    while (*key && !strstr(line, *key))
      key++;
    if (*key)
      strstr(line, *key)[strlen(*key)] = '\0';
    fprintf(job->out, "%s%s%s", line, *key ? " 0" : "", job->text ? "\n" : "");
  }
}

static void rewrite_descriptor(struct job *job) {
  unsigned minor;

  fputs(drm_link_minor(job->text, &minor) ? strstr(job->text, DRM_NODE_DIR)
                                          : HIDDEN,
        job->out);
}

/* The first that matches counts. */
static const struct rule file_rules[] = {
    {"/proc/*/comm", rewrite_comm},
    {"/proc/*/cgroup", rewrite_cgroup},
    {"/proc/2/stat", rewrite_stat},
    {"/proc/*/fdinfo/*", hide_values, NAMES("name:")},
    {"*/dri/*/clients", rewrite_openers},
    {"*/nvmap/*/clients", rewrite_nvmap},
    {"*/clients", rewrite_galcore_clients},
    {"*/vidmem", rewrite_vidmem},
    {"*/gpu_memory", rewrite_kbase_memory},
    {"*/kfd/topology/nodes/*/properties", hide_values,
     NAMES("unique_id", "hive_id")},
    {"*/version", hide_values, NAMES(" built at", " path:")}, /* galcore's */
    {0},
};

static const struct rule link_rules[] = {
    {"/proc/*/fd/*", rewrite_descriptor},
    {0},
};

static unsigned pid_in(const char *path) {
  uint64_t pid = 0;

  if (take_text(&path, "/proc/"))
    take_u64(&path, &pid);
  return (unsigned)pid;
}

bool scrub(struct scrubber *scrubber, const char *path, bool is_link,
           struct buffer *content) {
  const struct rule *rule = is_link ? link_rules : file_rules;
  char *clean = NULL;
  size_t size = 0;

  while (rule->path && fnmatch(rule->path, path, 0) != 0)
    rule++;
  if (!rule->path)
    return true;

  FILE *out = open_memstream(&clean, &size);

  if (!out)
    return false;
  rule->rewrite(
      &(struct job){scrubber, rule, pid_in(path), content->data, out});
  content->size = 0;

  bool whole = fclose(out) == 0 && !scrubber->short_of_memory &&
               buffer_append(content, clean, size);

  free(clean);
  return whole;
}
