/* gpu_stats holds only the names of queues, and their figures. */
#include "sources/core/capture_rule.h"

CAPTURE_PUBLIC(files, "*/gpu_stats");
