/* Running totals, turned into growth, rates and shares.
 *
 * A result is NAN unless this reading and the previous one are both known, and
 * the total has not fallen. So after a first reading, a gap or a reset, one
 * value is missing, and there is never a spike. Set the struct to zeros to
 * forget the previous reading. */
#ifndef GPU_UTIL_COUNTER_H
#define GPU_UTIL_COUNTER_H

#include <stdbool.h>

struct counter {
  bool known;
  double total;
  double time;
};

double counter_growth(struct counter *counter, double total);

/* For a counter that wraps at `modulus`. A fall counts as a wrap if that means
 * growth of at most `most`, and else as a reset. */
double counter_growth_wrapping(struct counter *counter, double total,
                               double modulus, double most);

/* A count of events since the first reading, from a driver's counter that
 * starts again at 0 when the driver does. It starts as zeros. */
struct tally {
  struct counter counter;
  double events;
};

/* Returns the count, which never falls, or NAN if `total` is NAN. The events of
 * such a gap are added by the next reading. */
double tally_update(struct tally *tally, double total);

/* Growth per second. */
double counter_rate(struct counter *counter, double total, double now);

/* 100 x part / whole. The two are never read at quite the same moment, so a
 * result slightly above 100 becomes 100. Returns NAN if it is far above 100, or
 * if `whole` is 0. */
double percent_of(double part, double whole);

#endif
