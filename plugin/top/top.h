/* `collectd-gpu top`: a live view of the GPUs. */
#ifndef GPU_TOP_H
#define GPU_TOP_H

#include "plugin/cli/setup.h"

/* Returns the exit status. */
int top_run(struct setup *setup);

#endif
