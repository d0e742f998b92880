/* The regular expressions of the Device option. */
#ifndef GPU_COLLECTOR_PATTERN_H
#define GPU_COLLECTOR_PATTERN_H

#include <stdbool.h>

/* Is it a POSIX extended expression that is safe to give to the C library? */
bool pattern_is_valid(const char *pattern);

/* The pattern must be valid. */
bool pattern_matches(const char *pattern, const char *text);

#endif
