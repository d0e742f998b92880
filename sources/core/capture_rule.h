/* How a folder's capture.c hides what is private in the files that it reads.
 * Only the command has this code. The plugin never writes a capture.
 *
 * A file's content goes into a capture only in these cases:
 *
 *   - It holds nothing but numbers, units and words such as "on" or "active".
 *     Such a file needs no entry, unless it identifies a device or a person.
 *   - CAPTURE_PUBLIC names it, because it can never hold anything private. A
 *     directory outside sysfs needs this too, unless its names are numbers.
 *   - A CAPTURE_RULE rewrites it.
 *
 * Any other content becomes HIDDEN, and the command says so. So a reader that
 * forgets its entry leaks nothing, and its board's capture fails the tests.
 *
 * In a pattern, "*" stands for part of one name. As the whole first name, it
 * stands for any directory. A pattern may match the path that the reader asked
 * for, or that path with its links resolved.
 *
 * A process's name can hold any byte, so no pattern can find its end. A rule
 * for a file with names in it therefore parses the file and writes it again,
 * and leaves out whatever the parser does not understand. */
#ifndef GPU_CORE_CAPTURE_RULE_H
#define GPU_CORE_CAPTURE_RULE_H

#include "sources/source.h"

#include <stdio.h>

#define HIDDEN "hidden"

struct capture_file {
  const char *path;
  char *text; /* as it was read; a rule may change it in place */
  FILE *out;  /* the text that goes into the capture instead */
  struct scrubber *scrubber;
  size_t size; /* of `text`, for a file that holds NULs */
};

struct capture_rule {
  const char *pattern;
  void (*rewrite)(struct capture_file *file);
  bool is_link; /* the rule is for a link's target, not a file's content */

  /* Instead of `rewrite`, for a directory of many links of which few matter.
   * The capture has only those whose target this accepts. */
  bool (*keeps_link)(const char *target);
};

struct capture_public {
  const char *const *patterns;

  /* An hwmon chip or thermal zone is left out if only its name was read. These
   * names are kept even then, because a reader may choose not to read them. */
  const char *const *sensors;
};

void capture_rule_register(const struct capture_rule *rule);
void capture_public_register(const struct capture_public *files);

#define CAPTURE_RULE(id, ...) REGISTER(capture_rule, id, __VA_ARGS__)
#define CAPTURE_PUBLIC(id, ...) REGISTER(capture_public, id, NAMES(__VA_ARGS__))
#define CAPTURE_SENSORS(id, ...)                                               \
  REGISTER(capture_public, id, .sensors = NAMES(__VA_ARGS__))

/* Does the text hold nothing but numbers, units and words such as "on"? */
bool capture_is_numeric(const char *text);

/* Replaces a private name with name_a, name_b and so on, and returns it. The
 * same name always gets the same replacement, so groups stay together. */
const char *capture_rename(struct capture_file *file, char name[NAME_SIZE]);

/* Copies the text, but turns whatever follows one of the keys on its line into
 * 0. */
void capture_hide_values(struct capture_file *file, const char *const *keys);

/* Copies the first line, and returns the lines below it. */
const char *capture_copy_heading(struct capture_file *file);

#endif
