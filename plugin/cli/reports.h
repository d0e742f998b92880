/* The loop of show, explain and capture: it makes reports and prints them. */
#ifndef GPU_CLI_REPORTS_H
#define GPU_CLI_REPORTS_H

#include "plugin/cli/recorder.h"
#include "plugin/cli/setup.h"

/* Reads through the recorder, unless that is NULL. Returns the collector, for
 * setup_stop(). */
struct collector *make_reports(struct setup *setup, struct recorder *recorder);

/* `show` and `explain`. Returns the exit status. */
int show_run(struct setup *setup);

#endif
