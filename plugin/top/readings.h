/* The rows below a device's charts: clock, memory, temperature, power,
 * throttling and engines. A row begins with its main figure, and goes on with
 * the other values of its group for as long as the window is wide. */
#ifndef GPU_TOP_READINGS_H
#define GPU_TOP_READINGS_H

#include "plugin/top/canvas.h"

int count_reading_rows(const struct values *values);
void draw_readings(struct box box, const struct values *values, bool is_npu);

/* Draws "DOWN", "throttled" or "asleep". False if the device is none of these.
 */
bool put_state(struct pen *pen, const struct values *values);

/* Is the value an estimate, or a load that is flagged as unreliable? */
bool is_doubtful(const struct values *values, const struct value *value);

#endif
