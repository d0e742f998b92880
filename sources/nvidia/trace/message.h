/* What the tracing library sends to the receiver: datagrams, each a header and
 * up to TRACE_KERNELS_MAX kernels, in the machine's byte order. Times are
 * nanoseconds of CLOCK_MONOTONIC.
 *
 * Each GPU has a socket. That of a GPU on the PCI bus has the address added to
 * its path, without the function: /run/collectd-gpu/trace-0000:01:00. */
#ifndef GPU_TRACE_MESSAGE_H
#define GPU_TRACE_MESSAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define MILLISECONDS(n) ((n)*UINT64_C(1000000))

/* A process sends this often, with or without kernels. */
#define TRACE_PERIOD MILLISECONDS(100)

/* For the error in a sender's conversion from CUPTI's clock. */
#define TRACE_CLOCK_SLACK MILLISECONDS(100)

/* As `complete_until`: the process is exiting, and nothing more will come. */
#define TRACE_ENDED UINT64_MAX

enum {
  TRACE_MAGIC = 0x31544743, /* "CGT1" */
  TRACE_KERNELS_MAX = 1024,
};

struct trace_gpu {
  uint32_t sms;
  uint32_t compute_major;
  uint32_t threads_per_sm, blocks_per_sm, registers_per_sm;
  uint32_t shared_per_sm, shared_reserved_per_block; /* bytes */
};

struct trace_header {
  uint32_t magic;
  struct trace_gpu gpu;
  uint64_t process;        /* a unique number; pids can repeat */
  uint64_t complete_until; /* the kernels that ran before this have been sent */
  uint64_t lost_at;        /* when kernels were last dropped, or 0 */
};

struct trace_kernel {
  uint64_t start, end;
  uint32_t blocks;
  uint32_t threads_per_block, registers_per_thread, shared_per_block;
};

struct trace_message {
  struct trace_header header;
  struct trace_kernel kernel[TRACE_KERNELS_MAX];
};

_Static_assert(sizeof(struct trace_header) == 56 &&
                   sizeof(struct trace_kernel) == 32,
               "no padding, so that 32-bit and 64-bit programs agree");

static inline uint64_t trace_now(void) {
  struct timespec now;

  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * MILLISECONDS(1000) + (uint64_t)now.tv_nsec;
}

/* Checks `size` untrusted bytes that arrived at the time `now`, and counts
 * their kernels. Returns false if they are not a message, or hold impossible
 * values. */
bool trace_parse(const void *bytes, size_t size, uint64_t now,
                 struct trace_message *message, size_t *kernels);

#endif
