#include "plugin/cli/scrub.h"

#include "sources/core/file.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { RULES_MAX = 128, UNKNOWN_BYTES_MAX = 2048 };

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Files that hold a number, but one that identifies the machine. */
static const char *const *const identifiers =
    NAMES("*/*serial*", "*/*uid*", "*/*unique*", "*/*ecid*", "*/*hive_id*",
          "*/*machine?id*", "*/*address*", "*/*asset_tag*");

static const char *const *const harmless_words = NAMES(
    "Hz", "kHz", "MHz", "GHz", "B", "K", "kB", "KiB", "MB", "MiB", "ns", "us",
    "ms", "s", "mW", "W", "mV", "V", "C", "GT", "PCIe", "x", "Y", "N", "yes",
    "no", "on", "off", "auto", "enabled", "disabled", "active", "suspended",
    "suspending", "resuming", "error", "unsupported", "unknown");

static const struct capture_rule *rules[RULES_MAX];
static const struct capture_public *public_files[RULES_MAX];
static size_t rule_count, public_count;

void capture_rule_register(const struct capture_rule *rule) {
  /* If a rule were dropped, private text could get into a capture. */
  if (rule_count == RULES_MAX)
    abort();
  rules[rule_count++] = rule;
}

void capture_public_register(const struct capture_public *files) {
  if (public_count == RULES_MAX)
    abort();
  public_files[public_count++] = files;
}

/* Returns the position of a name in a list, and adds the name if it is new. */
static size_t number_of(struct scrubber *scrubber, struct buffer *names,
                        const char *name) {
  size_t number = 0;

  for (size_t at = 0; at < names->size; number++) {
    if (strcmp(names->data + at, name) == 0)
      return number;
    at += strlen(names->data + at) + 1;
  }
  scrubber->short_of_memory |= !buffer_append(names, name, strlen(name) + 1);
  return number;
}

/* The new name has no digits, because digits could be mistaken for the
 * process's PID. */
const char *capture_rename(struct capture_file *file, char name[NAME_SIZE]) {
  if (!name[0])
    return name;

  size_t number = number_of(file->scrubber, &file->scrubber->names, name);
  char *end = stpcpy(name, "name_");

  do
    *end++ = (char)('a' + number % 26);
  while (number /= 26);
  *end = '\0';
  return name;
}

void capture_hide_values(struct capture_file *file, const char *const *keys) {
  while (file->text) {
    char *line = strsep(&file->text, "\n");
    const char *const *key = keys;

    while (*key && !strstr(line, *key))
      key++;
    if (*key)
      strstr(line, *key)[strlen(*key)] = '\0';
    fprintf(file->out, "%s%s%s", line, *key ? " 0" : "",
            file->text ? "\n" : "");
  }
}

const char *capture_copy_heading(struct capture_file *file) {
  const char *heading = next_line(&file->text);

  if (heading)
    fprintf(file->out, "%s\n", heading);
  return file->text;
}

static bool is_harmless_word(const char *word, size_t length) {
  for (const char *const *known = harmless_words; *known; known++)
    if (strlen(*known) == length && strncasecmp(*known, word, length) == 0)
      return true;
  return false;
}

bool capture_is_numeric(const char *text) {
  while (*text) {
    size_t letters = strspn(text, LETTERS);

    if (starts_with(text, "0x"))
      text += 2 + strspn(text + 2, HEX_DIGITS);
    else if (letters && is_harmless_word(text, letters))
      text += letters;
    else if (!letters &&
             ((*text >= ' ' && *text <= '~') || strchr("\t\r\n", *text)))
      text++;
    else
      return false;
  }
  return true;
}

static bool path_matches(const char *pattern, const char *path) {
  if (!starts_with(pattern, "*/"))
    return fnmatch(pattern, path, FNM_PATHNAME) == 0;
  for (; (path = strchr(path, '/')); path++)
    if (fnmatch(pattern + 1, path, FNM_PATHNAME) == 0)
      return true;
  return false;
}

static bool matches(const char *pattern, struct scrub_paths paths) {
  return path_matches(pattern, paths.real) ||
         path_matches(pattern, paths.requested);
}

static bool any_matches(const char *const *patterns, struct scrub_paths paths) {
  for (; patterns && *patterns; patterns++)
    if (matches(*patterns, paths))
      return true;
  return false;
}

/* If several rules match, the one with the longest pattern counts. */
static const struct capture_rule *find_rule(struct scrub_paths paths,
                                            bool is_link) {
  const struct capture_rule *best = NULL;

  for (size_t i = 0; i < rule_count; i++)
    if (rules[i]->rewrite && rules[i]->is_link == is_link &&
        matches(rules[i]->pattern, paths) &&
        (!best || strlen(rules[i]->pattern) > strlen(best->pattern)))
      best = rules[i];
  return best;
}

static const struct capture_rule *find_directory_rule(const char *dir) {
  for (size_t i = 0; i < rule_count; i++)
    if (rules[i]->keeps_link && path_matches(rules[i]->pattern, dir))
      return rules[i];
  return NULL;
}

static bool apply(struct scrubber *scrubber, const struct capture_rule *rule,
                  const char *path, struct buffer *content) {
  char *clean = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&clean, &size);

  if (!out)
    return false;
  rule->rewrite(&(struct capture_file){path, content->data, out, scrubber,
                                       content->size});
  content->size = 0;

  bool complete = fclose(out) == 0 && !scrubber->short_of_memory &&
                  buffer_append(content, clean, size);

  free(clean);
  return complete;
}

static void note_unknown(struct scrubber *scrubber, const char *path) {
  if (scrubber->unknown.size < UNKNOWN_BYTES_MAX)
    number_of(scrubber, &scrubber->unknown, path);
}

static bool replace(struct buffer *content, const char *text) {
  content->size = 0;
  return buffer_append(content, text, strlen(text));
}

static bool is_numeric(const struct buffer *content) {
  for (size_t at = 0; at < content->size; at += strlen(content->data + at) + 1)
    if (!capture_is_numeric(content->data + at))
      return false;
  return true;
}

static bool is_public(struct scrub_paths paths) {
  for (size_t i = 0; i < public_count; i++)
    if (any_matches(public_files[i]->patterns, paths))
      return true;
  return false;
}

bool scrub_keeps_sensor(const char *name_file) {
  char name[NAME_SIZE];

  if (take_word(&name_file, name, sizeof name))
    for (size_t i = 0; i < public_count; i++)
      if (name_index(public_files[i]->sensors, name) >= 0)
        return true;
  return false;
}

bool scrub_file(struct scrubber *scrubber, struct scrub_paths paths,
                struct buffer *content) {
  const struct capture_rule *rule = find_rule(paths, false);

  if (rule)
    return apply(scrubber, rule, paths.real, content);
  if (any_matches(identifiers, paths))
    return replace(content, HIDDEN "\n");
  if (is_numeric(content) || is_public(paths))
    return true;
  note_unknown(scrubber, paths.requested);
  return replace(content, HIDDEN "\n");
}

bool scrub_answer(struct scrubber *scrubber, struct scrub_paths paths,
                  struct buffer *answer) {
  const struct capture_rule *rule = find_rule(paths, false);

  return !rule || apply(scrubber, rule, paths.real, answer);
}

/* In sysfs the kernel chooses the names. Users name the control groups in
 * /sys/fs. */
static bool is_in_sysfs(const char *path) {
  return strcmp(path, "/sys") == 0 ||
         (starts_with(path, "/sys/") && !starts_with(path, "/sys/fs/"));
}

bool scrub_link(struct scrubber *scrubber, struct scrub_paths paths,
                struct buffer *target) {
  const struct capture_rule *rule = find_rule(paths, true);

  if (rule)
    return apply(scrubber, rule, paths.real, target);
  if (is_in_sysfs(paths.real))
    return true;
  note_unknown(scrubber, paths.requested);
  return replace(target, HIDDEN);
}

void scrub_names(struct scrubber *scrubber, const char *dir,
                 struct buffer *names) {
  size_t kept = 0;

  if (is_in_sysfs(dir) || is_public((struct scrub_paths){dir, dir}) ||
      path_matches("/proc", dir) || path_matches("/proc/[0-9]*", dir))
    return;
  for (size_t at = 0, size; at < names->size; at += size) {
    const char *name = names->data + at;

    size = strlen(name) + 1;
    if (capture_is_numeric(name)) {
      memmove(names->data + kept, name, size);
      kept += size;
    } else {
      note_unknown(scrubber, dir);
    }
  }
  names->size = kept;
}

/* A machine can have 100,000 open files. To record each would take longer than
 * the timeout, so only the links that the rule keeps are listed. The first link
 * that cannot be read stays too, because a reader stops there. */
void scrub_unused_links(struct machine *source, const char *dir,
                        struct buffer *names) {
  const struct capture_rule *rule = find_directory_rule(dir);
  struct buffer target = {0};
  bool failed = false;
  size_t kept = 0;

  if (!rule)
    return;
  for (size_t at = 0, size; at < names->size; at += size) {
    char path[PATH_SIZE];

    size = strlen(names->data + at) + 1;
    target.size = 0;
    path_join(path, dir, names->data + at);

    int error = source->read_link(source, path, &target);
    bool fails = error && error != ENOENT && error != ENAMETOOLONG;

    if (error ? fails && !failed : rule->keeps_link(target.data)) {
      memmove(names->data + kept, names->data + at, size);
      kept += size;
    }
    failed |= fails;
  }
  names->size = kept;
  buffer_free(&target);
}

/* Counts the bytes in text such as 00:1a:7d, which has the same separator
 * throughout. */
static size_t count_address_bytes(const char *text) {
  size_t count = 0;

  if (strspn(text, HEX_DIGITS) != 2 || !text[2] || !strchr(":-_", text[2]))
    return 0;
  for (const char *c = text; strspn(c, HEX_DIGITS) == 2; c += 3) {
    count++;
    if (c[2] != text[2])
      break;
  }
  return count;
}

/* The kernel cuts a thermal zone's type to 19 bytes, so four bytes of an
 * address count too. */
void scrub_addresses(struct scrubber *scrubber, char *text) {
  while (*text) {
    size_t bytes = count_address_bytes(text);
    size_t length = bytes >= 4 ? 3 * bytes - 1 : strspn(text, HEX_DIGITS);

    if (bytes >= 4) {
      char address[NAME_SIZE];

      snprintf(address, sizeof address, "%.*s", (int)length, text);

      size_t number = number_of(scrubber, &scrubber->addresses, address);

      for (size_t i = length; i-- > 0;)
        if (i % 3 != 2) {
          text[i] = (char)('0' + number % 10);
          number /= 10;
        }
    }
    text += length ? length : 1;
  }
}

void scrubber_free(struct scrubber *scrubber) {
  buffer_free(&scrubber->names);
  buffer_free(&scrubber->addresses);
  buffer_free(&scrubber->unknown);
}
