/* libcuda and CUPTI, loaded at run time and called by their own prototypes.
 * Any failure here is reported and ends the bridge. */
#ifndef GPU_CUPTI_LIBRARY_H
#define GPU_CUPTI_LIBRARY_H

#include <cuda.h>
#include <cupti_result.h>
#include <stddef.h>

#define CALL(function, ...)                                                    \
  ((__typeof__(function) *)library_symbol(#function))(__VA_ARGS__)
#define MUST(function, ...)                                                    \
  library_check(#function, CALL(function, __VA_ARGS__))

/* CUPTI checks structSize exactly, and it is not always the struct's sizeof. */
#define PARAMS(type, ...)                                                      \
  ((type){.structSize = type##_STRUCT_SIZE, __VA_ARGS__})

/* Loads both, and returns the CUDA device at a PCI or platform address. */
CUdevice library_open(const char *address);

void *library_symbol(const char *name);
void library_check(const char *function, CUptiResult result);

/* Zeroed memory for one of CUPTI's images. */
void *library_allocate(size_t size);

#endif
