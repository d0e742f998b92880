/* Stands in for those of CUPTI's calls that need a GPU or its data. Names,
 * scheduling and the count of passes are left to the real library.
 *
 * Each period of the kernel gives samples of 3, 7 and 11 ms, and two whose
 * stamps are no times. Like the very first, those hold nonsense. */
#include "tests/nvidia/device.h"

#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>
#include <cupti_version.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))
#define REQUIRE(condition)                                                     \
  if (!(condition))                                                            \
  return CUPTI_ERROR_INVALID_PARAMETER

#define AVAILABILITY "which counters this GPU has"

enum { OURS = 1, NS_PER_MS = 1000 * 1000, SAMPLES_PER_PERIOD = 5 };

struct sample {
  uint64_t start, end;
  struct work work;
};

struct image {
  size_t count;
  bool cleared;
  struct sample sample[];
};

static const struct work nonsense = {1, 0.55, 0.55 * SMS, 99};

static struct {
  int counters; /* the file whose lock stands for holding them */
  const uint8_t *config;
  size_t config_size;
  uint8_t *config_copy;
  double decoded_ms; /* 0 unless started */
  bool past_first, spoilt;
} session;

static const char *chip(void) { return device_text("chip", "GA10B"); }

/* `denied` and `lacks_context` refuse; a profiler locks `counters`. */
static CUptiResult claim(size_t device) {
  REQUIRE(device == OURS);
  if (device_has("denied"))
    return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
  if (device_has("lacks_context"))
    return CUPTI_ERROR_INVALID_CONTEXT;
  session.counters = open(device_path("counters"), O_CREAT | O_RDWR, 0600);
  if (flock(session.counters, LOCK_EX | LOCK_NB) == 0)
    return CUPTI_SUCCESS;
  close(session.counters);
  return CUPTI_ERROR_HARDWARE_BUSY;
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *pParams) {
  REQUIRE(pParams->structSize == 16);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params *pParams) {
  REQUIRE(pParams->structSize == 32 && pParams->deviceIndex == OURS);
  pParams->pChipName = strdup(chip());
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterAvailability(
    CUpti_PmSampling_GetCounterAvailability_Params *pParams) {
  CUptiResult result = claim(pParams->deviceIndex);

  if (result != CUPTI_SUCCESS)
    return result;
  close(session.counters);
  if (pParams->pCounterAvailabilityImage)
    memcpy(pParams->pCounterAvailabilityImage, AVAILABILITY,
           pParams->counterAvailabilityImageSize);
  pParams->counterAvailabilityImageSize = sizeof AVAILABILITY;
  return CUPTI_SUCCESS;
}

/* The real one, less the made-up availability image. */
CUptiResult
cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params *pParams) {
  REQUIRE(strcmp((const char *)pParams->pCounterAvailabilityImage,
                 AVAILABILITY) == 0);
  pParams->pCounterAvailabilityImage = NULL;
  return REAL(cuptiProfilerHostInitialize)(pParams);
}

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params *pParams) {
  REQUIRE(pParams->structSize == 32);
  pParams->pPmSamplingObject = (CUpti_PmSampling_Object *)&session;
  return claim(pParams->deviceIndex);
}

CUptiResult
cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params *pParams) {
  CUpti_Profiler_Host_GetNumOfPasses_Params passes = {
      .structSize = CUpti_Profiler_Host_GetNumOfPasses_Params_STRUCT_SIZE,
      .configImageSize = pParams->configSize,
      .pConfigImage = (uint8_t *)pParams->pConfig};
  bool has_timer = strcmp(chip(), "TU104") != 0 && strcmp(chip(), "GA100") != 0;
  uint32_t version = 0;

  REAL(cuptiGetVersion)(&version);
  REQUIRE(pParams->structSize == (version == 24 ? 60 : 64));
  REQUIRE(has_timer || pParams->triggerMode ==
                           CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL);
  REQUIRE(REAL(cuptiProfilerHostGetNumOfPasses)(&passes) == CUPTI_SUCCESS);
  if (passes.numOfPasses != 1)
    return CUPTI_ERROR_NOT_SUPPORTED;
  device_record("one pass");
  session.config = pParams->pConfig;
  session.config_size = pParams->configSize;
  session.config_copy = malloc(session.config_size);
  memcpy(session.config_copy, session.config, session.config_size);
  return CUPTI_SUCCESS;
}

/* There is room to spare, so that a loaded machine brings no overflow. */
CUptiResult cuptiPmSamplingGetCounterDataSize(
    CUpti_PmSampling_GetCounterDataSize_Params *pParams) {
  REQUIRE(pParams->structSize == 56 && session.config);
  pParams->counterDataSize =
      sizeof(struct image) + sizeof(struct sample) * pParams->maxSamples * 64;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataImageInitialize(
    CUpti_PmSampling_CounterDataImage_Initialize_Params *pParams) {
  *(struct image *)pParams->pCounterData = (struct image){.cleared = true};
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params *pParams) {
  REQUIRE(pParams->pPmSamplingObject == (void *)&session && session.config);
  session.decoded_ms = device_now_ms();
  return CUPTI_SUCCESS;
}

/* With `gaps`, only the shortest sample of each period gets through. */
static void add_period(struct image *image) {
  static const double edges[] = {0, 3, 10, PERIOD_MS};
  uint64_t base = (uint64_t)session.decoded_ms * NS_PER_MS;
  size_t real = device_has("gaps") ? 1 : 3;

  for (size_t i = 0; i < real; i++) {
    struct sample *sample = &image->sample[image->count++];

    *sample = (struct sample){base + (uint64_t)edges[i] * NS_PER_MS,
                              base + (uint64_t)edges[i + 1] * NS_PER_MS};
    if (session.spoilt)
      sample->work = nonsense;
    else
      device_run(&sample->work, edges[i], edges[i + 1]);
    if (!session.past_first)
      *sample = (struct sample){1, sample->end, nonsense};
    session.past_first = true;
  }
  image->sample[image->count++] = (struct sample){0, base, nonsense};
  image->sample[image->count++] = (struct sample){base, base - 1, nonsense};
}

/* `overflow` and `image_full` strike once, and spoil the session for good. */
CUptiResult
cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params *pParams) {
  struct image *image = (struct image *)pParams->pCounterDataImage;
  size_t room =
      (pParams->counterDataImageSize - sizeof *image) / sizeof(struct sample);

  REQUIRE(pParams->structSize == 45 && session.decoded_ms && image->cleared);
  REQUIRE(!memcmp(session.config, session.config_copy, session.config_size));
  image->cleared = false;
  pParams->overflow = unlink(device_path("overflow")) == 0;
  pParams->decodeStopReason =
      unlink(device_path("image_full")) == 0
          ? CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL
          : CUPTI_PM_SAMPLING_DECODE_STOP_REASON_OTHER;
  session.spoilt |= pParams->overflow || pParams->decodeStopReason;
  while (session.decoded_ms + PERIOD_MS <= device_now_ms() &&
         image->count + SAMPLES_PER_PERIOD <= room) {
    add_period(image);
    session.decoded_ms += PERIOD_MS;
  }
  return pParams->overflow ? CUPTI_ERROR_OUT_OF_MEMORY : CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataInfo(
    CUpti_PmSampling_GetCounterDataInfo_Params *pParams) {
  const struct image *image = (const struct image *)pParams->pCounterDataImage;

  pParams->numCompletedSamples = image->count;
  pParams->numTotalSamples = pParams->numPopulatedSamples = image->count + 1;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataGetSampleInfo(
    CUpti_PmSampling_CounterData_GetSampleInfo_Params *pParams) {
  const struct image *image = (const struct image *)pParams->pCounterDataImage;

  REQUIRE(pParams->sampleIndex < image->count);
  pParams->startTimestamp = image->sample[pParams->sampleIndex].start;
  pParams->endTimestamp = image->sample[pParams->sampleIndex].end;
  return CUPTI_SUCCESS;
}

/* An SM with work issues in half of its cycles, and so on down the table. */
static double evaluate(const char *metric, const struct work *work) {
  double active = 100 * work->sm_ms / (SMS * work->ms);
  const struct {
    const char *part;
    double value;
  } values[] = {
      {"gr__cycles_active", 100 * work->busy_ms / work->ms},
      {"sm__cycles_active", active},
      {"warps_active", 100 * work->warp_ms / (SMS * WARPS_PER_SM * work->ms)},
      {"inst_executed", active * 0.5},
      {"tensor", active * 0.25},
      {"lts__", active * 0.4},
      {"read", active * 0.2},
      {"write", active * 0.1},
      {"dram__throughput", active * 0.3},
      {"gpc__cycles_elapsed", 612e6},
  };

  for (size_t i = 0; i < sizeof values / sizeof values[0]; i++)
    if (strstr(metric, values[i].part))
      return values[i].value;
  return NAN;
}

CUptiResult cuptiProfilerHostEvaluateToGpuValues(
    CUpti_Profiler_Host_EvaluateToGpuValues_Params *pParams) {
  const struct image *image = (const struct image *)pParams->pCounterDataImage;

  REQUIRE(pParams->pHostObject && pParams->rangeIndex < image->count);
  for (size_t i = 0; i < pParams->numMetrics; i++)
    pParams->pMetricValues[i] = evaluate(
        pParams->ppMetricNames[i], &image->sample[pParams->rangeIndex].work);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params *pParams) {
  REQUIRE(pParams->pPmSamplingObject == (void *)&session);
  session.decoded_ms = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params *pParams) {
  REQUIRE(pParams->pPmSamplingObject == (void *)&session);
  REQUIRE(!session.decoded_ms);
  device_record("disabled");
  close(session.counters);
  return CUPTI_SUCCESS;
}
