#include "plugin/collector/health.h"

#include "plugin/collector/reader_thread.h"

#include <stdio.h>

#define WAS_RESET "the driver has reported a hang"

static const char *why_down(const struct device *device,
                            const struct assignment *primary) {
  if (!device->had_driver)
    return "it has no driver";
  if (!device->present)
    return LEFT_THE_BUS;
  if (!primary)
    return "there is not enough memory, or no thread, to read it";
  if (!primary->fresh)
    return READ_IS_OVERDUE;
  return primary->task->result.down_reason;
}

static void log_change(const struct device *device, const char *down_reason,
                       struct sink *sink) {
  if (down_reason && !device->down_reason)
    sink_log(sink, LEVEL_WARNING, device->instance, "down: %s", down_reason);
  else if (!down_reason && device->down_reason)
    sink_log(sink, LEVEL_INFO, device->instance, "up again");
  else if (down_reason != device->down_reason && !device->present)
    sink_log(sink, LEVEL_INFO, device->instance, "still down: %s", down_reason);
}

/* Returns the reason for a new outage that gauge-up does not show, or NULL. */
static const char *count_outages(struct device *device, double now) {
  const char *reason = device->outages.sighted.reason;
  char text[MESSAGE_SIZE];

  if (!device->had_driver ||
      !outages_count(&device->outages, device->down_reason) ||
      device->down_reason)
    return NULL;
  snprintf(text, sizeof text, "a brief outage: %s", reason);
  log_add(&device->states.log, now, LEVEL_WARNING, text);
  return reason;
}

void health_report(struct device *device, const struct assignment *primary,
                   double now, struct values *values, struct sink *sink) {
  const char *down_reason = why_down(device, primary);

  log_change(device, down_reason, sink);
  device->down_reason = down_reason;
  episode_update(&device->episodes, EPISODE_DOWN, down_reason, device->instance,
                 sink);
  episode_update(&device->episodes, EPISODE_BRIEF_OUTAGE,
                 count_outages(device, now), device->instance, sink);
  values_put(values, &(struct value){.metric = M_UP,
                                     .number = !down_reason,
                                     .cause.reason = down_reason});
  values_put(values, &(struct value){.metric = M_OUTAGES,
                                     .number = device->outages.total});
}

void health_raise_events(struct device *device, double now,
                         const struct values *values, struct sink *sink) {
  /* Resets from before the first total are not news. */
  double resets = values_number(values, M_RESETS);
  bool was_reset = resets > device->resets;

  if (!isnan(resets))
    device->resets = resets;
  if (was_reset)
    log_add(&device->states.log, now, LEVEL_WARNING, WAS_RESET);
  episode_update(&device->episodes, EPISODE_RESET, was_reset ? WAS_RESET : NULL,
                 device->instance, sink);

  /* Another reader may have replaced the false load by a true one. */
  bool is_replaced = values_number(values, M_BUSY_SUSPECT) == 0;

  episode_update(&device->episodes, EPISODE_FALSE_LOAD,
                 is_replaced ? NULL : device->false_load, device->instance,
                 sink);
}
