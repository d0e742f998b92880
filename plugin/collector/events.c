#include "plugin/collector/events.h"

#include <stdio.h>

static const struct {
  enum metric metric;
  enum severity severity;
  const char *beginning, *end;
} kinds[] = {
    [EPISODE_DOWN] = {M_UP, SEVERITY_FAILURE, "down", "up again"},
    [EPISODE_BRIEF_OUTAGE] = {M_OUTAGES, SEVERITY_WARNING, "a brief outage",
                              "no new outage"},
    [EPISODE_RESET] = {M_RESETS, SEVERITY_WARNING, "reset", "no new reset"},
    [EPISODE_FALSE_LOAD] = {M_BUSY_SUSPECT, SEVERITY_WARNING, "no percent-busy",
                            "the driver no longer gives a false load"},
};

void episode_update(struct episodes *episodes, enum episode_kind kind,
                    const char *reason, const char *instance,
                    struct sink *sink) {
  struct event event = {instance, kinds[kind].metric, SEVERITY_OKAY,
                        kinds[kind].end};
  char text[MESSAGE_SIZE];

  if (episodes->lasts[kind] == (reason != NULL))
    return;
  episodes->lasts[kind] = reason;
  if (reason) {
    snprintf(text, sizeof text, "%s: %s", kinds[kind].beginning, reason);
    event.severity = kinds[kind].severity;
    event.text = text;
  }
  if (sink->event)
    sink->event(sink, &event);
}
