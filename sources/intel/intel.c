/* Intel GPUs, on i915 and xe. Written from intel_gt_sysfs_pm.c and xe_gt_freq.c
 * in Linux 6.12 and 7.2. Load and memory come from clients/drm.c.
 *
 *   i915: drm/cardN/   xe: tile0/gt0/freq0/
 *   gt_act_freq_mhz    act_freq               MHz; 0 while idle
 *   gt_RP0_freq_mhz    rp0_freq               MHz
 *   gt_max_freq_mhz    max_freq               MHz
 *
 * On xe, each read wakes the GPU and restarts its idle timer. Throttling is in
 * gt.c, and the sensors are in card.c and integrated.c.
 */
#include "sources/intel/intel.h"

#include "sources/clients/drm.h"
#include "sources/linux/runtime_pm.h"
#include "sources/source.h"

struct intel {
  char dir[PATH_SIZE]; /* of the top clock and the clock limit */
  struct intel_gt render, media;
  struct intel_card card;
  bool can_sleep;
  struct runtime_pm pm;
};

static const struct attribute i915_clocks[] = {
    {M_CLOCK_MAX, "gt_RP0_freq_mhz", 1 / MHZ},
    {M_CLOCK_LIMIT, "gt_max_freq_mhz", 1 / MHZ},
    {0}};

static const struct attribute xe_clocks[] = {
    {M_CLOCK_MAX, "rp0_freq", 1 / MHZ, .wakes = true},
    {M_CLOCK_LIMIT, "max_freq", 1 / MHZ, .wakes = true},
    {0}};

static void read_gpu(struct reader_ctx *ctx, const struct attribute *clocks) {
  struct intel *intel = ctx->state;
  double awake = emit(ctx, M_AWAKE_SHARE,
                      runtime_pm_awake_share(ctx, &intel->pm, ctx->gpu->dir));

  emit_attributes(ctx, intel->dir, clocks);
  intel_card_read(ctx, &intel->card, awake);
}

static bool scan_i915(struct reader_ctx *ctx) {
  struct intel *intel = ctx->state;

  file_first(ctx, intel->dir, ctx->gpu->dir, "drm", "card");
  intel->render =
      (struct intel_gt){.clock_file = "gt_act_freq_mhz",
                        .status_file = "gt/gt0/throttle_reason_status",
                        .reason_prefix = "gt/gt0/throttle_reason_"};
  intel->media = (struct intel_gt){.clock_file = "rps_act_freq_mhz",
                                   .status_file = "throttle_reason_status",
                                   .reason_prefix = "throttle_reason_"};
  text_copy(intel->render.dir, PATH_SIZE, intel->dir);

  /* With two GTs, gt_act_freq_mhz is the higher of their clocks. */
  if (file_first(ctx, intel->media.dir, intel->dir, "gt", "gt1"))
    intel->render.clock_file = "gt/gt0/rps_act_freq_mhz";

  /* i915 registers the card's hwmon before those of its GTs. Only that is read
   * while the GPU is idle, so the reads of an integrated GPU need never pause.
   */
  if (file_first(ctx, intel->card.hwmon, ctx->gpu->dir, "hwmon", "hwmon"))
    set_idle_timer(ctx, runtime_pm_idle_timer(ctx, ctx->gpu->dir));
  return true;
}

/* The clock shows work even where the load cannot be read, as without root. */
static void sample_i915(struct reader_ctx *ctx) {
  const struct intel *intel = ctx->state;

  if (intel_gts_read(ctx, &intel->render, &intel->media))
    report_working(ctx);
}

static void read_i915(struct reader_ctx *ctx) { read_gpu(ctx, i915_clocks); }

static bool scan_xe(struct reader_ctx *ctx) {
  struct intel *intel = ctx->state;
  char second_gt[PATH_SIZE];

  path_join(intel->dir, ctx->gpu->dir, "tile0/gt0/freq0");
  intel->render = intel->media =
      (struct intel_gt){.clock_file = "act_freq",
                        .status_file = "throttle/status",
                        .reason_prefix = "throttle/reason_"};
  text_copy(intel->render.dir, PATH_SIZE, intel->dir);
  if (file_first(ctx, second_gt, ctx->gpu->dir, "tile0", "gt1"))
    path_join(intel->media.dir, second_gt, "freq0");
  file_first(ctx, intel->card.hwmon, ctx->gpu->dir, "hwmon", "hwmon");
  intel->card.is_xe = true;
  intel->can_sleep = runtime_pm_idle_timer(ctx, ctx->gpu->dir) > 0;
  set_touch_delays_sleep(ctx, intel->can_sleep);
  return true;
}

/* xe sleeps after one idle second, so a sample each second would keep it awake.
 * A GPU that can sleep is therefore read only once an interval. */
static void sample_xe(struct reader_ctx *ctx) {
  const struct intel *intel = ctx->state;

  if (!intel->can_sleep)
    intel_gts_read(ctx, &intel->render, &intel->media);
}

static void read_xe(struct reader_ctx *ctx) {
  const struct intel *intel = ctx->state;

  if (intel->can_sleep)
    intel_gts_read(ctx, &intel->render, &intel->media);
  read_gpu(ctx, xe_clocks);
}

#define INTEL_METRICS                                                          \
  M_AWAKE_SHARE, M_CLOCK_MAX, M_CLOCK_LIMIT, INTEL_GT_METRICS,                 \
      INTEL_CARD_METRICS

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
  M_BUSY, M_ENGINE, M_MEMORY_USED_ESTIMATE, DRM_PROCESS_METRICS

DRM_SAMPLED_CLIENTS_READER(i915, "i915",
                           METRICS(CLIENT_METRICS, M_BUSY_SUSPECT),
                           .gives_gpu_load = true, .timed_since = {5, 19},
                           .vram_region = "local");

DRM_CLIENTS_READER(xe, "xe", METRICS(CLIENT_METRICS), .gives_gpu_load = true,
                   .timed_since = {6, 11}, .decides_pauses = true,
                   .fdinfo_wakes = true, .vram_region = "vram",
                   .engine_label = xe_engine_label);
