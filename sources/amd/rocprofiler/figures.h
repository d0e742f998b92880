/* The figures of the rocprofiler bridge, and their arithmetic. */
#ifndef GPU_ROCPROFILER_FIGURES_H
#define GPU_ROCPROFILER_FIGURES_H

#include <stdbool.h>
#include <stddef.h>

enum { FIGURES = 53 };

/* These counters are read in every window, because the other figures depend on
 * them. */
enum { CYCLES, BUSY_CYCLES, WAVES, WAVE_CYCLES, COMMON_FIGURES };

/* What the counters of one node gave between a start and a stop. */
struct counting_window {
  double seconds;
  bool saturated;
  bool has[FIGURES];
  double value[FIGURES];
};

/* The sum of all the windows of one answer. */
struct totals {
  size_t nodes;
  bool saturated;
  bool counted[FIGURES];
  struct fraction {
    double numerator, denominator;
  } ratio[FIGURES];
};

/* The SDK's name for the counter that the figure comes from. */
const char *figure_counter(size_t figure);

/* Adds the record of one hardware instance. */
void window_add(struct counting_window *window, size_t figure, double value);

void totals_add(struct totals *totals, const struct counting_window *window);

/* Adds the values, and the reason for any that are withheld, to the answer. */
void totals_serve(const struct totals *totals);

#endif
