/* Patterns for the lines that drivers write to the kernel's log.
 *
 * A pattern must match from the start of the line, so that a process's name
 * later in some line cannot pass for a driver's words. It need not reach the
 * end. These characters are special:
 *
 *   @        a device's name
 *   #        a decimal number
 *   %        the rest of a word, which may be nothing
 *   {TEXT}   TEXT or nothing; these cannot be nested
 *   a space  one or more spaces
 */
#ifndef GPU_LINUX_LOG_PATTERN_H
#define GPU_LINUX_LOG_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

struct log_match {
  const char *end;    /* of the text that the pattern covers */
  const char *device; /* NULL if the pattern has no @ */
  size_t device_length;
};

bool log_pattern_matches(const char *pattern, const char *text,
                         struct log_match *match);

#endif
