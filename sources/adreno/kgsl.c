/* Adreno GPUs on Qualcomm's own driver, kgsl. Written from kgsl_pwrctrl.c,
 * kgsl_pwrscale.c and kgsl_sharedmem.c in vendor kernels. No read wakes the
 * GPU, and no file says whether it is awake. In /sys/class/kgsl/kgsl-3d0/:
 *
 *   gpu_clock_stats             busy microseconds so far, for each clock
 *   pwrscale                    0 stops that count
 *   gpuclk, max_gpuclk          Hz
 *   gpu_available_frequencies   Hz
 *   thermal_pwrlevel            how many steps the cap is below the top clock
 *   temp                        millidegrees, of the hottest zone; not in old
 * kernels
 *   ../kgsl/page_alloc          bytes
 *
 * gpubusy and gpu_busy_percentage are not read. They describe a period that has
 * already ended, and a read can reset them for other programs.
 */
#include "sources/linux/cooling.h"
#include "sources/linux/system_memory.h"
#include "sources/linux/thermal.h"
#include "sources/source.h"
#include "sources/util/counter.h"

#define KGSL_CLASS "/sys/class/kgsl"
#define KGSL_3D KGSL_CLASS "/kgsl-3d0"

struct kgsl {
  struct counter busy;
  struct cooling cooling;
  bool has_temp_file;
  struct gpu_zones zones; /* used only if it has not */
};

static const struct attribute core_clock[] = {{M_CLOCK_CORE, "gpuclk", 1}, {0}};
static const struct attribute clock_limit[] = {{M_CLOCK_LIMIT, "max_gpuclk", 1},
                                               {0}};
static const struct attribute memory[] = {{M_MEMORY_USED, "page_alloc", 1},
                                          {0}};

static bool scan(struct reader_ctx *ctx) {
  struct kgsl *kgsl = ctx->state;

  cooling_find_device(ctx, &kgsl->cooling, ctx->gpu->address);
  kgsl->has_temp_file = file_exists(ctx, KGSL_3D, "temp");
  if (!kgsl->has_temp_file)
    thermal_find_zones(ctx, &kgsl->zones, &(struct zone_search){.cooling = ""});
  return true;
}

/* A user's cap also raises thermal_pwrlevel. Only the cooling device tells that
 * the reason is heat. */
static void sample(struct reader_ctx *ctx) {
  const struct kgsl *kgsl = ctx->state;

  emit_attributes(ctx, KGSL_3D, core_clock);
  if (wanted(ctx, M_THROTTLED)) {
    double level = file_number(ctx, KGSL_3D, "thermal_pwrlevel");

    emit(ctx, M_THROTTLED, level > 0 ? 100 : level);
    emit_labelled(ctx, M_THROTTLED_NOW, "thermal",
                  cooling_now(ctx, &kgsl->cooling) / 100);
  }
}

static void read_busy(struct reader_ctx *ctx) {
  struct kgsl *kgsl = ctx->state;
  double total = file_numbers(ctx, KGSL_3D, "gpu_clock_stats").sum;
  double rate = counter_rate(&kgsl->busy, total, reader_now(ctx));

  if (rate == 0 && file_number(ctx, KGSL_3D, "pwrscale") == 0)
    withhold(ctx, M_BUSY,
             "kgsl counts no busy time while pwrscale is 0; as root: "
             "echo 1 >" KGSL_3D "/pwrscale");
  else
    emit(ctx, M_BUSY, percent_of(rate, 1e6));
}

/* When no zone answers, some versions print INT_MIN and some 0. */
static double read_celsius(struct reader_ctx *ctx) {
  double millidegrees = file_number(ctx, KGSL_3D, "temp");

  if (millidegrees == INT32_MIN || millidegrees == 0)
    return file_reject(ctx, FAULT_BUSY, "no thermal zone answers");
  return millidegrees / 1000;
}

static void read_temperatures(struct reader_ctx *ctx) {
  const struct kgsl *kgsl = ctx->state;

  if (kgsl->has_temp_file) {
    emit(ctx, M_TEMPERATURE_CORE, read_celsius(ctx));
    return;
  }
  emit(ctx, M_TEMPERATURE_CORE, thermal_celsius(ctx, kgsl->zones.core));
  thermal_read_others(ctx, &kgsl->zones);
}

static void read_gpu(struct reader_ctx *ctx) {
  if (wanted(ctx, M_BUSY))
    read_busy(ctx);
  if (wanted(ctx, M_CLOCK_MAX))
    emit(ctx, M_CLOCK_MAX,
         file_numbers(ctx, KGSL_3D, "gpu_available_frequencies").highest);
  if (wanted(ctx, M_TEMPERATURE_CORE))
    read_temperatures(ctx);
  emit_attributes(ctx, KGSL_3D, clock_limit);
  emit_attributes(ctx, KGSL_CLASS "/kgsl", memory);
  system_memory_read(ctx);
}

DRIVER(kgsl, .family = "adreno", .kind = DEVICE_GPU, .bus = "platform",
       .name = "kgsl-3d", .compatibles = NAMES("qcom,kgsl-3d0"));

READER(kgsl, .name = "kgsl", .priority = PRIORITY_DRIVER,
       .drivers = NAMES("kgsl-3d"), .primary = true,
       .metrics = METRICS(M_BUSY, M_CLOCK_CORE, M_CLOCK_MAX, M_CLOCK_LIMIT,
                          M_TEMPERATURE_CORE, M_TEMPERATURE_ZONE, M_THROTTLED,
                          M_THROTTLED_NOW, M_MEMORY_USED, M_MEMORY_FULL),
       .state_size = sizeof(struct kgsl), .scan = scan, .sample = sample,
       .read = read_gpu);
