/* A stand-in for GPUs of 6 SMs, as the driver and CUPTI show them. */
#ifndef TEST_TRACE_DEVICE_H
#define TEST_TRACE_DEVICE_H

#include <stdbool.h>
#include <stddef.h>

/* A kernel that comes once in every period. It has no times if end is 0. */
struct launch {
  int start_us, end_us;
  int blocks, threads, registers, shared, device;
};

/* Launches are in the order of their starts. */
void device_run(const struct launch *launches, size_t count, int period_us);

/* Launches what is due soon, and returns the buffers that are full and done. */
void device_tick(void);

/* Borrows a buffer and returns it, as CUPTI may in a forked child. */
void device_use_in_child(void);

/* Is this word in the environment's FAULT? */
bool device_has(const char *fault);

#endif
