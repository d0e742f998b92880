/* How a folder's capture.c hides what is private in the files that it reads.
 * Only the command has this code. The plugin never writes a capture.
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
};

struct capture_rule {
  const char *pattern; /* for fnmatch(); links in the path are resolved */
  void (*rewrite)(struct capture_file *file);
  bool is_link; /* the rule is for a link's target, not a file's content */
};

void capture_rule_register(const struct capture_rule *rule);

#define CAPTURE_RULE(id, ...) REGISTER(capture_rule, id, __VA_ARGS__)

/* Replaces a private name with name_a, name_b and so on, and returns it. The
 * same name always gets the same replacement, so groups stay together. */
const char *capture_rename(struct capture_file *file, char name[NAME_SIZE]);

/* Copies the text, but turns whatever follows one of the keys on its line into
 * 0. */
void capture_hide_values(struct capture_file *file, const char *const *keys);

/* Copies the first line, and returns the lines below it. */
const char *capture_copy_heading(struct capture_file *file);

#endif
