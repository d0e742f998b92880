/* The NPU of Intel's Core Ultra, on intel_vpu. Written from ivpu_sysfs.c and
 * ivpu_job.c in Linux 6.12 and later. No read needs root, or wakes the NPU.
 *
 *   npu_busy_time_us            total time with a job, the running one included
 *   npu_memory_utilization      bytes, despite its name
 *   npu_max_frequency_mhz       MHz
 *   freq/set_max_freq           MHz; the operator's cap, from Panther Lake on
 *   npu_current_frequency_mhz   MHz; a read can restart the idle timer
 *
 * Linux 6.12 has only the first. A read of it takes the lock that submitting a
 * job needs, and the driver's authors advise one read a second.
 */
#include "sources/linux/runtime_pm.h"
#include "sources/linux/system_memory.h"
#include "sources/source.h"

/* The driver's idle timer is 0.1 s at most, unless somebody has changed it. */
#define LONG_IDLE_TIMER 0.5

struct ivpu {
  struct runtime_pm pm;
  struct counter busy, sampled_busy;
  double idle_timer;
};

static const struct attribute attributes[] = {
    {M_MEMORY_USED, "npu_memory_utilization", 1},
    {M_CLOCK_MAX, "npu_max_frequency_mhz", 1e-6},
    {M_CLOCK_LIMIT, "freq/set_max_freq", 1e-6},
    {0}};

static double busy_seconds(struct reader_ctx *ctx) {
  return file_number(ctx, ctx->gpu->dir, "npu_busy_time_us") / 1e6;
}

static bool scan(struct reader_ctx *ctx) {
  struct ivpu *npu = ctx->state;

  npu->idle_timer = runtime_pm_idle_timer(ctx, ctx->gpu->dir);
  set_idle_timer(ctx, npu->idle_timer);
  return true;
}

static void sample(struct reader_ctx *ctx) {
  struct ivpu *npu = ctx->state;

  if (!wanted(ctx, M_CLOCK_CORE))
    return;
  emit(ctx, M_CLOCK_CORE,
       waking_number(ctx, ctx->gpu->dir, "npu_current_frequency_mhz") * 1e6);

  /* With a long timer, the clock's reads pause unless the NPU has work. */
  if (npu->idle_timer >= LONG_IDLE_TIMER &&
      counter_growth(&npu->sampled_busy, busy_seconds(ctx)) > 0)
    report_working(ctx);
}

static void read_npu(struct reader_ctx *ctx) {
  struct ivpu *npu = ctx->state;

  emit(ctx, M_AWAKE_SHARE,
       runtime_pm_awake_share(ctx, &npu->pm, ctx->gpu->dir));
  if (needs_load(ctx)) {
    double seconds = busy_seconds(ctx);

    emit(ctx, M_BUSY,
         percent_of(counter_rate(&npu->busy, seconds, reader_now(ctx)), 1));
  }
  emit_attributes(ctx, ctx->gpu->dir, attributes);
  system_memory_read(ctx);
}

/* A machine has only one, so no number need be kept free by its PCI ID. */
DRIVER(ivpu, .family = "ivpu", .kind = DEVICE_NPU, .bus = "pci",
       .name = "intel_vpu");

READER(ivpu, .name = "ivpu", .priority = PRIORITY_DRIVER,
       .drivers = NAMES("intel_vpu"), .primary = true,
       .metrics = METRICS(M_AWAKE_SHARE, M_BUSY, M_CLOCK_CORE, M_CLOCK_MAX,
                          M_CLOCK_LIMIT, M_MEMORY_USED, M_MEMORY_FULL),
       .sample_interval_min = 1, .state_size = sizeof(struct ivpu),
       .scan = scan, .power = runtime_pm_gpu, .sample = sample,
       .read = read_npu);
