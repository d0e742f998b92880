/* `collectd-gpu capture`: saves what the plugin reads, as a board. */
#ifndef GPU_CLI_CAPTURE_H
#define GPU_CLI_CAPTURE_H

#include "plugin/cli/setup.h"

/* Returns the exit status. */
int capture_run(struct setup *setup);

#endif
