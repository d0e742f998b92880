#include "plugin/collector/task_health.h"

#include "sources/linux/binding.h"

/* A short Interval shortens the timeout to what a busy processor can miss. */
#define HANG_SECONDS_MIN 2

#define EVERY_SENSOR_FAILS "every sensor fails"

/* How many sensors fail. It is 0 if any other works, or if the fault may be
 * this process's own. */
static unsigned failing_sensors(const struct values *values) {
  unsigned failing = 0;

  for (size_t i = 0; i < values->count; i++) {
    const struct value *value = &values->item[i];

    if (!(catalogue[value->metric].flags & SENSOR))
      continue;
    if (!isnan(value->number) || value->cause.fault == FAULT_SHORTAGE)
      return 0;
    failing += fault_is_failure(value->cause.fault);
  }
  return failing;
}

/* The GPU may have begun to suspend or resume during the reads that failed. */
static bool may_still_be_read(struct task *task) {
  if (!task->context.refusal.fault)
    task_check_power(task);
  return !task->context.refusal.fault;
}

/* A sample reads only some of the GPU's sensors. So one that fails alone, or
 * that has always failed, is no sign of an outage. */
static const char *outage_in_sample(struct task *task, bool hung) {
  unsigned failing = failing_sensors(&task->sample);

  task->had_readings |= failing == 0 && !task->context.refusal.fault;
  if (task->gone)
    return LEFT_THE_BUS;
  if (hung)
    return READ_IS_OVERDUE;
  if (failing > 1 && task->had_readings && may_still_be_read(task))
    return EVERY_SENSOR_FAILS;
  return NULL;
}

static bool has_hung(const struct task *task, double seconds,
                     unsigned slow_reads_ended_before) {
  return seconds > HANG_SECONDS_MIN && seconds > task->context.reader.timeout &&
         atomic_load(&task->shared_pause->slow_reads_begun) ==
             slow_reads_ended_before;
}

void task_judge_sample(struct task *task, double seconds,
                       unsigned slow_reads_ended_before) {
  bool hung = has_hung(task, seconds, slow_reads_ended_before);

  outage_see_sample(&task->watch, outage_in_sample(task, hung));
}

const char *task_why_down(struct task *task, const struct values *values) {
  if (task->context.dead)
    return "its driver says that the firmware is dead";
  return failing_sensors(values) > 0 && may_still_be_read(task)
             ? EVERY_SENSOR_FAILS
             : NULL;
}

/* If the GPU is down, the report itself counts the outage. */
void task_check_binding(struct task *task) {
  if (task->result.down_reason)
    task->watch.binding = 0;
  else if (outage_see_binding(&task->watch,
                              binding_number(&task->context.reader)))
    task->result.files_changed = true;
}
