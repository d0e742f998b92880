/* Arm's own Mali driver, kbase, whose platform driver is named mali or, in the
 * older of Rockchip's two copies, midgard. Written from drivers/gpu/arm/ in
 * Rockchip's kernel. No read wakes the GPU.
 *
 *   misc/maliN                        names its directory in debugfs
 *   debugfs maliN/dvfs_utilization    32-bit totals of busy and idle, in 256 ns
 *   debugfs maliN/gpu_memory          pages
 *
 * Without debugfs, busy is the mean of Rockchip's `load`. Rockchip's
 * `utilisation` is not used, because each read of it sleeps.
 */
#include "sources/mali/mali.h"
#include "sources/source.h"

#include <string.h>
#include <unistd.h>

#define TICK_SECONDS 256e-9
#define TICK_MODULUS 0x1p32

struct kbase {
  struct soc soc;
  char debugfs[PATH_SIZE];
  struct counter busy, idle, time;
};

/* Parses dvfs_utilization. */
static bool parse_times(const char *text, double *busy, double *idle) {
  return take_text(&text, "busy_time:") && take_number(&text, busy) &&
         take_text(&text, "idle_time:") && take_number(&text, idle);
}

/* A device's pages in gpu_memory, or NAN. */
static double parse_pages(char *text, const char *device) {
  for (const char *line; (line = next_line(&text));)
    if (starts_with(line, device) && line[strlen(device)] == ' ')
      return parse_number(line + strlen(device));
  return NAN;
}

static bool scan(struct reader_ctx *ctx) {
  struct kbase *kbase = ctx->state;
  char misc[PATH_SIZE];

  soc_scan(ctx, &kbase->soc);
  if (file_first(ctx, misc, ctx->gpu->dir, "misc", "mali"))
    path_join(kbase->debugfs, DEBUGFS, strrchr(misc, '/') + 1);
  return true;
}

static void sample(struct reader_ctx *ctx) {
  const struct kbase *kbase = ctx->state;

  mali_sample_load(ctx, &kbase->soc);
}

/* The driver adds the idle time of a sleep only when the GPU wakes. So busy
 * time is divided by the elapsed time, not by the sum of the two totals. */
static double busy_share(struct reader_ctx *ctx, struct kbase *kbase) {
  const char *text = file_text(ctx, kbase->debugfs, "dvfs_utilization");
  double ticks = counter_growth(&kbase->time, reader_now(ctx)) / TICK_SECONDS;
  double busy = NAN;
  double idle = NAN;

  if (text && !parse_times(text, &busy, &idle))
    busy = idle = file_reject(ctx, FAULT_MALFORMED, "it holds no times");
  busy = counter_growth_wrapping(&kbase->busy, busy, TICK_MODULUS, 2 * ticks);
  idle = counter_growth(&kbase->idle, idle);

  /* The driver updates the totals only when a governor asks for them. If
   * neither has grown while the GPU is awake, there is no governor. */
  if (ticks >= TICK_MODULUS ||
      (busy == 0 && idle == 0 && ctx->power != POWER_ASLEEP))
    return NAN;
  return percent_of(busy, ticks);
}

static double memory_used(struct reader_ctx *ctx, const struct kbase *kbase) {
  char *text = file_text(ctx, kbase->debugfs, "gpu_memory");

  if (!text)
    return NAN;

  double pages = parse_pages(text, strrchr(kbase->debugfs, '/') + 1);

  if (isnan(pages))
    return file_reject(ctx, FAULT_MALFORMED, "it has no row for this GPU");
  return pages * (double)sysconf(_SC_PAGESIZE);
}

static void read_gpu(struct reader_ctx *ctx) {
  struct kbase *kbase = ctx->state;

  soc_read(ctx, &kbase->soc);
  if (wanted(ctx, M_BUSY))
    emit(ctx, M_BUSY, busy_share(ctx, kbase));
  if (wanted(ctx, M_MEMORY_USED))
    emit(ctx, M_MEMORY_USED, memory_used(ctx, kbase));
}

DRIVER(kbase, .family = "mali", .kind = DEVICE_GPU, .bus = "platform",
       .name = "mali",
       .compatibles = NAMES("arm,malit6xx", "arm,mali-valhall"));

DRIVER(midgard, .family = "mali", .kind = DEVICE_GPU, .bus = "platform",
       .name = "midgard",
       .compatibles = NAMES("arm,malit7xx", "arm,mali-midgard"));

READER(kbase, .name = "kbase", .priority = PRIORITY_DRIVER,
       .drivers = NAMES("mali", "midgard"), .primary = true,
       .metrics = METRICS(M_BUSY, M_BUSY_PEAK, M_BUSY_AT_LIMIT, M_MEMORY_USED,
                          SOC_METRICS),
       .state_size = sizeof(struct kbase), .scan = scan,
       .power = runtime_pm_gpu, .sample = sample, .read = read_gpu);
