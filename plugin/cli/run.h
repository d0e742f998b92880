/* `collectd-gpu run`: starts a program with its kernels traced. */
#ifndef GPU_CLI_RUN_H
#define GPU_CLI_RUN_H

#include "plugin/cli/setup.h"

/* Becomes the program. If it cannot, it exits with a status as env(1) has. */
int run_traced(struct setup *setup);

#endif
