/* gpu_stats holds only the names of queues, and their figures. get_throttled is
 * a hexadecimal number with no "0x". */
#include "sources/core/capture_rule.h"

CAPTURE_PUBLIC(files, "*/gpu_stats", "*/get_throttled");
