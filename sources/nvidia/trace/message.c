#include "sources/nvidia/trace/message.h"

#include <string.h>

static bool within(uint32_t number, uint32_t least, uint32_t most) {
  return number >= least && number <= most;
}

static bool header_is_sound(const struct trace_header *header,
                            uint64_t latest) {
  const struct trace_gpu *gpu = &header->gpu;

  return header->magic == TRACE_MAGIC && within(gpu->sms, 1, 4096) &&
         within(gpu->threads_per_sm, 32, 16384) &&
         within(gpu->blocks_per_sm, 1, 512) && gpu->registers_per_sm &&
         gpu->shared_per_sm && header->lost_at <= latest &&
         (header->complete_until <= latest ||
          header->complete_until == TRACE_ENDED);
}

static bool kernel_is_sound(const struct trace_kernel *kernel,
                            const struct trace_gpu *gpu, uint64_t latest) {
  return kernel->start <= kernel->end && kernel->end <= latest &&
         kernel->blocks &&
         within(kernel->threads_per_block, 1, gpu->threads_per_sm);
}

bool trace_parse(const void *bytes, size_t size, uint64_t now,
                 struct trace_message *message, size_t *kernels) {
  const struct trace_header *header = &message->header;

  if (size < sizeof *header || size > sizeof *message ||
      (size - sizeof *header) % sizeof *message->kernel)
    return false;
  memcpy(message, bytes, size);
  *kernels = (size - sizeof *header) / sizeof *message->kernel;
  for (size_t i = 0; i < *kernels; i++)
    if (!kernel_is_sound(&message->kernel[i], &header->gpu,
                         now + TRACE_CLOCK_SLACK))
      return false;
  return header_is_sound(header, now + TRACE_CLOCK_SLACK);
}
