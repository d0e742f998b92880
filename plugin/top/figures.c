#include "plugin/top/figures.h"

const struct figure_info figures[FIGURE_COUNT] = {
    [FIGURE_AWAKE] = {"awake", "powered", STYLE_AWAKE, {M_AWAKE_SHARE}},
    [FIGURE_BUSY] = {"busy", "had any work", STYLE_BUSY, {M_BUSY}},
    [FIGURE_USED] = {"used",
                     "shader cores",
                     STYLE_USED,
                     {M_SHADER_ACTIVE, M_SHADER_ACTIVE_ESTIMATE}},
    [FIGURE_CLOCK] = {"clock", "", STYLE_SENSOR, {M_CLOCK_CORE}},
    [FIGURE_MEMORY] = {"memory", "", STYLE_SENSOR, {M_MEMORY_FULL}},
    [FIGURE_TEMPERATURE] = {"temp",
                            "",
                            STYLE_SENSOR,
                            {M_TEMPERATURE_CORE, M_TEMPERATURE_JUNCTION}},
    [FIGURE_POWER] = {"power",
                      "",
                      STYLE_SENSOR,
                      {M_POWER_GPU, M_POWER_SHARED, M_POWER_BOARD}},
};

static const struct value no_reader = {
    .number = NAN,
    .cause = {FAULT_NONE, NULL,
              "the plugin has no way to read it from this driver"}};

const struct value *figure_value(const struct values *values,
                                 enum figure figure) {
  const struct value *best = &no_reader;

  for (const enum metric *metric = figures[figure].metrics; *metric; metric++) {
    const struct value *value = values_find(values, *metric, "");

    if (value && !isnan(value->number))
      return value;
    if (value && (best == &no_reader || (best->cause.fault == FAULT_ABSENT &&
                                         value->cause.fault != FAULT_ABSENT)))
      best = value;
  }
  return best;
}

const struct value *any_value_of(const struct values *values,
                                 enum metric metric) {
  const struct value *best = &no_reader;

  for (size_t i = 0; i < values->count && isnan(best->number); i++)
    if (values->item[i].metric == metric)
      best = &values->item[i];
  return best;
}

double clock_ceiling(const struct values *values) {
  double limit = values_number(values, M_CLOCK_LIMIT);

  return isnan(limit) ? values_number(values, M_CLOCK_MAX) : limit;
}
