/* Written from dynamic-power.c, nv-procfs.c and nv_uvm_interface.c in NVIDIA's
 * open kernel modules 580 and 595.
 *
 * Ubuntu sets power/control to "auto" on every NVIDIA GPU, but by default the
 * driver suspends only a notebook's GPU and Thor's. So more files are needed:
 *
 *   /proc/driver/nvidia/gpus/ADDRESS/power   what the driver has enabled
 *   power/runtime_suspended_time             ms; 0 if it has never slept
 *   /sys/module/nvidia_uvm/refcnt            above 0 while CUDA is in use
 */
#include "sources/nvidia/sleep.h"

#include "sources/linux/runtime_pm.h"

/* Two checks for idleness 5 s apart, 0.2 s to flush, and a hold-off of 5 s
 * between one sleep and the next. */
#define IDLE_SECONDS 15.2

/* Two checks 0.5 s apart, 0.7 s to flush, and 0.5 s of autosuspend delay. */
#define RAIL_GATING_IDLE_SECONDS 2.2

enum setting { SETTING_UNKNOWN, SETTING_OFF, SETTING_ON };

struct power_settings {
  enum setting runtime_d3, rail_gating;
};

/* Until a program has opened the GPU, the driver prints "?". */
static enum setting parse_setting(const char *text) {
  if (take_text(&text, "Enabled"))
    return SETTING_ON;
  if (take_text(&text, "Disabled") || take_text(&text, "Not "))
    return SETTING_OFF;
  return SETTING_UNKNOWN;
}

static struct power_settings read_settings(struct reader_ctx *ctx) {
  struct power_settings settings = {0};
  char dir[PATH_SIZE];

  path_join(dir, "/proc/driver/nvidia/gpus", ctx->gpu->address);

  char *text = file_text(ctx, dir, "power");

  for (const char *line; text && (line = next_line(&text));)
    if (take_text(&line, "Runtime D3 status:"))
      settings.runtime_d3 = parse_setting(line);
    else if (take_text(&line, "Tegra iGPU Rail-Gating:"))
      settings.rail_gating = parse_setting(line);
  return settings;
}

double nvidia_idle_timer(struct reader_ctx *ctx, bool is_thor) {
  const char *dir = ctx->gpu->dir;

  if (runtime_pm_control(ctx, dir) != CONTROL_AUTO)
    return 0;

  struct power_settings settings = read_settings(ctx);

  if (is_thor && settings.rail_gating != SETTING_UNKNOWN)
    return settings.rail_gating == SETTING_ON ? RAIL_GATING_IDLE_SECONDS : 0;
  if (settings.runtime_d3 != SETTING_UNKNOWN)
    return settings.runtime_d3 == SETTING_ON ? IDLE_SECONDS : 0;
  return file_number(ctx, dir, "power/runtime_suspended_time") == 0
             ? 0
             : IDLE_SECONDS;
}

bool nvidia_cuda_is_in_use(struct reader_ctx *ctx) {
  return file_number(ctx, "/sys/module/nvidia_uvm", "refcnt") > 0;
}
