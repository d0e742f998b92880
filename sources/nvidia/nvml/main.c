/* The NVML bridge. Written from nvml.h of CUDA 12.6 to 13.2, and run on an H200
 * with driver 580.
 *
 * "sample" gives what NVML knows only of the last moment: utilization (over
 * 1/6 s to 1 s), clocks (MHz), power (mW) and throttling. "read" gives the rest
 * and, from Hopper on, GPM's counters over the time since the last read. With
 * the argument "load", only busy and GPM's counters are given.
 *
 * A value that the GPU does not support is left out. Other errors are reported.
 * If the GPU is lost the bridge exits, because only a restart finds it again.
 */
#include "sources/bridge/serve/serve.h"
#include "sources/util/clock.h"
#include "sources/util/counter.h"

#include <dlfcn.h>
#include <nvml.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* The successors of the deprecated calls are missing from older drivers. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* Calls a function with its prototype from the header. An older driver may lack
 * the function. */
#define FIND(function) ((__typeof__(function) *)dlsym(library, #function))
#define CALL(function, ...)                                                    \
  (FIND(function) ? FIND(function)(__VA_ARGS__) : NVML_ERROR_FUNCTION_NOT_FOUND)
#define ASK(function, ...) succeeded(#function, CALL(function, __VA_ARGS__))

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

static void *library;
static nvmlDevice_t device;
static bool load_only;

static const char *error_text(nvmlReturn_t result) {
  return FIND(nvmlErrorString)(result);
}

static bool is_unsupported(nvmlReturn_t result) {
  return result == NVML_ERROR_NOT_SUPPORTED ||
         result == NVML_ERROR_FUNCTION_NOT_FOUND;
}

static bool succeeded(const char *function, nvmlReturn_t result) {
  if (is_unsupported(result))
    return false;
  switch (result) {
  case NVML_SUCCESS:
    return true;
  case NVML_ERROR_GPU_IS_LOST:
  case NVML_ERROR_RESET_REQUIRED:
  case NVML_ERROR_DRIVER_NOT_LOADED:
  case NVML_ERROR_UNINITIALIZED:
    serve_fail("%s: %s", function, error_text(result));
  default:
    serve_complaint("%s: %s", function, error_text(result));
    return false;
  }
}

static void open_device(const char *address) {
  library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  if (!library)
    serve_fail("%s", dlerror());

  nvmlReturn_t result = FIND(nvmlInit_v2)();

  if (result == NVML_SUCCESS)
    result = CALL(nvmlDeviceGetHandleByPciBusId_v2, address, &device);
  if (result != NVML_SUCCESS)
    serve_fail("cannot open %s: %s (error %d)", address, error_text(result),
               (int)result);
}

#ifdef NVML_GPM_METRICS_GET_VERSION

/* NVML wants more than this between two samples of GPM. */
#define GPM_LEAST_SECONDS 0.1

static struct {
  bool supported;
  nvmlGpmSample_t older, newer;
  double taken; /* the time of `older`; 0 if it is empty */
} gpm;

static const struct {
  nvmlGpmMetricId_t id;
  const char *identifier;
} gpm_metrics[] = {
    {NVML_GPM_METRIC_GRAPHICS_UTIL, "percent-busy"},
    {NVML_GPM_METRIC_SM_UTIL, "percent-shader_active"},
    {NVML_GPM_METRIC_SM_OCCUPANCY, "percent-shader_occupancy"},
    {NVML_GPM_METRIC_ANY_TENSOR_UTIL, "percent-tensor_active"},
    {NVML_GPM_METRIC_DRAM_BW_UTIL, "percent-memory_throughput"},
};

static void open_gpm(void) {
  nvmlGpmSupport_t support = {.version = NVML_GPM_SUPPORT_VERSION};

  gpm.supported =
      CALL(nvmlGpmQueryDeviceSupport, device, &support) == NVML_SUCCESS &&
      support.isSupportedDevice &&
      CALL(nvmlGpmSampleAlloc, &gpm.older) == NVML_SUCCESS &&
      CALL(nvmlGpmSampleAlloc, &gpm.newer) == NVML_SUCCESS;
}

static void print_gpm_metrics(void) {
  /* A newer library's array is longer, under the same version number. */
  static union {
    nvmlGpmMetricsGet_t get;
    char room[256 << 10];
  } request;
  nvmlGpmMetricsGet_t *get = &request.get;

  *get = (nvmlGpmMetricsGet_t){.version = NVML_GPM_METRICS_GET_VERSION,
                               .numMetrics = COUNT(gpm_metrics),
                               .sample1 = gpm.older,
                               .sample2 = gpm.newer};
  for (size_t i = 0; i < COUNT(gpm_metrics); i++)
    get->metrics[i].metricId = gpm_metrics[i].id;
  if (!ASK(nvmlGpmMetricsGet, get))
    return;
  for (size_t i = 0; i < COUNT(gpm_metrics); i++)
    if (get->metrics[i].nvmlReturn == NVML_SUCCESS)
      serve_value(gpm_metrics[i].identifier,
                  percent_of(get->metrics[i].value, 100));
}

static void read_gpm(void) {
  double now = monotonic_seconds();
  nvmlGpmSample_t spare = gpm.older;

  if (!gpm.supported || now - gpm.taken <= GPM_LEAST_SECONDS)
    return;
  if (!ASK(nvmlGpmSampleGet, device, gpm.newer)) {
    gpm.taken = 0;
    return;
  }
  if (gpm.taken > 0)
    print_gpm_metrics();
  gpm.older = gpm.newer;
  gpm.newer = spare;
  gpm.taken = now;
}

#else /* The header is older than GPM, as JetPack 4's and 5's are. */

static void open_gpm(void) {}
static void read_gpm(void) {}

#endif

/* A working GPU has a clock and draws power, so 0 means "unknown". */
static void print_if_positive(const char *identifier, double number) {
  if (number > 0)
    serve_value(identifier, number);
}

static void sample_load(void) {
  nvmlUtilization_t utilization;

  if (ASK(nvmlDeviceGetUtilizationRates, device, &utilization)) {
    serve_value("percent-busy", utilization.gpu);
    if (!load_only)
      serve_value("percent-memory_busy", utilization.memory);
  }
}

/* The other reasons, such as idleness and the user's clock settings, are not
 * throttling. The hardware's slowdown is for heat, the power brake or a power
 * spike. */
static const struct {
  unsigned long long bits;
  const char *identifier;
} throttle_reasons[] = {
    {nvmlClocksThrottleReasonSwThermalSlowdown |
         nvmlClocksThrottleReasonHwThermalSlowdown,
     "gauge-throttled_thermal"},
    {nvmlClocksThrottleReasonSwPowerCap, "gauge-throttled_power"},
    {nvmlClocksThrottleReasonHwPowerBrakeSlowdown,
     "gauge-throttled_power_brake"},
    {nvmlClocksThrottleReasonHwSlowdown, "gauge-throttled_hardware_slowdown"},
};

static unsigned long long supported_reasons(void) {
  static unsigned long long supported;
  static bool asked;

  if (!asked && CALL(nvmlDeviceGetSupportedClocksThrottleReasons, device,
                     &supported) != NVML_SUCCESS)
    supported = ~0ULL;
  asked = true;
  return supported;
}

static void sample_throttling(void) {
  unsigned long long active;
  bool known = false, throttled = false;

  if (!ASK(nvmlDeviceGetCurrentClocksThrottleReasons, device, &active))
    return;
  for (size_t i = 0; i < COUNT(throttle_reasons); i++) {
    unsigned long long bits = throttle_reasons[i].bits;

    if (!(bits & (supported_reasons() | active)))
      continue;
    serve_value(throttle_reasons[i].identifier, active & bits ? 1 : 0);
    throttled |= (active & bits) != 0;
    known = true;
  }
  if (known)
    serve_value("percent-throttled", throttled ? 100 : 0);
}

static void sample_status(void) {
  unsigned number;

  if (ASK(nvmlDeviceGetClockInfo, device, NVML_CLOCK_GRAPHICS, &number))
    print_if_positive("frequency-core", number * 1e6);
  if (ASK(nvmlDeviceGetClockInfo, device, NVML_CLOCK_MEM, &number))
    print_if_positive("frequency-memory", number * 1e6);
  if (ASK(nvmlDeviceGetPowerUsage, device, &number))
    print_if_positive("power-gpu", number / 1e3);
  sample_throttling();
}

/* The bytes that the driver keeps for itself: 615 MiB on an H200. nvidia-smi
 * leaves them out of "used". Drivers before 510 do not tell them apart, so then
 * this is 0. Returns false after an error. */
static bool read_reserved_memory(unsigned long long *reserved) {
  *reserved = 0;
#ifdef nvmlMemory_v2
  nvmlMemory_v2_t memory = {.version = nvmlMemory_v2};
  nvmlReturn_t result = CALL(nvmlDeviceGetMemoryInfo_v2, device, &memory);

  if (succeeded("nvmlDeviceGetMemoryInfo_v2", result))
    *reserved = memory.reserved;
  else if (!is_unsupported(result))
    return false;
#endif
  return true;
}

static void read_memory(void) {
  nvmlMemory_t memory;
  unsigned long long reserved;

  if (!ASK(nvmlDeviceGetMemoryInfo, device, &memory) || memory.total == 0)
    return;
  if (read_reserved_memory(&reserved) && reserved <= memory.used)
    serve_value("memory-used", (double)(memory.used - reserved));
  serve_value("memory-free", (double)memory.free);
  serve_value("memory-total", (double)memory.total);
}

static void read_status(void) {
  unsigned number;

  read_memory();
  if (ASK(nvmlDeviceGetMaxClockInfo, device, NVML_CLOCK_GRAPHICS, &number))
    print_if_positive("frequency-core_max", number * 1e6);
  if (ASK(nvmlDeviceGetEnforcedPowerLimit, device, &number))
    print_if_positive("power-cap", number / 1e3);
  if (ASK(nvmlDeviceGetTemperature, device, NVML_TEMPERATURE_GPU, &number))
    serve_value("temperature-core", number);
}

int main(int argc, char **argv) {
  open_device(serve_begin(argc, argv));
  load_only = argc > 2 && strcmp(argv[2], "load") == 0;
  open_gpm();
  for (enum request request; (request = serve_wait(FOREVER)) != REQUEST_END;) {
    if (request == REQUEST_SAMPLE) {
      sample_load();
      if (!load_only)
        sample_status();
    } else {
      read_gpm();
      if (!load_only)
        read_status();
    }
    serve_done();
  }
  return 0;
}
