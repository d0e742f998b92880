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
#include "sources/linux/runtime_pm.h"
#include "sources/source.h"

#define MHZ 1e6

struct intel {
  char dir[PATH_SIZE];
  char hwmon[PATH_SIZE];
  bool can_sleep;
  struct runtime_pm pm;
};

static const struct row i915_clocks[] = {
    {M_CLOCK_MAX, "gt_RP0_freq_mhz", 1 / MHZ},
    {M_CLOCK_LIMIT, "gt_max_freq_mhz", 1 / MHZ},
    {0}};

static const struct row i915_sensors[] = {
    {M_TEMPERATURE_CORE, "temp1_input", 1e3, .wakes = true}, {0}};

static const struct row xe_state[] = {
    {M_CLOCK_CORE, "act_freq", 1 / MHZ, .wakes = true},
    {M_THROTTLED, "throttle/status", 0.01, .wakes = true},
    {0}};

static const struct row xe_clocks[] = {
    {M_CLOCK_MAX, "rp0_freq", 1 / MHZ, .wakes = true},
    {M_CLOCK_LIMIT, "max_freq", 1 / MHZ, .wakes = true},
    {0}};

static const struct row xe_sensors[] = {
    {M_TEMPERATURE_CORE, "temp2_input", 1e3, .wakes = true},
    {M_TEMPERATURE_MEMORY, "temp3_input", 1e3, .wakes = true},
    {0}};

/* i915 registers the card's hwmon before those of its GTs. */
static void scan_device(struct probe *p, struct intel *intel) {
  double timer = runtime_pm_idle_timer(p, p->gpu->dir);

  file_first(p, intel->hwmon, p->gpu->dir, "hwmon", "hwmon");
  intel->can_sleep = timer > 0;

  /* Where the load is read, its reader decides when to let the GPU rest. */
  p->idle_timer = wanted(p, M_BUSY) ? 0 : timer;
}

static bool scan_i915(struct probe *p) {
  struct intel *intel = p->state;

  file_first(p, intel->dir, p->gpu->dir, "drm", "card");
  scan_device(p, intel);
  return true;
}

/* A GT that stands still is not held back, and asking would keep it awake. */
static void sample_i915(struct probe *p) {
  const struct intel *intel = p->state;
  double clock = emit(p, M_CLOCK_CORE,
                      waking_number(p, intel->dir, "gt_act_freq_mhz") * MHZ);

  if (!wanted(p, M_THROTTLED))
    return;
  emit(p, M_THROTTLED,
       clock > 0
           ? 100 * waking_number(p, intel->dir, "gt/gt0/throttle_reason_status")
           : clock);
}

static void read_i915(struct probe *p) {
  struct intel *intel = p->state;

  emit(p, M_AWAKE_SHARE, runtime_pm_awake_share(p, &intel->pm, p->gpu->dir));
  emit_rows(p, intel->dir, i915_clocks);
  emit_rows(p, intel->hwmon, i915_sensors);
}

static bool scan_xe(struct probe *p) {
  struct intel *intel = p->state;

  path_join(intel->dir, p->gpu->dir, "tile0/gt0/freq0");
  scan_device(p, intel);
  return true;
}

/* xe sleeps after one idle second, which samples would never leave it. So a GPU
 * that can sleep is asked once an interval. */
static void sample_xe(struct probe *p) {
  const struct intel *intel = p->state;

  if (!intel->can_sleep)
    emit_rows(p, intel->dir, xe_state);
}

static void read_xe(struct probe *p) {
  struct intel *intel = p->state;

  emit(p, M_AWAKE_SHARE, runtime_pm_awake_share(p, &intel->pm, p->gpu->dir));
  if (intel->can_sleep)
    emit_rows(p, intel->dir, xe_state);
  emit_rows(p, intel->dir, xe_clocks);
  emit_rows(p, intel->hwmon, xe_sensors);
}

#define INTEL_METRICS                                                          \
  M_AWAKE_SHARE, M_CLOCK_CORE, M_CLOCK_MAX, M_CLOCK_LIMIT, M_THROTTLED,        \
      M_TEMPERATURE_CORE

DRIVER(i915, .family = "intel", .bus = "pci", .name = "i915",
       .pci_vendor = 0x8086);

DRIVER(xe, .family = "intel", .bus = "pci", .name = "xe");

READER(i915, .name = "i915", .drivers = NAMES("i915"), .own = true,
       .gives = METRICS(INTEL_METRICS), .state_size = sizeof(struct intel),
       .scan = scan_i915, .power = runtime_pm_gpu, .sample = sample_i915,
       .read = read_i915);

READER(xe, .name = "xe", .drivers = NAMES("xe"), .own = true,
       .gives = METRICS(INTEL_METRICS, M_TEMPERATURE_MEMORY),
       .state_size = sizeof(struct intel), .scan = scan_xe,
       .power = runtime_pm_gpu, .sample = sample_xe, .read = read_xe);
