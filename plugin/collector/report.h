/* Turns what a GPU's readers brought into its one report. */
#ifndef GPU_SUMMARY_H
#define GPU_SUMMARY_H

#include "plugin/collector/inventory.h"

/* `values` is scratch space, kept by the caller so that it is allocated once.
 */
void summarise(struct device *device, const struct settings *settings,
               double now, struct values *values, struct sink *sink);

/* Does the reader give anything that is switched on? */
bool reader_is_wanted(const struct reader *reader,
                      const struct settings *settings);

#endif
