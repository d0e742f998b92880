/* Adreno GPUs on Qualcomm's own driver, kgsl. Written from kgsl_pwrctrl.c,
 * kgsl_pwrscale.c and kgsl_sharedmem.c in vendor kernels. No read wakes the
 * GPU, and no file says whether it is awake. In /sys/class/kgsl/kgsl-3d0/:
 *
 *   gpu_clock_stats             busy microseconds so far, for each clock
 *   pwrscale                    0 stops that count
 *   gpuclk, max_gpuclk          Hz
 *   gpu_available_frequencies   Hz
 *   thermal_pwrlevel            steps below the top clock that the cap stands
 *   temp                        millidegrees, of the hottest zone
 *   ../kgsl/page_alloc          bytes
 *
 * gpubusy and gpu_busy_percentage are left alone: they hold an old window, and
 * reading them can clear it for others.
 */
#include "sources/util/counter.h"
#include "sources/source.h"

#define KGSL_CLASS "/sys/class/kgsl"
#define KGSL_3D KGSL_CLASS "/kgsl-3d0"

static const struct row core_clock[] = {{M_CLOCK_CORE, "gpuclk", 1}, {0}};
static const struct row clock_limit[] = {{M_CLOCK_LIMIT, "max_gpuclk", 1}, {0}};
static const struct row memory[] = {{M_MEMORY_USED, "page_alloc", 1}, {0}};

static void sample(struct probe *p) {
  emit_rows(p, KGSL_3D, core_clock);
  if (wanted(p, M_THROTTLED)) {
    double level = file_number(p, KGSL_3D, "thermal_pwrlevel");

    emit(p, M_THROTTLED, level > 0 ? 100 : level);
  }
}

static void read_busy(struct probe *p) {
  double total = file_numbers(p, KGSL_3D, "gpu_clock_stats").sum;
  double rate = counter_rate(p->state, total, probe_now(p));

  if (rate == 0 && file_number(p, KGSL_3D, "pwrscale") == 0)
    withhold(p, M_BUSY,
             "kgsl counts no busy time while pwrscale is 0; as root: "
             "echo 1 >" KGSL_3D "/pwrscale");
  else
    emit(p, M_BUSY, percent_of(rate, 1e6));
}

/* When no zone answers, some versions print INT_MIN and some 0. */
static double read_celsius(struct probe *p) {
  double millidegrees = file_number(p, KGSL_3D, "temp");

  if (millidegrees == INT32_MIN || millidegrees == 0)
    return file_reject(p, FAULT_BUSY, "no thermal zone answers");
  return millidegrees / 1000;
}

static void read_gpu(struct probe *p) {
  if (wanted(p, M_BUSY))
    read_busy(p);
  if (wanted(p, M_CLOCK_MAX))
    emit(p, M_CLOCK_MAX,
         file_numbers(p, KGSL_3D, "gpu_available_frequencies").highest);
  if (wanted(p, M_TEMPERATURE_CORE))
    emit(p, M_TEMPERATURE_CORE, read_celsius(p));
  emit_rows(p, KGSL_3D, clock_limit);
  emit_rows(p, KGSL_CLASS "/kgsl", memory);
}

DRIVER(kgsl, .family = "adreno", .bus = "platform", .name = "kgsl-3d",
       .compatibles = NAMES("qcom,kgsl-3d0"));

READER(kgsl, .name = "kgsl", .drivers = NAMES("kgsl-3d"), .own = true,
       .gives = METRICS(M_BUSY, M_CLOCK_CORE, M_CLOCK_MAX, M_CLOCK_LIMIT,
                        M_TEMPERATURE_CORE, M_THROTTLED, M_MEMORY_USED),
       .state_size = sizeof(struct counter), .sample = sample,
       .read = read_gpu);
