/* The PM sampling bridge: NVIDIA's counters for the whole device, whichever
 * process does the work. Written from CUPTI 12.6 to 13.2.
 *
 * The GPU takes a sample every 10 ms. A request is answered with their means
 * since the last one, each sample weighted by its length.
 *
 * Every error is reported and ends the bridge. That frees the counters, and
 * the plugin starts it again: CUPTI's own teardown is known to crash. */
#include "sources/bridge/serve/serve.h"
#include "sources/nvidia/cupti/library.h"
#include "sources/nvidia/cupti/sampler.h"
#include "sources/util/clock.h"
#include "sources/util/counter.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* No mean is given if the samples cover less than this share of the time. */
#define LEAST_COVERED 0.5

/* No mean is given for a shorter time than this, as just after the start. */
#define LEAST_SECONDS 0.1

static void print_means(const struct metric_set *set, const struct sums *sums,
                        double elapsed) {
  /* A sample counts where it ends, so they can cover more than the interval. */
  serve_value("percent-shader_sampled",
              sums->seconds < elapsed ? 100 * sums->seconds / elapsed : 100);
  for (size_t i = 0; i < set->count; i++) {
    const char *identifier = set->identifier[i];
    double seconds = sums->metric[i].seconds;
    double mean = seconds >= LEAST_COVERED * elapsed
                      ? sums->metric[i].weighted / seconds
                      : NAN;

    serve_value(identifier,
                strstr(identifier, "percent-") ? percent_of(mean, 100) : mean);
  }
}

static double shader_cores(CUdevice device) {
  int count = 0;

  return CALL(cuDeviceGetAttribute, &count,
              CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device) == CUDA_SUCCESS
             ? (double)count
             : NAN;
}

int main(int argc, char **argv) {
  static struct sampler sampler;
  struct sums sums = {0};
  CUdevice device = library_open(serve_begin(argc, argv));
  double cores = shader_cores(device);

  sampler_start(&sampler, device);

  double since = monotonic_seconds();

  for (enum request request; (request = serve_wait(DRAIN_MS)) != REQUEST_END;) {
    double elapsed = monotonic_seconds() - since;

    sampler_drain(&sampler, &sums);
    if (request == REQUEST_NONE)
      continue;
    if (elapsed >= LEAST_SECONDS) {
      print_means(&sampler.set, &sums, elapsed);
      sums = (struct sums){0};
      since += elapsed;
    }
    serve_value("count-shader_cores", cores);
    serve_done();
  }
  sampler_stop(&sampler);
  _exit(0);
}
