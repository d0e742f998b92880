/* rknpu's `load` holds only the numbers of cores, and their loads. */
#include "sources/core/capture_rule.h"

CAPTURE_PUBLIC(files, "*/rknpu/load");
