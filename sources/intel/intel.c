/* Intel GPUs, on i915 and xe. Written from intel_gt_sysfs_pm.c, xe_gt_freq.c
 * and xe_gt_throttle.c in Linux 6.12, and the hwmon ABI of later kernels.
 * Only the first GT is read. Load and memory come from clients/drm.c.
 *
 *   i915: drm/cardN/               xe: tile0/gt0/freq0/
 *   gt_act_freq_mhz                act_freq          MHz; 0 while idle
 *   gt_RP0_freq_mhz                rp0_freq          MHz
 *   gt_max_freq_mhz                max_freq          MHz
 *   gt/gt0/throttle_reason_status  throttle/status   0 or 1
 *   hwmon temp1_input              hwmon temp2_input, temp3_input
 *                                                    millidegrees; cards only
 *
 * All of these but i915's clocks wake the GPU and restart its idle timer.
 */
#include "sources/clients/drm.h"
#include "sources/linux/runtime_pm.h"
#include "sources/source.h"

#define MHZ 1e6

struct intel {
  char dir[PATH_SIZE];
  char hwmon[PATH_SIZE];
  bool can_sleep;
  struct runtime_pm pm;
};

static const struct attribute i915_clocks[] = {
    {M_CLOCK_MAX, "gt_RP0_freq_mhz", 1 / MHZ},
    {M_CLOCK_LIMIT, "gt_max_freq_mhz", 1 / MHZ},
    {0}};

static const struct attribute i915_sensors[] = {
    {M_TEMPERATURE_CORE, "temp1_input", 1e3, .wakes = true}, {0}};

static const struct attribute xe_state[] = {
    {M_CLOCK_CORE, "act_freq", 1 / MHZ, .wakes = true},
    {M_THROTTLED, "throttle/status", 0.01, .wakes = true},
    {0}};

static const struct attribute xe_clocks[] = {
    {M_CLOCK_MAX, "rp0_freq", 1 / MHZ, .wakes = true},
    {M_CLOCK_LIMIT, "max_freq", 1 / MHZ, .wakes = true},
    {0}};

static const struct attribute xe_sensors[] = {
    {M_TEMPERATURE_CORE, "temp2_input", 1e3, .wakes = true},
    {M_TEMPERATURE_MEMORY, "temp3_input", 1e3, .wakes = true},
    {0}};

/* i915 registers the card's hwmon before those of its GTs. */
static void scan_device(struct reader_ctx *ctx, struct intel *intel) {
  double timer = runtime_pm_idle_timer(ctx, ctx->gpu->dir);

  file_first(ctx, intel->hwmon, ctx->gpu->dir, "hwmon", "hwmon");
  intel->can_sleep = timer > 0;

  /* Where the load is read, the fdinfo reader decides when reads pause. */
  set_idle_timer(ctx, wanted(ctx, M_BUSY) ? 0 : timer);
}

static bool scan_i915(struct reader_ctx *ctx) {
  struct intel *intel = ctx->state;

  file_first(ctx, intel->dir, ctx->gpu->dir, "drm", "card");
  scan_device(ctx, intel);
  return true;
}

/* An idle GT is not throttled, and reading its status would keep it awake. */
static void sample_i915(struct reader_ctx *ctx) {
  const struct intel *intel = ctx->state;
  double clock = emit(ctx, M_CLOCK_CORE,
                      waking_number(ctx, intel->dir, "gt_act_freq_mhz") * MHZ);

  if (!wanted(ctx, M_THROTTLED))
    return;
  emit(ctx, M_THROTTLED,
       clock > 0 ? 100 * waking_number(ctx, intel->dir,
                                       "gt/gt0/throttle_reason_status")
                 : clock);
}

static void read_i915(struct reader_ctx *ctx) {
  struct intel *intel = ctx->state;

  emit(ctx, M_AWAKE_SHARE,
       runtime_pm_awake_share(ctx, &intel->pm, ctx->gpu->dir));
  emit_attributes(ctx, intel->dir, i915_clocks);
  emit_attributes(ctx, intel->hwmon, i915_sensors);
}

static bool scan_xe(struct reader_ctx *ctx) {
  struct intel *intel = ctx->state;

  path_join(intel->dir, ctx->gpu->dir, "tile0/gt0/freq0");
  scan_device(ctx, intel);
  return true;
}

/* xe sleeps after one idle second, which samples would never leave it. So a GPU
 * that can sleep is asked once an interval. */
static void sample_xe(struct reader_ctx *ctx) {
  const struct intel *intel = ctx->state;

  if (!intel->can_sleep)
    emit_attributes(ctx, intel->dir, xe_state);
}

static void read_xe(struct reader_ctx *ctx) {
  struct intel *intel = ctx->state;

  emit(ctx, M_AWAKE_SHARE,
       runtime_pm_awake_share(ctx, &intel->pm, ctx->gpu->dir));
  if (intel->can_sleep)
    emit_attributes(ctx, intel->dir, xe_state);
  emit_attributes(ctx, intel->dir, xe_clocks);
  emit_attributes(ctx, intel->hwmon, xe_sensors);
}

#define INTEL_METRICS                                                          \
  M_AWAKE_SHARE, M_CLOCK_CORE, M_CLOCK_MAX, M_CLOCK_LIMIT, M_THROTTLED,        \
      M_TEMPERATURE_CORE

DRIVER(i915, .family = "intel", .kind = DEVICE_GPU, .bus = "pci",
       .name = "i915", .pci_ids = PCI_IDS({0x8086, PCI_CLASS_DISPLAY}));

DRIVER(xe, .family = "intel", .kind = DEVICE_GPU, .bus = "pci", .name = "xe");

READER(i915, .name = "i915", .priority = PRIORITY_DRIVER,
       .drivers = NAMES("i915"), .primary = true,
       .metrics = METRICS(INTEL_METRICS), .state_size = sizeof(struct intel),
       .scan = scan_i915, .power = runtime_pm_gpu, .sample = sample_i915,
       .read = read_i915);

READER(xe, .name = "xe", .priority = PRIORITY_DRIVER, .drivers = NAMES("xe"),
       .primary = true, .metrics = METRICS(INTEL_METRICS, M_TEMPERATURE_MEMORY),
       .state_size = sizeof(struct intel), .scan = scan_xe,
       .power = runtime_pm_gpu, .sample = sample_xe, .read = read_xe);

/* xe's engine classes get i915's names, so that one dashboard fits both. */
static const char *xe_engine_label(const char *engine) {
  static const char *const i915_names[] = {"render", "copy", "video",
                                           "video-enhance", "compute"};
  int xe_class = name_index(NAMES("rcs", "bcs", "vcs", "vecs", "ccs"), engine);

  return xe_class < 0 ? engine : i915_names[xe_class];
}

#define CLIENT_METRICS                                                         \
  METRICS(M_BUSY, M_ENGINE, M_MEMORY_USED_ESTIMATE, DRM_PROCESS_METRICS)

DRM_CLIENTS_READER(i915, "i915", CLIENT_METRICS, .gives_gpu_load = true,
                   .decides_pauses = true, .vram_region = "local");

DRM_CLIENTS_READER(xe, "xe", CLIENT_METRICS, .gives_gpu_load = true,
                   .decides_pauses = true, .fdinfo_wakes = true,
                   .vram_region = "vram", .engine_label = xe_engine_label);
