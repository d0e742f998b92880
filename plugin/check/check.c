#include "plugin/check/check.h"

int check_run(struct setup *setup) {
  (void)setup;
  fail(EXIT_USAGE, "check is not in this build");
}
