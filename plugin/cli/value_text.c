#include "plugin/cli/value_text.h"

#include "sources/core/file.h"

#include <stdio.h>

static const struct {
  const char *key; /* for JSON */
  const char *cure;
} faults[] = {
    [FAULT_NONE] = {"", NULL},
    [FAULT_ABSENT] = {"absent", NULL},
    [FAULT_NO_BRIDGE] = {"absent", "install collectd-gpu-bridges; if it lacks "
                                   "this one, see `make left-out`"},
    [FAULT_VANISHED] = {"vanished", "look in the kernel's log for a reset"},
    [FAULT_UNMOUNTED] = {"unmounted", "mount -t debugfs none " DEBUGFS},
    [FAULT_DENIED] = {"denied", "run as root"},
    [FAULT_BUSY] = {"busy", NULL},
    [FAULT_IO] = {"error", "look in the kernel's log"},
    [FAULT_SHORTAGE] = {"error",
                        "raise collectd's limit on open files or memory"},
    [FAULT_MALFORMED] = {"malformed", "report it, with a capture"},
    [FAULT_TOO_LARGE] = {"too-large", "report it, with a capture"},
    [FAULT_RANGE] = {"out-of-range", "report it, with a capture"},
    [FAULT_NOT_GIVEN] = {"not-given", NULL},
    [FAULT_ASLEEP] = {"asleep",
                      "none needed: it returns when the GPU has work"},
    [FAULT_PAUSED] = {"paused", "none needed: it returns in a few seconds"},
    [FAULT_LEFT_TO_DAEMON] = {"left-to-collectd",
                              "have collectd collect it, or add --read-anyway, "
                              "which disturbs collectd's values"},
    [FAULT_WITHHELD] = {"withheld", NULL},
    [FAULT_UNAVAILABLE] = {"withheld", NULL},
    [FAULT_OVERDUE] = {"overdue", "look in the kernel's log, or raise Timeout"},
    [FAULT_SWITCHED_OFF] = {"switched-off", NULL},
};

const char *metric_meaning(enum metric metric) {
  static const char *const meanings[] = {
#define METRIC(id, kind, name, group, flags, meaning) [M_##id] = (meaning),
#include "sources/core/all.def"
  };

  return meanings[metric];
}

void value_identifier(char identifier[IDENTIFIER_SIZE],
                      const struct value *value) {
  char name[NAME_SIZE];

  metric_name(name, value->metric, value->label);
  snprintf(identifier, IDENTIFIER_SIZE, "%s-%s", kind_of(value->metric)->type,
           name);
}

void value_describe(struct value_text *text, const struct value *value) {
  const struct cause *cause = &value->cause;
  const char *cure = isnan(value->number) ? faults[cause->fault].cure : NULL;

  value_identifier(text->identifier, value);
  text->fault_key = isnan(value->number) ? faults[cause->fault].key : "";
  text->origin = cause->origin ? cause->origin : "";
  text->reason = cause->reason ? cause->reason : "";
  text_copy(text->cure, sizeof text->cure, cure ? cure : "");
  if (cause->fault == FAULT_SWITCHED_OFF) {
    snprintf(text->cure, sizeof text->cure, "Collect \"%s\"", text->reason);
    text->reason = "";
  }
}
