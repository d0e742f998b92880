/* Gives the lines of <Plugin gpu> to the plugin's own code for options, and
 * turns what that refuses into findings. */
#ifndef GPU_CHECK_APPLY_H
#define GPU_CHECK_APPLY_H

#include "plugin/check/parser.h"
#include "plugin/collector/options.h"

/* Returns false if the plugin refuses the line. The options are then as they
 * were, but for the groups that a Collect or Skip has named correctly. */
bool apply_line(struct options *options, const struct item *line,
                struct findings *findings);

bool is_plugin_option(const char *key);

#endif
