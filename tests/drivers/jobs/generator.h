/* The job generator plays both an application and the GPU, inside the guest. It
 * submits real jobs to the driver, and ends each by raising an interrupt. */
#ifndef GPU_TESTS_GENERATOR_H
#define GPU_TESTS_GENERATOR_H

#include <stdbool.h>
#include <stdint.h>

struct frame {
  unsigned core;
  unsigned jobs; /* that are queued together */
  double busy;   /* seconds, of all the jobs */
  bool hangs;    /* its jobs are submitted, and never end */
};

/* Each driver's file has these two. `device` is the open render node. */
void allocate_buffer(int device, uint32_t bytes);
void run_frame(int device, const struct frame *frame);

/* The rest is for them to call. Times are in seconds. */
double now(void);
void sleep_until(double when);

/* Says that the GPU worked from then until now. Tests compare against this. */
void record_work(double began);

/* Ends the program if it fails. */
void call_driver(int device, unsigned long request, void *argument);

/* The register that the driver sees at 0x38000000 + offset. */
volatile uint32_t *gpu_register(uint32_t offset);

/* By its number in the device tree. */
void raise_interrupt(unsigned number);

#endif
