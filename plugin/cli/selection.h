/* The names that `explain NAME` takes. A name is TYPE-NAME, a NAME alone or a
 * group, in any letter case. It may have the wildcards of a shell, and an
 * instance before it, as in "tegra0/percent-busy" or "edge7/gpu-tegra0/busy".
 */
#ifndef GPU_CLI_SELECTION_H
#define GPU_CLI_SELECTION_H

#include "sources/core/values.h"

/* Exits with a message if no machine has a value of this name. */
void selection_check(const char *name);

bool selection_has(const char *name, const char *instance,
                   const struct value *value);

#endif
