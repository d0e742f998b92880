/* Stands in for the driver's libnvidia-ml.so.1.
 *
 *   gpm       the GPU has GPM, less its tensor figure
 *   skew      thousandths by which GPM's counters outrun its clock
 *   thor      it refuses memory, and its utilization and power are always 0
 *   reserved  MiB of the used memory that the driver keeps; as before 510 if
 *             it is not given
 *   error     what every query of the device returns
 *   reasons   the bits that say why the clocks are held back
 *   supported those of the bits that the GPU can set */
#include "tests/nvidia/device.h"

#include <nvml.h>
#include <stdlib.h>
#include <string.h>

struct nvmlGpmSample_st {
  double taken_ms;
  struct work work;
};

static char ours;

static nvmlReturn_t query(nvmlDevice_t device) {
  device_record("nvml query");
  return device == (nvmlDevice_t)&ours
             ? (nvmlReturn_t)device_number("error", NVML_SUCCESS)
             : NVML_ERROR_INVALID_ARGUMENT;
}

const char *nvmlErrorString(nvmlReturn_t result) {
  return result == NVML_ERROR_GPU_IS_LOST     ? "GPU is lost"
         : result == NVML_ERROR_NO_PERMISSION ? "Insufficient Permissions"
         : result == NVML_ERROR_NOT_FOUND     ? "Not Found"
                                              : "Unknown Error";
}

nvmlReturn_t nvmlInit_v2(void) {
  device_record("nvmlInit");
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *pciBusId,
                                              nvmlDevice_t *device) {
  *device = (nvmlDevice_t)&ours;
  return strcmp(pciBusId, DEVICE_ADDRESS) == 0 ? NVML_SUCCESS
                                               : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device,
                                           nvmlUtilization_t *utilization) {
  struct work work = {0};

  device_run(&work, 0, PERIOD_MS);
  utilization->gpu =
      device_has("thor") ? 0 : (unsigned)(99 * work.busy_ms / work.ms);
  utilization->memory = utilization->gpu / 9;
  return query(device);
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type,
                                    unsigned *clock) {
  *clock = type == NVML_CLOCK_MEM ? 2619 : 1755;
  return query(device);
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device,
                                       nvmlClockType_t type, unsigned *clock) {
  *clock = type == NVML_CLOCK_MEM ? 2619 : 1980;
  return query(device);
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *power) {
  *power = device_has("thor") ? 0 : 123456;
  return query(device);
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device,
                                             unsigned *limit) {
  *limit = 700000;
  return query(device);
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device,
                                      nvmlTemperatureSensors_t sensorType,
                                      unsigned *temp) {
  *temp = 41;
  return sensorType == NVML_TEMPERATURE_GPU ? query(device)
                                            : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(
    nvmlDevice_t device, unsigned long long *clocksThrottleReasons) {
  *clocksThrottleReasons = (unsigned)device_number("reasons", 0);
  return query(device);
}

nvmlReturn_t nvmlDeviceGetSupportedClocksThrottleReasons(
    nvmlDevice_t device, unsigned long long *supportedClocksThrottleReasons) {
  *supportedClocksThrottleReasons = (unsigned)device_number("supported", 0x1ff);
  return query(device);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device,
                                     nvmlMemory_t *memory) {
  *memory = (nvmlMemory_t){
      .total = 80ULL << 30, .free = 70ULL << 30, .used = 10ULL << 30};
  return device_has("thor") ? NVML_ERROR_NOT_SUPPORTED : query(device);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device,
                                        nvmlMemory_v2_t *memory) {
  nvmlMemory_t old;
  nvmlReturn_t result = nvmlDeviceGetMemoryInfo(device, &old);

  if (!device_has("reserved"))
    return NVML_ERROR_FUNCTION_NOT_FOUND;
  if (memory->version != nvmlMemory_v2)
    return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  memory->total = old.total;
  memory->free = old.free;
  memory->reserved = (unsigned long long)device_number("reserved", 0) << 20;
  memory->used = old.used - memory->reserved;
  return result;
}

nvmlReturn_t nvmlGpmQueryDeviceSupport(nvmlDevice_t device,
                                       nvmlGpmSupport_t *gpmSupport) {
  gpmSupport->isSupportedDevice = device_has("gpm");
  return gpmSupport->version == 1 ? query(device) : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlGpmSampleAlloc(nvmlGpmSample_t *gpmSample) {
  *gpmSample = calloc(1, sizeof **gpmSample);
  return NVML_SUCCESS;
}

/* The totals start far from 0, so that only a difference of two is right. */
nvmlReturn_t nvmlGpmSampleGet(nvmlDevice_t device, nvmlGpmSample_t gpmSample) {
  static struct work totals = {1e6, 1e5, 1e5, 1e5};

  device_run(&totals, 0, PERIOD_MS);
  *gpmSample = (struct nvmlGpmSample_st){device_now_ms(), totals};
  return query(device);
}

static double growth(unsigned id, const struct work *from,
                     const struct work *to) {
  switch (id) {
  case NVML_GPM_METRIC_GRAPHICS_UTIL:
    return to->busy_ms - from->busy_ms;
  case NVML_GPM_METRIC_SM_UTIL:
    return (to->sm_ms - from->sm_ms) / SMS;
  case NVML_GPM_METRIC_SM_OCCUPANCY:
    return (to->warp_ms - from->warp_ms) / (SMS * WARPS_PER_SM);
  case NVML_GPM_METRIC_DRAM_BW_UTIL:
    return 0.3 * (to->sm_ms - from->sm_ms) / SMS;
  default:
    return 0;
  }
}

nvmlReturn_t nvmlGpmMetricsGet(nvmlGpmMetricsGet_t *metricsGet) {
  const struct work *from = &metricsGet->sample1->work;
  const struct work *to = &metricsGet->sample2->work;

  if (metricsGet->version != 1 ||
      metricsGet->sample2->taken_ms - metricsGet->sample1->taken_ms < 50)
    return NVML_ERROR_INVALID_ARGUMENT;
  for (unsigned i = 0; i < metricsGet->numMetrics; i++) {
    nvmlGpmMetric_t *metric = &metricsGet->metrics[i];

    metric->value =
        100 * growth(metric->metricId, from, to) / (to->ms - from->ms);
    metric->value *= 1 + device_number("skew", 0) / 1000.0;
    metric->nvmlReturn = metric->metricId == NVML_GPM_METRIC_ANY_TENSOR_UTIL
                             ? NVML_ERROR_NOT_SUPPORTED
                             : NVML_SUCCESS;
  }
  return NVML_SUCCESS;
}
