/* Stands in for the driver's libcuda.so.1, and for nvgpu's device nodes. There
 * are two GPUs, so that taking the first is wrong. */
#include "tests/nvidia/device.h"

#include <cuda.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { OURS = 1 };

/* `node_error` is the errno of every profiling node. */
int access(const char *name, int type) {
  if (strncmp(name, "/dev/nv", strlen("/dev/nv")) != 0)
    return euidaccess(name, type);
  errno = device_number("node_error", 0);
  return errno ? -1 : 0;
}

/* It takes `init_ms`, and gives `init_error`. */
CUresult cuInit(unsigned Flags) {
  device_record("cuInit");
  poll(NULL, 0, device_number("init_ms", 0));
  return Flags ? CUDA_ERROR_INVALID_VALUE
               : (CUresult)device_number("init_error", CUDA_SUCCESS);
}

CUresult cuGetErrorName(CUresult error, const char **pStr) {
  *pStr = error == CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : NULL;
  return *pStr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetCount(int *count) {
  *count = 2;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetByPCIBusId(CUdevice *dev, const char *pciBusId) {
  *dev = OURS;
  return strcmp(pciBusId, DEVICE_ADDRESS) == 0 ? CUDA_SUCCESS
                                               : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib,
                              CUdevice dev) {
  if (attrib == CU_DEVICE_ATTRIBUTE_INTEGRATED)
    *pi = dev == OURS;
  else if (attrib == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
    *pi = dev == OURS ? SMS : 1;
  else
    return CUDA_ERROR_INVALID_VALUE;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
  static char context;

  *pctx = (CUcontext)&context;
  return dev == OURS ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

/* With a context, the device no longer lacks one. */
CUresult cuCtxSetCurrent(CUcontext ctx) {
  device_record("context");
  if (ctx)
    unlink(device_path("lacks_context"));
  return CUDA_SUCCESS;
}
