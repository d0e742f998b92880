#include "plugin/cli/run.h"

#include "plugin/cli/daemon.h"
#include "sources/core/launch.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_CANNOT_TRACE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* For a build without the family that defines it. */
__attribute__((weak)) bool launch_prepare(struct launch *launch) {
  strcpy(
      launch->problem,
      "this command was built without a family that can trace; see FAMILIES");
  return false;
}

int run_traced(struct setup *setup) {
  char **program = setup->arguments.program;
  struct launch launch = {.program = program[0],
                          .root = setup->options.root,
                          .settings = &setup->options.settings,
                          .daemon_runs = daemon_is_running()};

  if (!launch_prepare(&launch))
    fail(EXIT_CANNOT_TRACE, "cannot trace %s: %s", program[0], launch.problem);
  execvp(program[0], program);
  fail(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "%s: %s", program[0],
       strerror(errno));
}
