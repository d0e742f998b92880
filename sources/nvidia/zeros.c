#include "sources/nvidia/zeros.h"

enum {
  SOME_WORK = 1,  /* percent; samples of the load may well miss less */
  MUCH_WORK = 50, /* copies alone seldom make a GPU this busy */
};

#define LOAD METRICS(M_BUSY, M_BUSY_PEAK, M_MEMORY_BUSY)
#define COUNTERS                                                               \
  METRICS(M_SHADER_ACTIVE, M_SHADER_OCCUPANCY, M_TENSOR_ACTIVE,                \
          M_SHADER_ISSUE, M_L2_THROUGHPUT, M_MEMORY_THROUGHPUT,                \
          M_MEMORY_READ_THROUGHPUT, M_MEMORY_WRITE_THROUGHPUT)

static bool any_reaches(const struct values *values, const enum metric *metrics,
                        double least) {
  for (; *metrics; metrics++)
    if (values_number(values, *metrics) >= least)
      return true;
  return false;
}

static void withhold_zeros(struct values *values, const enum metric *metrics,
                           const char *reason) {
  for (; *metrics; metrics++) {
    struct value *value = values_find(values, *metrics, "");

    if (value && value->number == 0)
      value_withhold(value, reason);
  }
}

/* A bridge does not run while the GPU sleeps, and its values are then taken as
 * 0. If the GPU was awake for part of the interval, that 0 may be wrong. */
static void forget_partial_sleep(struct values *values,
                                 const enum metric *metrics) {
  if (!(values_number(values, M_AWAKE_SHARE) > 0))
    return;
  for (; *metrics; metrics++) {
    struct value *value = values_find(values, *metrics, "");

    if (value && value->number == 0 && value->cause.fault == FAULT_ASLEEP)
      value->number = NAN;
  }
}

void withhold_false_zero_load(struct values *values) {
  forget_partial_sleep(values, LOAD);
  if (values_number(values, M_BUSY_PEAK) == 0 &&
      any_reaches(values,
                  METRICS(M_BUSY, M_SHADER_ACTIVE, M_SHADER_ACTIVE_ESTIMATE),
                  SOME_WORK))
    withhold_zeros(values, LOAD, "NVML says 0 while the shaders are working");
}

void withhold_false_zero_counters(struct values *values) {
  const char *reason = "the counters say 0 while the GPU is busy";

  forget_partial_sleep(values, COUNTERS);
  if (values_number(values, M_SHADER_ACTIVE) == 0 &&
      any_reaches(values, METRICS(M_BUSY, M_BUSY_PEAK), MUCH_WORK)) {
    withhold_zeros(values, COUNTERS, reason);
    withhold_zeros(values, METRICS(M_BUSY), reason);
  }
}
