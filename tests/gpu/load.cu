/* A load of known size, for check.py.
 *
 *   load info          bus address, SMs, warps of an SM and of a block, name
 *   load hold BLOCKS   says "running", and runs until its input ends
 *   load half BLOCKS   the same, but it rests for as long as each kernel took
 *   load fill BLOCKS   as `hold`, but the blocks take no shared memory
 *   load time BLOCKS   the seconds that a queue of 1 ms kernels takes
 *
 * Except in `fill`, each block takes all the shared memory that it may, so no
 * two share an SM. */
#include <cuda_runtime.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
  WARP = 32,
  WARPS_PER_BLOCK = 8,
  HELD_KERNEL_MS = 20, /* long enough for the gaps between them not to count */
  TIMED_KERNELS = 1000,
  WARM_UP_KERNELS = 100,
};

static int shared_bytes;

static void check(cudaError_t error) {
  if (error != cudaSuccess) {
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
    exit(1);
  }
}

static __device__ unsigned long long nanoseconds() {
  unsigned long long now;

  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

static __global__ void spin(unsigned long long duration) {
  unsigned long long start = nanoseconds();

  while (nanoseconds() - start < duration) {
  }
}

static void run(int blocks, int milliseconds, int kernels) {
  const int threads = WARPS_PER_BLOCK * WARP;

  for (int i = 0; i < kernels; i++)
    spin<<<blocks, threads, shared_bytes>>>(milliseconds * 1000000ULL);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

static double seconds() {
  struct timespec now;

  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

/* A rest is timed by the CPU, since a GPU's timer need not count true time. */
static void hold(int blocks, bool rests) {
  struct pollfd input = {0, POLLIN, 0};

  run(blocks, HELD_KERNEL_MS, 1);
  puts("running");
  fflush(stdout);
  while (poll(&input, 1, 0) == 0) {
    double start = seconds();

    run(blocks, HELD_KERNEL_MS, 1);
    if (rests)
      usleep((useconds_t)((seconds() - start) * 1e6));
  }
}

static void time_kernels(int blocks) {
  run(blocks, 1, WARM_UP_KERNELS);

  double start = seconds();

  run(blocks, 1, TIMED_KERNELS);
  printf("%f\n", seconds() - start);
}

static void describe(const cudaDeviceProp &gpu) {
  printf("%04x:%02x:%02x.0 %d %d %d %s\n", gpu.pciDomainID, gpu.pciBusID,
         gpu.pciDeviceID, gpu.multiProcessorCount,
         gpu.maxThreadsPerMultiProcessor / WARP, WARPS_PER_BLOCK, gpu.name);
}

int main(int argc, char **argv) {
  int blocks = argc == 3 ? atoi(argv[2]) : 0;
  cudaDeviceProp gpu;

  check(cudaGetDeviceProperties(&gpu, 0));
  if (argc == 2 && strcmp(argv[1], "info") == 0) {
    describe(gpu);
    return 0;
  }
  shared_bytes = (int)gpu.sharedMemPerBlock;
  if (gpu.sharedMemPerBlockOptin > gpu.sharedMemPerBlock) {
    shared_bytes = (int)gpu.sharedMemPerBlockOptin;
    check(cudaFuncSetAttribute(
        spin, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  }
  if (blocks > 0 && strcmp(argv[1], "hold") == 0) {
    hold(blocks, false);
  } else if (blocks > 0 && strcmp(argv[1], "half") == 0) {
    hold(blocks, true);
  } else if (blocks > 0 && strcmp(argv[1], "fill") == 0) {
    shared_bytes = 0;
    hold(blocks, false);
  } else if (blocks > 0 && strcmp(argv[1], "time") == 0) {
    time_kernels(blocks);
  } else {
    fprintf(stderr, "usage: %s info | {hold|half|fill|time} BLOCKS\n", argv[0]);
    return 2;
  }
  return 0;
}
