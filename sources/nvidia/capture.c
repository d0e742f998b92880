/* The driver's power settings. The file "information" beside them has the GPU's
 * UUID, and must not be listed here. */
#include "sources/core/capture_rule.h"

CAPTURE_PUBLIC(files, "/proc/driver/nvidia/gpus/*/power");
