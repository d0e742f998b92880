/* The few figures that top keeps a history of, and the values behind them. */
#ifndef GPU_TOP_FIGURES_H
#define GPU_TOP_FIGURES_H

#include "plugin/top/canvas.h"

enum figure {
  FIGURE_AWAKE,
  FIGURE_BUSY,
  FIGURE_USED,
  FIGURE_CLOCK,
  FIGURE_MEMORY,
  FIGURE_TEMPERATURE,
  FIGURE_POWER,
  FIGURE_COUNT
};

struct figure_info {
  const char *name;
  const char *meaning;
  enum style style;
  enum metric metrics[4]; /* the best first; M_NONE ends the list */
};

extern const struct figure_info figures[FIGURE_COUNT];

/* The best of the figure's values that is known. If none is, one that says why.
 * Never NULL. */
const struct value *figure_value(const struct values *values,
                                 enum figure figure);

/* The same, among the values of a metric with labels. */
const struct value *any_value_of(const struct values *values,
                                 enum metric metric);

/* The clock that the GPU may reach now, or NAN. */
double clock_ceiling(const struct values *values);

#endif
