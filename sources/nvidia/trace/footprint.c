/* The units of allocation are those of cuda_occupancy.h in CUDA 13.0. */
#include "sources/nvidia/trace/footprint.h"

enum { WARP_THREADS = 32, REGISTER_UNIT = 256, REGISTER_FILES = 4 };

static uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }

static uint64_t round_up(uint64_t number, uint64_t unit) {
  return (number + unit - 1) / unit * unit;
}

static uint64_t blocks_that_fit_an_sm(const struct trace_kernel *kernel,
                                      const struct trace_gpu *gpu,
                                      uint64_t block_warps) {
  uint64_t warp_registers = round_up(
      (uint64_t)kernel->registers_per_thread * WARP_THREADS, REGISTER_UNIT);
  uint64_t block_shared = round_up((uint64_t)kernel->shared_per_block +
                                       gpu->shared_reserved_per_block,
                                   gpu->compute_major >= 8 ? 128 : 256);
  uint64_t fit = gpu->blocks_per_sm;

  if (warp_registers) {
    uint64_t file_warps =
        gpu->registers_per_sm / REGISTER_FILES / warp_registers;

    fit = least(fit, file_warps * REGISTER_FILES / block_warps);
  }
  if (block_shared)
    fit = least(fit, gpu->shared_per_sm / block_shared);
  fit = least(fit, gpu->threads_per_sm / WARP_THREADS / block_warps);
  return fit ? fit : 1; /* it ran, so at least one block fits */
}

static int32_t share(uint64_t part, uint64_t whole) {
  return (int32_t)(least(part, whole) * WHOLE_GPU / whole);
}

struct footprint footprint_of(const struct trace_kernel *kernel,
                              const struct trace_gpu *gpu) {
  uint64_t block_warps =
      round_up(kernel->threads_per_block, WARP_THREADS) / WARP_THREADS;
  uint64_t resident =
      least(kernel->blocks,
            gpu->sms * blocks_that_fit_an_sm(kernel, gpu, block_warps));

  return (struct footprint){
      .sms = share(kernel->blocks, gpu->sms),
      .warps = share(resident * block_warps,
                     gpu->sms * (gpu->threads_per_sm / WARP_THREADS))};
}
