#include "sources/core/values.h"

#include "sources/util/buffer.h"

#include <stdlib.h>
#include <string.h>

const char *fault_text(enum fault fault) {
  static const char texts[][36] = {
      [FAULT_NONE] = "no fault",
      [FAULT_ABSENT] = "not there",
      [FAULT_NO_BRIDGE] = "not there",
      [FAULT_VANISHED] = "no longer there",
      [FAULT_UNMOUNTED] = "debugfs is not mounted",
      [FAULT_DENIED] = "permission denied",
      [FAULT_BUSY] = "no reading just now",
      [FAULT_IO] = "cannot be read",
      [FAULT_SHORTAGE] = "cannot be read",
      [FAULT_MALFORMED] = "malformed",
      [FAULT_TOO_LARGE] = "too large",
      [FAULT_RANGE] = "out of range",
      [FAULT_NOT_GIVEN] = "not given",
      [FAULT_ASLEEP] = "asleep",
      [FAULT_PAUSED] = "paused so that the GPU can sleep",
      [FAULT_LEFT_TO_DAEMON] = "left to the running collectd",
      [FAULT_WITHHELD] = "withheld",
      [FAULT_UNAVAILABLE] = "withheld",
      [FAULT_OVERDUE] = "no answer in time",
      [FAULT_SWITCHED_OFF] = "switched off",
  };

  return texts[fault];
}

bool fault_is_failure(enum fault fault) {
  return fault == FAULT_VANISHED || fault == FAULT_BUSY || fault == FAULT_IO ||
         fault == FAULT_SHORTAGE || fault == FAULT_MALFORMED ||
         fault == FAULT_TOO_LARGE || fault == FAULT_RANGE;
}

void value_withhold(struct value *value, const char *reason) {
  value->number = NAN;
  value->cause.fault = FAULT_WITHHELD;
  value->cause.reason = reason;
}

static bool has_metric(const struct values *values, enum metric metric) {
  size_t first = values->first[metric];

  return first < values->count && values->item[first].metric == metric;
}

struct value *values_find(const struct values *values, enum metric metric,
                          const char *label) {
  if (!has_metric(values, metric))
    return NULL;
  for (size_t i = values->first[metric]; i < values->count; i++)
    if (values->item[i].metric == metric &&
        strcmp(values->item[i].label, label) == 0)
      return &values->item[i];
  return NULL;
}

double values_number(const struct values *values, enum metric metric) {
  const struct value *value = values_find(values, metric, "");

  return value ? value->number : NAN;
}

static bool is_more_informative(const struct value *value,
                                const struct value *old) {
  if (!isnan(old->number))
    return false;
  if (!isnan(value->number))
    return true;

  /* A missing file says more than the missing bridge that could replace it. */
  if (old->cause.fault == FAULT_ABSENT && value->cause.fault == FAULT_NO_BRIDGE)
    return false;
  return (old->cause.fault == FAULT_ABSENT ||
          old->cause.fault == FAULT_NOT_GIVEN) &&
         value->cause.fault != FAULT_ABSENT;
}

bool values_put(struct values *values, const struct value *value) {
  struct value *old = values_find(values, value->metric, value->label);

  if (old) {
    if (is_more_informative(value, old))
      *old = *value;
    return true;
  }
  if (values->count == VALUES_MAX)
    return false;

  struct value *item =
      array_grow(values->item, values->count, &values->capacity, sizeof *item);

  if (!item)
    return false;
  values->item = item;
  if (!has_metric(values, value->metric))
    values->first[value->metric] = (uint16_t)values->count;
  item[values->count++] = *value;
  return true;
}

void values_free(struct values *values) {
  free(values->item);
  *values = (struct values){0};
}
