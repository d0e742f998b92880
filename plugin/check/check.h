/* `collectd-gpu check`: holds collectd's configuration against this machine. */
#ifndef GPU_CHECK_H
#define GPU_CHECK_H

#include "plugin/cli/setup.h"

/* Returns the exit status. */
int check_run(struct setup *setup);

#endif
