/* Merges the values of a GPU's readers into one report, and sends it. */
#ifndef GPU_COLLECTOR_REPORT_H
#define GPU_COLLECTOR_REPORT_H

#include "plugin/collector/inventory.h"

/* `values` is scratch space, kept by the caller so that it is allocated once.
 */
void report_device(struct device *device, const struct settings *settings,
                   double now, double interval, struct values *values,
                   struct sink *sink);

/* Has the reader anything to read on this GPU, as it is now? */
bool reader_applies(const struct reader *reader, const struct device *device);

/* Does the reader give anything that is switched on? */
bool reader_is_wanted(const struct reader *reader,
                      const struct settings *settings);

struct host_state {
  struct host_info info;
  double npus, main_devices;
  struct last_names last_names;
};

/* The same for the host. `gpus` is the last value of the report. */
void report_host(struct host_state *host, const struct settings *settings,
                 const struct value *gpus, struct values *values,
                 struct sink *sink);

#endif
