#include "plugin/collector/unreadable.h"

/* These faults last until somebody changes the machine. */
static bool is_lasting(enum fault fault) {
  return fault == FAULT_ABSENT || fault == FAULT_NO_BRIDGE ||
         fault == FAULT_UNMOUNTED || fault == FAULT_DENIED;
}

static void remember(struct values *history, const struct value *value) {
  struct value *seen = values_find(history, value->metric, value->label);
  struct value now = *value;

  if (!isnan(value->number)) {
    now.number = 1;
  } else if (seen && seen->number == 1 && !is_lasting(value->cause.fault)) {
    return;
  } else if (!seen && (value->cause.fault == FAULT_NOT_GIVEN ||
                       value->cause.fault == FAULT_BUSY)) {
    /* A counter's first read gives no rate, and a bridge takes time to start.
     * So only a second such failure counts. */
    now.number = 0;
  }
  if (seen)
    *seen = now;
  else
    values_put(history, &now);
}

void unreadable_learn(struct values *history, const struct values *values) {
  for (size_t i = 0; i < values->count; i++)
    if (catalogue[values->item[i].metric].flags & ZERO_ASLEEP)
      remember(history, &values->item[i]);
}

void unreadable_drop_zeros(const struct values *history,
                           struct values *values) {
  for (size_t i = 0; i < values->count; i++) {
    struct value *value = &values->item[i];
    const struct value *seen =
        values_find(history, value->metric, value->label);

    if (value->cause.fault == FAULT_ASLEEP && seen && isnan(seen->number))
      *value = *seen;
  }
}
