/* The collectd-gpu command. It runs the plugin's collector, and prints the
 * reports instead of sending them. */
#include "plugin/check/check.h"
#include "plugin/cli/capture.h"
#include "plugin/cli/daemon.h"
#include "plugin/cli/reports.h"
#include "plugin/cli/run.h"
#include "plugin/top/top.h"

/* Static, since a worker that is stuck in the kernel may outlive main(). */
static struct setup setup;

int main(int argc, char **argv) {
  static int (*const commands[COMMANDS])(struct setup *) = {
      [COMMAND_SHOW] = show_run,
      [COMMAND_TOP] = top_run,
      [COMMAND_EXPLAIN] = show_run,
      [COMMAND_CAPTURE] = capture_run,
      [COMMAND_RUN] = run_traced};

  arguments_parse(&setup.arguments, argc, argv);
  if (setup.arguments.command == COMMAND_CHECK)
    return check_run(&setup);
  setup_configure(&setup);
  if (!setup.board && !setup.arguments.read_anyway)
    daemon_give_way(&setup.options);
  return commands[setup.arguments.command](&setup);
}
