/* The names of RAPL's zones, such as "package-0" and "uncore". */
#include "sources/core/capture_rule.h"

CAPTURE_PUBLIC(files, "/sys/class/powercap/*/name");
