#include "plugin/cli/scrub.h"

#include "sources/common/parse.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

/* The part of a line that is private. */
struct span {
  const char *start, *end;
};

static const char *blanks_before(const char *line, const char *c) {
  while (c > line && c[-1] == ' ')
    c--;
  return c;
}

static const char *word_before(const char *line, const char *c) {
  for (c = blanks_before(line, c); c > line && c[-1] != ' ';)
    c--;
  return c;
}

static struct span rest_after(const char *line, const char *key) {
  if (!take_text(&line, key))
    return (struct span){0};
  line += strspn(line, " \t");
  return (struct span){line, strchr(line, '\0')};
}

static struct span whole_line(const char *line) { return rest_after(line, ""); }

/* 0::/system.slice/name.service */
static struct span control_group(const char *line) {
  const char *path = strstr(line, ":/");

  return path ? whole_line(path + 2) : (struct span){0};
}

static struct span client_name(const char *line) {
  return rest_after(line, "drm-client-name:");
}

static struct span serial_number(const char *line) {
  struct span span = rest_after(line, "unique_id ");

  return span.start ? span : rest_after(line, "hive_id ");
}

/* user  Web Content  4242  5800K; but not the header or the total. */
static struct span nvmap_client(const char *line) {
  if (starts_with(line, "CLIENT") || starts_with(line, "total"))
    return (struct span){0};

  const char *name = line + strcspn(line, " ");
  const char *pid = word_before(line, word_before(line, strchr(line, '\0')));

  return (struct span){name + strspn(name, " "), blanks_before(line, pid)};
}

/* 812  weston */
static struct span galcore_client(const char *line) {
  uint64_t pid;

  return take_u64(&line, &pid) ? whole_line(line) : (struct span){0};
}

/* VidMem Usage (Process 812: weston): */
static struct span galcore_memory_user(const char *line) {
  const char *colon = strstr(line, ": ");

  if (!strstr(line, "(Process ") || !colon)
    return (struct span){0};
  return (struct span){colon + 2, strrchr(line, ')')};
}

/* 6.4.3.p1.305572 built at HOST, and a line with the path of the source. */
static struct span galcore_builder(const char *line) {
  const char *built = strstr(line, " built at ");
  const char *path = strstr(line, " path: ");

  if (built)
    return rest_after(built, "built at");
  return path ? rest_after(path, "path:") : (struct span){0};
}

static const struct rule {
  const char *path;
  struct span (*find)(const char *line);
  const char *stem; /* of the stand-in, before its number */
} rules[] = {
    {"/proc/*/comm", whole_line, "process"},
    {"/proc/*/cgroup", control_group, "group"},
    {"/proc/*/fdinfo/*", client_name, "client"},
    {"*/kfd/topology/nodes/*/properties", serial_number, ""},
    {"*/nvmap/*/clients", nvmap_client, "process"},
    {"*/gc/clients", galcore_client, "process"},
    {"*/vidmem", galcore_memory_user, "process"},
    {"*/version", galcore_builder, "hidden"},
};

/* Counts from 1; 0 if out of memory. */
static size_t number_of(struct scrubber *scrubber, struct span span) {
  struct buffer *names = &scrubber->names;
  size_t length = (size_t)(span.end - span.start);
  size_t number = 1;

  for (size_t at = 0; at < names->size; number++) {
    const char *name = names->data + at;

    if (strlen(name) == length && memcmp(name, span.start, length) == 0)
      return number;
    at += strlen(name) + 1;
  }
  return buffer_append(names, span.start, length) && buffer_append(names, "", 1)
             ? number
             : 0;
}

static bool append_text(struct buffer *to, const char *text) {
  return buffer_append(to, text, strlen(text));
}

static bool scrub_line(struct scrubber *scrubber, const struct rule *rule,
                       const char *line, struct buffer *to) {
  struct span span = rule->find(line);
  char stand_in[32];

  if (!span.start || !span.end || span.end <= span.start)
    return append_text(to, line);

  size_t number = number_of(scrubber, span);

  snprintf(stand_in, sizeof stand_in, "%s%zu", rule->stem, number);
  return number && buffer_append(to, line, (size_t)(span.start - line)) &&
         append_text(to, stand_in) && append_text(to, span.end);
}

static bool scrub_lines(struct scrubber *scrubber, const struct rule *rule,
                        struct buffer *content) {
  struct buffer clean = {0};
  bool fits = buffer_append(&clean, "", 0);

  for (char *rest = content->data; rest && fits;) {
    const char *line = strsep(&rest, "\n");

    fits = scrub_line(scrubber, rule, line, &clean) &&
           append_text(&clean, rest ? "\n" : "");
  }
  buffer_free(content);
  *content = clean;
  return fits;
}

bool scrub(struct scrubber *scrubber, const char *path, bool is_link,
           struct buffer *content) {
  if (is_link) {
    if (fnmatch("/proc/*/fd/*", path, 0) != 0 ||
        starts_with(content->data, "/dev/dri/"))
      return true;
    content->size = 0;
    return append_text(content, "hidden");
  }
  for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
    if (fnmatch(rules[i].path, path, 0) == 0)
      return scrub_lines(scrubber, &rules[i], content);
  return true;
}
