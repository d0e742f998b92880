/* This takes the place of the other files here where ncurses was not found. */
#include "plugin/top/top.h"

#include <stdlib.h>

int top_run(struct setup *setup) {
  (void)setup;
  fail(
      EXIT_FAILURE,
      "top is not in this build, because ncurses was not found: see "
      "install.md in the manual. `collectd-gpu show --watch` needs no ncurses");
}
