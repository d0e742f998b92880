/* Arm Mali GPUs on the kernel's own drivers. Written from panfrost, panthor and
 * lima in Linux 6.12, and devfreq.c in Rockchip's kernel. No read wakes them.
 *
 * The drivers have no file for the load. So percent-busy comes from the first
 * of these that the kernel has:
 *
 *   devfreq/NAME/load     percent, over the governor's last window. Only
 *                         Rockchip's kernels have it
 *   power/runtime_usage   see usage_count.h. Each driver holds a reference for
 *                         the time that it reports to devfreq as busy
 *   the clients' fdinfo   panfrost and panthor only. It is last because it
 *                         counts a queued job's wait, and misses short
 * processes
 */
#include "sources/mali/mali.h"

#include "sources/clients/drm.h"
#include "sources/core/optional_file.h"
#include "sources/linux/usage_count.h"
#include "sources/source.h"

#include <string.h>

#define MAINLINE_DRIVERS NAMES("panfrost", "panthor", "lima")

struct mali {
  struct soc soc;
  struct optional_file load;
  bool no_source; /* of the load */
};

/* Returns the percentage in a text such as "37@800000000Hz", or NAN. */
static double parse_load(const char *text) {
  uint64_t percent;
  uint64_t clock;

  return take_u64(&text, &percent) && take_text(&text, "@") &&
                 take_u64(&text, &clock) && take_text(&text, "Hz") &&
                 at_end(text)
             ? (double)percent
             : NAN;
}

/* While the GPU sleeps, the file keeps its last value. Each read starts a new
 * window. */
static double read_load(struct reader_ctx *ctx, const struct soc *soc) {
  size_t size;

  if (!may_read(ctx, soc->devfreq, "load") || !may_disturb(ctx))
    return NAN;

  const char *text = file_bytes(ctx, soc->devfreq, "load", &size);

  if (!text)
    return NAN;
  if (size == 0)
    return file_reject(ctx, FAULT_BUSY, "the governor's window had no length");

  double load = parse_load(text);

  return isnan(load) ? file_reject(ctx, FAULT_MALFORMED, "it is not N@NHz")
                     : load;
}

void mali_sample_load(struct reader_ctx *ctx, const struct soc *soc) {
  soc_sample_load(ctx, soc, wanted(ctx, M_BUSY) ? read_load(ctx, soc) : NAN);
}

static bool scan(struct reader_ctx *ctx) {
  struct mali *mali = ctx->state;

  soc_scan(ctx, &mali->soc);
  optional_file_find(ctx, &mali->load, "load", "%s", mali->soc.devfreq);
  mali->no_source = !mali->load.file &&
                    strcmp(ctx->gpu->driver->name, "lima") == 0 &&
                    !usage_count_exists(ctx, ctx->gpu->dir);
  return true;
}

static void sample(struct reader_ctx *ctx) {
  const struct mali *mali = ctx->state;

  if (mali->load.file && !mali->load.hidden)
    mali_sample_load(ctx, &mali->soc);
  else
    soc_sample(ctx, &mali->soc);
}

static void read_gpu(struct reader_ctx *ctx) {
  static const struct cause no_source = {
      FAULT_ABSENT, "power/runtime_usage",
      "on lima, the load needs a kernel with CONFIG_PM_ADVANCED_DEBUG"};
  struct mali *mali = ctx->state;

  soc_read(ctx, &mali->soc);
  if (mali->no_source)
    emit(ctx, M_BUSY, with_cause(ctx, no_source, NAN));
}

static bool has_load_file(struct reader_ctx *ctx) {
  struct optional_file load = {0};
  char devfreq[PATH_SIZE];

  return devfreq_find(ctx, devfreq, ctx->gpu->dir) &&
         optional_file_find(ctx, &load, "load", "%s", devfreq);
}

static bool scan_usage_count(struct reader_ctx *ctx) {
  set_sample_rate(ctx, USAGE_COUNT_SAMPLES);
  return usage_count_exists(ctx, ctx->gpu->dir) && !has_load_file(ctx);
}

static void sample_usage_count(struct reader_ctx *ctx) {
  emit(ctx, M_BUSY, usage_count_sample(ctx, ctx->state, ctx->gpu->dir));
}

static void read_usage_count(struct reader_ctx *ctx) {
  emit(ctx, M_BUSY_SUSPECT, usage_count_suspect(ctx, ctx->state, 1));
}

static bool has_better_busy(struct reader_ctx *ctx) {
  return usage_count_exists(ctx, ctx->gpu->dir) || has_load_file(ctx);
}

DRIVER(panfrost, .family = "mali", .kind = DEVICE_GPU, .bus = "platform",
       .name = "panfrost",
       .compatibles = NAMES("arm,mali-t604", "arm,mali-t624", "arm,mali-t628",
                            "arm,mali-t720", "arm,mali-t760", "arm,mali-t820",
                            "arm,mali-t830", "arm,mali-t860", "arm,mali-t880",
                            "arm,mali-bifrost", "arm,mali-valhall-jm"));

DRIVER(panthor, .family = "mali", .kind = DEVICE_GPU, .bus = "platform",
       .name = "panthor", .compatibles = NAMES("arm,mali-valhall-csf"));

DRIVER(lima, .family = "mali", .kind = DEVICE_GPU, .bus = "platform",
       .name = "lima", .compatibles = NAMES("arm,mali-400", "arm,mali-450"));

READER(mali, .name = "mali", .priority = PRIORITY_DRIVER,
       .drivers = MAINLINE_DRIVERS, .primary = true,
       .metrics = METRICS(M_BUSY, M_BUSY_PEAK, M_BUSY_AT_LIMIT, SOC_METRICS),
       .state_size = sizeof(struct mali), .scan = scan, .power = runtime_pm_gpu,
       .sample = sample, .read = read_gpu);

READER(usage_count, .name = "usage_count", .priority = PRIORITY_KERNEL,
       .drivers = MAINLINE_DRIVERS, .metrics = METRICS(M_BUSY, M_BUSY_SUSPECT),
       .state_size = sizeof(struct usage_count), .scan = scan_usage_count,
       .sample = sample_usage_count, .read = read_usage_count);

#define PROFILING_OFF(driver, value)                                           \
  "profiling is off; as root: echo " value                                     \
  " | tee /sys/bus/platform/drivers/" driver "/*/profiling"

DRM_SAMPLED_CLIENTS_READER(panfrost, "panfrost",
                           METRICS(DRM_CLIENTS_METRICS, M_BUSY_SUSPECT),
                           .gives_gpu_load = true,
                           .has_better_busy = has_better_busy,
                           .profiling_bit = 1,
                           .untimed_reason = PROFILING_OFF("panfrost", "1"));

/* Panthor has fdinfo from Linux 6.13. Checked against Linux 7.2. */
DRM_SAMPLED_CLIENTS_READER(panthor, "panthor",
                           METRICS(DRM_CLIENTS_METRICS, M_BUSY_SUSPECT),
                           .gives_gpu_load = true,
                           .has_better_busy = has_better_busy,
                           .profiling_bit = 2,
                           .untimed_reason = PROFILING_OFF("panthor", "3"));
