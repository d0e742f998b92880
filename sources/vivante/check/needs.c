/* The rights that galcore's bridge needs. It also reads gc/info, but so does
 * its reader, which then reports the lack of that right. */
#include "sources/bridge/needs.h"

BRIDGE_NEEDS(galcore_idle, .bridge = "galcore-idle", .node = "/dev/galcore");
