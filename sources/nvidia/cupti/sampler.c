#include "sources/nvidia/cupti/sampler.h"

#include "sources/bridge/serve/serve.h"
#include "sources/nvidia/cupti/library.h"

#include <cupti_profiler_target.h>
#include <cupti_target.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  SAMPLE_PERIOD = 10 * 1000 * 1000, /* ns, or else cycles of the system clock */
  IMAGE_SAMPLES = 256,              /* of 16 KB, all cleared after each drain */
  HARDWARE_BUFFER = 16 << 20,
};

static CUptiResult ask_availability(size_t device, uint8_t **image) {
  CUpti_PmSampling_GetCounterAvailability_Params ask = PARAMS(
      CUpti_PmSampling_GetCounterAvailability_Params, .deviceIndex = device);
  CUptiResult result = CALL(cuptiPmSamplingGetCounterAvailability, &ask);

  if (result != CUPTI_SUCCESS)
    return result;
  free(*image);
  *image = library_allocate(ask.counterAvailabilityImageSize);
  ask.pCounterAvailabilityImage = *image;
  return CALL(cuptiPmSamplingGetCounterAvailability, &ask);
}

static CUptiResult try_enable(struct sampler *sampler, size_t device) {
  CUpti_PmSampling_Enable_Params enable =
      PARAMS(CUpti_PmSampling_Enable_Params, .deviceIndex = device);
  CUptiResult result = ask_availability(device, &sampler->availability);

  if (result == CUPTI_SUCCESS)
    result = CALL(cuptiPmSamplingEnable, &enable);
  sampler->object = enable.pPmSamplingObject;
  return result;
}

/* No call takes a CUDA context, and a context uses GPU memory, so the first try
 * is without one. NVIDIA does not promise that this works, so the second try is
 * with one. */
static void enable_counters(struct sampler *sampler, CUdevice device) {
  CUptiResult result = try_enable(sampler, (size_t)device);
  CUcontext context = NULL;

  if (result != CUPTI_SUCCESS && result != CUPTI_ERROR_HARDWARE_BUSY &&
      result != CUPTI_ERROR_INSUFFICIENT_PRIVILEGES &&
      CALL(cuDevicePrimaryCtxRetain, &context, device) == CUDA_SUCCESS &&
      CALL(cuCtxSetCurrent, context) == CUDA_SUCCESS)
    result = try_enable(sampler, (size_t)device);
  library_check("cannot get the counters, which a profiler may hold", result);
}

/* The buffer keeps its oldest records. Only this mode works on every version
 * and chip, and only this mode reports an overflow. */
static void configure(struct sampler *sampler, const char *chip) {
  bool has_timer = strncmp(chip, "TU", 2) != 0 && strcmp(chip, "GA100") != 0;
  CUpti_PmSampling_GetCounterDataSize_Params size = PARAMS(
      CUpti_PmSampling_GetCounterDataSize_Params,
      .pPmSamplingObject = sampler->object, .pMetricNames = sampler->set.name,
      .numMetrics = sampler->set.count, .maxSamples = IMAGE_SAMPLES);

  MUST(cuptiPmSamplingSetConfig,
       &PARAMS(CUpti_PmSampling_SetConfig_Params,
               .pPmSamplingObject = sampler->object,
               .configSize = sampler->set.config_size,
               .pConfig = sampler->set.config,
               .hardwareBufferSize = HARDWARE_BUFFER,
               .samplingInterval = SAMPLE_PERIOD,
               .triggerMode =
                   has_timer
                       ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL
                       : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL));
  MUST(cuptiPmSamplingGetCounterDataSize, &size);
  sampler->image_size = size.counterDataSize;
  sampler->image = library_allocate(sampler->image_size);
}

static void clear_image(struct sampler *sampler) {
  MUST(cuptiPmSamplingCounterDataImageInitialize,
       &PARAMS(CUpti_PmSampling_CounterDataImage_Initialize_Params,
               .pPmSamplingObject = sampler->object,
               .counterDataSize = sampler->image_size,
               .pCounterData = sampler->image));
}

void sampler_start(struct sampler *sampler, CUdevice device) {
  CUpti_Device_GetChipName_Params chip =
      PARAMS(CUpti_Device_GetChipName_Params, .deviceIndex = (size_t)device);

  MUST(cuptiProfilerInitialize,
       &PARAMS(CUpti_Profiler_Initialize_Params, .pPriv = NULL));
  MUST(cuptiDeviceGetChipName, &chip);
  enable_counters(sampler, device);
  metric_set_build(&sampler->set, chip.pChipName, sampler->availability);
  configure(sampler, chip.pChipName);
  clear_image(sampler);
  MUST(cuptiPmSamplingStart, &PARAMS(CUpti_PmSampling_Start_Params,
                                     .pPmSamplingObject = sampler->object));
}

/* After either kind of overflow no later sample can be trusted, and taking
 * CUPTI down and up again in one process is not safe. */
static size_t decode(struct sampler *sampler) {
  CUpti_PmSampling_DecodeData_Params data = PARAMS(
      CUpti_PmSampling_DecodeData_Params, .pPmSamplingObject = sampler->object,
      .pCounterDataImage = sampler->image,
      .counterDataImageSize = sampler->image_size);
  CUpti_PmSampling_GetCounterDataInfo_Params info =
      PARAMS(CUpti_PmSampling_GetCounterDataInfo_Params,
             .pCounterDataImage = sampler->image,
             .counterDataImageSize = sampler->image_size);
  CUptiResult result = CALL(cuptiPmSamplingDecodeData, &data);

  if (data.overflow ||
      data.decodeStopReason ==
          CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL)
    serve_fail("samples overflowed the limit of %d; starting again",
               IMAGE_SAMPLES);
  library_check("cuptiPmSamplingDecodeData", result);
  MUST(cuptiPmSamplingGetCounterDataInfo, &info);
  return info.numCompletedSamples;
}

/* A sample's duration, or 0 if its time stamps are not valid. */
static double sample_seconds(struct sampler *sampler, size_t index) {
  CUpti_PmSampling_CounterData_GetSampleInfo_Params info = PARAMS(
      CUpti_PmSampling_CounterData_GetSampleInfo_Params,
      .pPmSamplingObject = sampler->object, .pCounterDataImage = sampler->image,
      .counterDataImageSize = sampler->image_size, .sampleIndex = index);
  bool first = !sampler->past_first;

  sampler->past_first = true;
  MUST(cuptiPmSamplingCounterDataGetSampleInfo, &info);
  if (first || !info.startTimestamp || info.endTimestamp <= info.startTimestamp)
    return 0;
  return (double)(info.endTimestamp - info.startTimestamp) / 1e9;
}

static void add_sample(struct sampler *sampler, size_t index, double seconds,
                       struct sums *sums) {
  struct metric_set *set = &sampler->set;
  double value[METRICS_MAX];

  MUST(cuptiProfilerHostEvaluateToGpuValues,
       &PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params,
               .pHostObject = set->host, .pCounterDataImage = sampler->image,
               .counterDataImageSize = sampler->image_size, .rangeIndex = index,
               .ppMetricNames = set->name, .numMetrics = set->count,
               .pMetricValues = value));
  sums->seconds += seconds;
  for (size_t i = 0; i < set->count; i++)
    if (isfinite(value[i])) {
      sums->metric[i].seconds += seconds;
      sums->metric[i].weighted += value[i] * seconds;
    }
}

void sampler_drain(struct sampler *sampler, struct sums *sums) {
  size_t count = decode(sampler);

  for (size_t i = 0; i < count; i++) {
    double seconds = sample_seconds(sampler, i);

    if (seconds > 0)
      add_sample(sampler, i, seconds, sums);
  }
  clear_image(sampler);
}

void sampler_stop(struct sampler *sampler) {
  CALL(cuptiPmSamplingStop, &PARAMS(CUpti_PmSampling_Stop_Params,
                                    .pPmSamplingObject = sampler->object));
  CALL(cuptiPmSamplingDisable, &PARAMS(CUpti_PmSampling_Disable_Params,
                                       .pPmSamplingObject = sampler->object));
}
