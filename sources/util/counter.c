#include "sources/util/counter.h"

#include <math.h>

#define PERCENT_SLACK 5

static double difference(struct counter *counter, double total) {
  double change = counter->known ? total - counter->total : NAN;

  counter->known = total >= 0;
  counter->total = total;
  return change;
}

double counter_growth(struct counter *counter, double total) {
  double growth = difference(counter, total);

  return growth >= 0 ? growth : NAN;
}

double counter_growth_wrapping(struct counter *counter, double total,
                               double modulus, double most) {
  double growth = difference(counter, total);

  if (growth >= 0)
    return growth;
  growth += modulus;
  return growth >= 0 && growth <= most ? growth : NAN;
}

double tally_update(struct tally *tally, double total) {
  if (isnan(total))
    return NAN;

  double change = difference(&tally->counter, total);

  if (!isnan(change))
    tally->events += change < 0 ? total : change;
  return tally->events;
}

double counter_rate(struct counter *counter, double total, double now) {
  double elapsed = now - counter->time;
  double growth = counter_growth(counter, total);

  counter->time = now;
  return elapsed > 0 ? growth / elapsed : NAN;
}

double percent_of(double part, double whole) {
  double percent = whole > 0 ? 100 * part / whole : NAN;

  if (!(percent >= 0 && percent <= 100 + PERCENT_SLACK))
    return NAN;
  return percent > 100 ? 100 : percent;
}
