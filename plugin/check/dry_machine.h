/* A machine on which readers can run without any effect on the GPU, or on a
 * collectd that is reading it.
 *
 * While `measuring` is set, it reads no driver's file: it only finds out if the
 * read would be allowed, and then fails with EAGAIN. It never starts a bridge
 * or a perf event. */
#ifndef GPU_CHECK_DRY_MACHINE_H
#define GPU_CHECK_DRY_MACHINE_H

#include "plugin/check/config.h"
#include "plugin/check/rights.h"
#include "plugin/cli/setup.h"

struct dry_machine {
  struct machine machine;
  const struct setup *setup;
  bool measuring;

  struct buffer attempts; /* the files that were not read, each with a NUL */
  struct obstacle bridge_obstacle; /* set when a bridge is refused */
};

void dry_machine_init(struct dry_machine *dry, const struct setup *setup);

/* 0 if the file could be read, or else an errno. It reads nothing. */
int dry_machine_test(const struct dry_machine *dry, const char *path);

/* Has a reader tried to measure with this file? */
bool dry_machine_was_asked(const struct dry_machine *dry, const char *path);

#endif
