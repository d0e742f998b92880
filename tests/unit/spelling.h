/* Catches misspelt identifiers, such as "amd0/percent-bussy", in tests that
 * assert that a value is absent. */
#ifndef TEST_SPELLING_H
#define TEST_SPELLING_H

#include "plugin/collector/options.h"

/* Could the plugin send this instance, and this name with some label? */
bool spelling_is_possible(const char *identifier,
                          const struct options *options);

void spelling_see_sent(const char *identifier);

/* If the name has a label, the program fails at its exit unless that name has
 * been sent, for any instance. */
void spelling_expect_sent(const char *identifier, const char *file, int line);

#endif
