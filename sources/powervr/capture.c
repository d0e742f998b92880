/* The DDK's files that hold only figures and states. */
#include "sources/core/capture_rule.h"

CAPTURE_PUBLIC(files, "*/pvr/status", "*/pvr/driver_stats", "*/pvr/gpu*/status",
               "*/pvr/gpu*/utilisation_stats", "/proc/pvr");
