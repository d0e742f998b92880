/* Takes a command's options from collectd's configuration. */
#ifndef GPU_CHECK_OPTIONS_FROM_CONFIG_H
#define GPU_CHECK_OPTIONS_FROM_CONFIG_H

#include "plugin/cli/setup.h"

/* Reads the configuration, if this command is to read one, and applies its
 * lines. The flags must be applied afterwards. */
void options_from_config(struct setup *setup);

/* Puts the lines that were applied in front of the flags in the arguments, from
 * where a capture takes its `option` lines. */
void copy_config_to_arguments(struct setup *setup);

#endif
