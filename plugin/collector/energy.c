#include "plugin/collector/energy.h"

/* Reports this many intervals apart mean that collectd was held up. Nothing was
 * sampled meanwhile, so only one interval is known. */
#define LONGEST_WINDOW 2

/* Time counts only if the power was known at both its ends. */
static void add_sum(struct energy_meter *meter, const struct supply *supply,
                    struct values *values, double seconds) {
  const struct value *power = values_find(values, supply->power, "");
  struct value *given = values_find(values, supply->energy, "");
  bool is_known = power && !isnan(power->number);
  struct value sum = {supply->energy, .number = NAN,
                      .cause.fault = FAULT_NOT_GIVEN};

  if (!meter->source && given && !isnan(given->number))
    meter->source = ENERGY_FROM_COUNTER;
  else if (!meter->source && is_known)
    meter->source = ENERGY_FROM_POWER;
  if (meter->source == ENERGY_FROM_COUNTER)
    return;

  if (is_known && meter->knew_power)
    meter->joules += power->number * seconds;
  meter->knew_power = is_known;
  if (power)
    sum.cause = power->cause;
  if (is_known) {
    sum.number = meter->joules;
    sum.cause.reason = "the sum of the power over time";
  }
  if (given && meter->source)
    *given = sum;
  else if (power)
    values_put(values, &sum);
}

void energy_add(struct energy_meters *meters, struct values *values, double now,
                double interval) {
  double seconds = now - meters->reported_at;

  if (seconds > LONGEST_WINDOW * interval)
    seconds = interval;
  meters->reported_at = now;
  for (size_t i = 0; i < COUNT_OF(supplies); i++)
    add_sum(&meters->meter[i], &supplies[i], values, seconds);
}
