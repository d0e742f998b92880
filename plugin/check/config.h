/* What collectd's configuration means for the plugin. */
#ifndef GPU_CHECK_CONFIG_H
#define GPU_CHECK_CONFIG_H

#include "plugin/check/include.h"

/* A line of <Plugin gpu>. */
struct config_line {
  const struct item *item;
  bool ignored; /* its block comes before the plugin is loaded */
  bool applied; /* for the caller: the line is part of its options */
};

struct config {
  const char *path;
  struct config_files files;
  struct findings findings;

  const struct item *load; /* the line that loads the plugin, or NULL */
  double interval;         /* the plugin's, in seconds */
  struct config_line *line;
  size_t lines, capacity;
};

/* Works out the rest, in a config that has only its files and their findings.
 */
void config_interpret(struct config *config);

#endif
