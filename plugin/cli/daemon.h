/* A collectd whose gpu plugin reads the same machine as this command.
 *
 * While there is one, the readers leave out each read that would change what it
 * sends, and those values are taken from its last report instead. It may start
 * and stop at any time. plugin/collector/shared_report.h has its side. */
#ifndef GPU_CLI_DAEMON_H
#define GPU_CLI_DAEMON_H

#include "plugin/collector/options.h"

/* Makes each collector that uses these options give way to the daemon. */
void daemon_give_way(struct options *options);

/* Is it running now? Always false without daemon_give_way(). Any thread may
 * call this. */
bool daemon_is_running(void);

/* Was this value taken from the daemon's last report? */
bool daemon_gave(const struct value *value);

/* Has any read been left to the daemon so far? */
bool daemon_was_given_way(void);

#endif
