/* What every command starts from: its arguments, the plugin's options, and the
 * machine or board to read. */
#ifndef GPU_CLI_SETUP_H
#define GPU_CLI_SETUP_H

#include "plugin/board/board.h"
#include "plugin/cli/arguments.h"
#include "plugin/collector/collector.h"

/* It must last as long as the process, since a worker that is stuck in the
 * kernel may outlive main(). */
struct setup {
  struct arguments arguments;
  struct options options;
  struct host host;
  struct board *board;     /* NULL without --board */
  struct machine *machine; /* the board's, or the host's */
  struct config *config;   /* collectd's; NULL if none was read */

  /* `top` goes on if the default configuration is unreadable or wrong. This
   * then says so, in one printable line. Otherwise it is empty. */
  char config_warning[MESSAGE_SIZE];
};

/* Fills in the rest from the arguments. Exits if one of them is wrong. The
 * options come from the board, then from collectd's configuration, and then
 * from the flags. For `check`, the faults of the configuration are left in its
 * findings. */
void setup_configure(struct setup *setup);

/* Ends the collector, and any read of the board that hangs. */
void setup_stop(struct setup *setup, struct collector *collector);

#endif
