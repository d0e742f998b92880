#include "sources/nvidia/cupti/metric_set.h"

#include "sources/bridge/serve/serve.h"
#include "sources/nvidia/cupti/library.h"

#include <stdbool.h>
#include <stdlib.h>

#define OF_PEAK ".avg.pct_of_peak_sustained_elapsed"

enum { NAMES_MAX = 3 };

/* By priority, each with the names that it has on different chips. The plain
 * names known from Nsight need two passes or more. */
static const struct candidate {
  const char *identifier;
  const char *name[NAMES_MAX];
} candidates[] = {
    {"percent-shader_active", {"sm__cycles_active" OF_PEAK}},
    {"percent-busy", {"gr__cycles_active" OF_PEAK}},
    {"percent-shader_occupancy", {"sm__warps_active_realtime" OF_PEAK}},
    {"percent-tensor_active",
     {"sm__pipe_tensor_cycles_active_realtime" OF_PEAK}},
    {"percent-shader_issue", {"sm__inst_executed_realtime" OF_PEAK}},
    {"percent-memory_throughput", {"dram__throughput" OF_PEAK}},
    {"percent-memory_read_throughput",
     {"dram__read_throughput" OF_PEAK,
      "mcc__dram_throughput_srcnode_gpu_op_read" OF_PEAK}},
    {"percent-memory_write_throughput",
     {"dram__write_throughput" OF_PEAK,
      "mcc__dram_throughput_srcnode_gpu_op_write" OF_PEAK}},
    {"percent-l2_throughput",
     {"LTS.TriageAC.lts__throughput" OF_PEAK,
      "LTS.TriageCompute.lts__throughput" OF_PEAK,
      "LTS.TriageTop.lts__throughput" OF_PEAK}},
    {"frequency-core", {"gpc__cycles_elapsed.avg.per_second"}},
};

enum { CANDIDATES = sizeof candidates / sizeof candidates[0] };

_Static_assert((int)CANDIDATES <= (int)METRICS_MAX,
               "a set holds every candidate");

static void open_host(struct metric_set *set, const char *chip,
                      const uint8_t *availability) {
  CUpti_Profiler_Host_Initialize_Params host =
      PARAMS(CUpti_Profiler_Host_Initialize_Params,
             .profilerType = CUPTI_PROFILER_TYPE_PM_SAMPLING, .pChipName = chip,
             .pCounterAvailabilityImage = availability);
  CUptiResult result = CALL(cuptiProfilerHostInitialize, &host);

  if (result != CUPTI_SUCCESS)
    serve_fail("this CUPTI has no PM sampling for a %s (error %d)", chip,
               (int)result);
  set->host = host.pHostObject;
}

static void close_host(struct metric_set *set) {
  MUST(cuptiProfilerHostDeinitialize,
       &PARAMS(CUpti_Profiler_Host_Deinitialize_Params,
               .pHostObject = set->host));
  free(set->config);
  set->config = NULL;
}

/* Makes the config image. One unknown name fails the whole list. */
static bool is_one_pass(struct metric_set *set) {
  CUpti_Profiler_Host_GetConfigImageSize_Params size = PARAMS(
      CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = set->host);

  if (CALL(cuptiProfilerHostConfigAddMetrics,
           &PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params,
                   .pHostObject = set->host, .ppMetricNames = set->name,
                   .numMetrics = set->count)) != CUPTI_SUCCESS ||
      CALL(cuptiProfilerHostGetConfigImageSize, &size) != CUPTI_SUCCESS)
    return false;
  set->config_size = size.configImageSize;
  set->config = library_allocate(set->config_size);
  MUST(cuptiProfilerHostGetConfigImage,
       &PARAMS(CUpti_Profiler_Host_GetConfigImage_Params,
               .pHostObject = set->host, .configImageSize = set->config_size,
               .pConfigImage = set->config));

  CUpti_Profiler_Host_GetNumOfPasses_Params passes =
      PARAMS(CUpti_Profiler_Host_GetNumOfPasses_Params,
             .configImageSize = set->config_size, .pConfigImage = set->config);

  MUST(cuptiProfilerHostGetNumOfPasses, &passes);
  return passes.numOfPasses == 1;
}

/* A metric cannot be removed from a host object, so each try gets a new one. */
static bool add_if_it_fits(struct metric_set *set,
                           const struct candidate *candidate, const char *chip,
                           const uint8_t *availability) {
  size_t last = set->count++;
  bool fits = false;

  set->identifier[last] = candidate->identifier;
  for (size_t i = 0; !fits && i < NAMES_MAX && candidate->name[i]; i++) {
    set->name[last] = candidate->name[i];
    open_host(set, chip, availability);
    fits = is_one_pass(set);
    close_host(set);
  }
  if (!fits)
    set->count--;
  return fits;
}

void metric_set_build(struct metric_set *set, const char *chip,
                      const uint8_t *availability) {
  if (!add_if_it_fits(set, &candidates[0], chip, availability))
    serve_fail("this %s cannot count %s", chip, candidates[0].name[0]);
  for (size_t i = 1; i < CANDIDATES; i++)
    add_if_it_fits(set, &candidates[i], chip, availability);
  open_host(set, chip, availability);
  if (!is_one_pass(set))
    serve_fail("the metrics no longer fit one pass");
}
