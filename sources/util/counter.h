/* Running totals, turned into growth, rates and shares.
 *
 * Every result is NAN unless this reading and the one before are both known
 * and fit together. So a first reading, a gap and a reset cost one value and
 * never give a spike. A counter of all zeros has no history. */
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

/* Growth for each second. */
double counter_rate(struct counter *counter, double total, double now);

/* 100 x part / whole. The two are never read at quite the same moment, so a
 * slight excess is 100; a large one is NAN, as is a whole of 0. */
double percent_of(double part, double whole);

#endif
