/* The figures of the rocprofiler bridge, and their arithmetic. */
#ifndef GPU_ROCPROFILER_FIGURES_H
#define GPU_ROCPROFILER_FIGURES_H

#include <stdbool.h>
#include <stddef.h>

enum { FIGURES = 53 };

/* The first figures' counters are in every window: the rest depend on them. */
enum { CYCLES, BUSY_CYCLES, WAVES, WAVE_CYCLES, COMMON_FIGURES };

/* What the counters of one node gave between a start and a stop. */
struct window {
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
  struct ratio {
    double above, below;
  } ratio[FIGURES];
};

/* The SDK's name for what the figure is made from. */
const char *figure_counter(size_t figure);

/* Takes in the record of one hardware instance. */
void window_add(struct window *window, size_t figure, double value);

void totals_add(struct totals *totals, const struct window *window);

/* Adds the values, and the reason for any that are withheld, to the answer. */
void totals_serve(const struct totals *totals);

#endif
