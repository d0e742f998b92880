/* Arm Mali GPUs on the kernel's own drivers. Written from panfrost, panthor and
 * lima in Linux 6.12, and devfreq.c in Rockchip's kernel. No read wakes them.
 *
 *   devfreq/NAME/load   percent, over the governor's last window; Rockchip only
 *
 * The load and memory of panfrost and panthor come from clients/drm.c. Lima
 * keeps no such figures.
 */
#include "sources/mali/mali.h"

#include "sources/clients/drm.h"
#include "sources/source.h"

/* PERCENT@CLOCKHz, or else NAN. */
static double parse_load(const char *text) {
  uint64_t percent;
  uint64_t clock;

  return take_u64(&text, &percent) && take_text(&text, "@") &&
                 take_u64(&text, &clock) && take_text(&text, "Hz") &&
                 at_end(text)
             ? (double)percent
             : NAN;
}

/* The window stands still while the GPU sleeps. */
static double read_load(struct reader_ctx *ctx, const struct soc *soc) {
  size_t size;

  if (!may_touch(ctx))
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
  soc_scan(ctx, ctx->state);
  return true;
}

static void sample(struct reader_ctx *ctx) { soc_sample(ctx, ctx->state); }

static void sample_lima(struct reader_ctx *ctx) {
  mali_sample_load(ctx, ctx->state);
}

static void read_gpu(struct reader_ctx *ctx) { soc_read(ctx, ctx->state); }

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

READER(panfrost, .name = "mali", .priority = PRIORITY_DRIVER,
       .drivers = NAMES("panfrost", "panthor"), .primary = true,
       .metrics = METRICS(SOC_METRICS), .state_size = sizeof(struct soc),
       .scan = scan, .power = runtime_pm_gpu, .sample = sample,
       .read = read_gpu);

READER(lima, .name = "lima", .priority = PRIORITY_DRIVER,
       .drivers = NAMES("lima"), .primary = true,
       .metrics = METRICS(M_BUSY, M_BUSY_PEAK, M_BUSY_AT_LIMIT, SOC_METRICS),
       .state_size = sizeof(struct soc), .scan = scan, .power = runtime_pm_gpu,
       .sample = sample_lima, .read = read_gpu);

#define PROFILING_OFF(driver, value)                                           \
  "profiling is off; as root: echo " value                                     \
  " | tee /sys/bus/platform/drivers/" driver "/*/profiling"

DRM_CLIENTS_READER(panfrost, "panfrost", METRICS(DRM_CLIENTS_METRICS),
                   .gives_gpu_load = true, .profiling_bit = 1,
                   .untimed_reason = PROFILING_OFF("panfrost", "1"));

/* Panthor has fdinfo from Linux 6.13. Checked against Linux 7.2. */
DRM_CLIENTS_READER(panthor, "panthor", METRICS(DRM_CLIENTS_METRICS),
                   .gives_gpu_load = true, .profiling_bit = 2,
                   .untimed_reason = PROFILING_OFF("panthor", "3"));
