/* What a task's samples and reads say about whether its GPU works. */
#ifndef GPU_COLLECTOR_TASK_HEALTH_H
#define GPU_COLLECTOR_TASK_HEALTH_H

#include "plugin/collector/task.h"

/* Call after a sample that took `seconds`. The last argument is what
 * shared_pause->slow_reads_ended was when the sample began. */
void task_judge_sample(struct task *task, double seconds,
                       unsigned slow_reads_ended_before);

/* Why the values of a read show the GPU to be down, or NULL. */
const char *task_why_down(struct task *task, const struct values *values);

/* Call after a read, to notice a rebind since the last one. */
void task_check_binding(struct task *task);

#endif
