#include "sources/nvidia/cupti/library.h"

#include "sources/bridge/serve/serve.h"

#include <cupti_version.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CUDA_MUST(function, ...)                                               \
  check_cuda(#function, CALL(function, __VA_ARGS__))

void *library_symbol(const char *name) {
  void *symbol = dlsym(RTLD_DEFAULT, name);

  if (!symbol)
    serve_fail("%s is missing: PM sampling needs CUDA 12.6 or later", name);
  return symbol;
}

void *library_allocate(size_t size) {
  void *image = calloc(1, size ? size : 1);

  if (!image)
    serve_fail("no memory for an image of %zu bytes", size);
  return image;
}

void library_check(const char *function, CUptiResult result) {
  const char *name = "an unknown error";

  if (result == CUPTI_SUCCESS)
    return;
  if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
    serve_fail("no right to read the counters: run as root, or set the module "
               "option NVreg_RestrictProfilingToAdminUsers=0");
  CALL(cuptiGetResultString, result, &name);
  serve_fail("%s: %s", function, name);
}

static void check_cuda(const char *function, CUresult result) {
  const char *name = NULL;

  if (result == CUDA_SUCCESS)
    return;
  CALL(cuGetErrorName, result, &name);
  serve_fail("%s: %s", function, name ? name : "an unknown error");
}

static void load(const char *path) {
  if (!dlopen(path, RTLD_LAZY | RTLD_GLOBAL))
    serve_fail("%s", dlerror());
}

/* CUPTI can crash where it may not open nvgpu's profiling nodes. */
static void check_nvgpu_nodes(void) {
  static const char *const nodes[] = {"/dev/nvgpu/igpu0/prof-dev",
                                      "/dev/nvhost-prof-dev-gpu"};

  for (size_t i = 0; i < sizeof nodes / sizeof nodes[0]; i++) {
    if (access(nodes[i], R_OK | W_OK) == 0)
      return;
    if (errno != ENOENT)
      serve_fail("%s: %s; run as root", nodes[i], strerror(errno));
  }
  serve_fail("there is no %s: does the device tree set support-gpu-tools to 0?",
             nodes[0]);
}

static CUdevice integrated_device(void) {
  int count = 0;

  CUDA_MUST(cuDeviceGetCount, &count);
  for (int i = 0; i < count; i++) {
    CUdevice device = 0;
    int integrated = 0;

    CUDA_MUST(cuDeviceGet, &device, i);
    CUDA_MUST(cuDeviceGetAttribute, &integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED,
              device);
    if (integrated)
      return device;
  }
  serve_fail("CUDA shows no integrated GPU");
}

CUdevice library_open(const char *address) {
  bool on_pci = strchr(address, ':');
  CUdevice device = 0;
  uint32_t version = 0;

  if (!on_pci)
    check_nvgpu_nodes();
  load("libcuda.so.1");
  CUDA_MUST(cuInit, 0);
  if (on_pci)
    CUDA_MUST(cuDeviceGetByPCIBusId, &device, address);
  else
    device = integrated_device();

  /* Only now: CUPTI 13.2 crashes without a working driver. */
  load(CUPTI_LIBRARY);
  MUST(cuptiGetVersion, &version);
  if (version < CUPTI_API_VERSION)
    serve_fail("CUPTI is version %u, older than the headers' %u: build the "
               "bridge again",
               version, (unsigned)CUPTI_API_VERSION);
  return device;
}
