#include "plugin/top/top.h"

int top_run(struct setup *setup) {
  (void)setup;
  fail(EXIT_USAGE, "top is not in this build");
}
