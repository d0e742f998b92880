/* The GPU behind the stand-ins: 6 SMs of 48 warps, running a kernel whose
 * blocks have 8 warps. A test steers it through files in $STANDIN_DEVICE:
 *
 *   blocks   of the kernel; none if absent
 *   duty     it runs for this many ms in every 21; all of them if absent
 *   calls    written here: a line for each event that a test may look for
 *
 * The rest are described where they are used. */
#ifndef TEST_NVIDIA_DEVICE_H
#define TEST_NVIDIA_DEVICE_H

#include <stdbool.h>

#define DEVICE_ADDRESS "0000:01:00.0"

enum { SMS = 6, WARPS_PER_SM = 48, WARPS_PER_BLOCK = 8, PERIOD_MS = 21 };

/* Running totals, as the hardware counts them. */
struct work {
  double ms, busy_ms, sm_ms, warp_ms;
};

/* Adds the work done between two moments of a period. */
void device_run(struct work *work, double from_ms, double to_ms);

/* Valid until the next call. */
const char *device_path(const char *name);

bool device_has(const char *name);
const char *device_text(const char *name, const char *otherwise);
int device_number(const char *name, int otherwise);
void device_record(const char *event);
double device_now_ms(void);

#endif
