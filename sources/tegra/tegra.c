/* NVIDIA Jetson GPUs on nvgpu, whose platform driver is named gk20a. Written
 * from nvgpu's os/linux/sysfs.c in L4T 32.7, 35.6 and 36.4.
 *
 *   load             0.1 %, over the last 0.3 s; restarts the idle timer
 *   is_railgated     yes or no
 *   gpu_powered_on   0 or 1; from L4T 35 off, on or "powering on"
 *   railgate_enable  whether an idle GPU is switched off
 *   railgate_delay   after how many ms
 */
#include "sources/common/soc.h"
#include "sources/source.h"

static bool scan(struct probe *p) {
  const char *dir = p->gpu->dir;

  soc_scan(p, p->state, NAMES("gpu-thermal", "GPU-therm"));
  p->idle_timer = file_number(p, dir, "railgate_enable") == 0
                      ? 0
                      : file_number(p, dir, "railgate_delay") / 1000;
  return true;
}

static enum power power(struct probe *p) {
  const char *dir = p->gpu->dir;
  int gated = file_choice(p, dir, "is_railgated", NAMES("no", "yes"));

  if (gated == 1)
    return POWER_ASLEEP;

  int on = file_choice(p, dir, "gpu_powered_on",
                       NAMES("0", "off", "1", "on", "powering on"));

  if (on < 0)
    return gated == 0 ? POWER_AWAKE : POWER_UNKNOWN;
  return on < 2 ? POWER_ASLEEP : POWER_AWAKE;
}

static void sample(struct probe *p) {
  soc_sample_load(p, p->state, waking_number(p, p->gpu->dir, "load") / 10);
}

static void read_gpu(struct probe *p) { soc_read(p, p->state); }

DRIVER(gk20a, .family = "tegra", .bus = "platform", .name = "gk20a",
       .compatibles = NAMES("nvidia,tegra210-gm20b", "nvidia,tegra186-gp10b",
                            "nvidia,gv11b", "nvidia,ga10b"));

READER(nvgpu, .name = "nvgpu", .drivers = NAMES("gk20a"), .own = true,
       .gives = METRICS(M_BUSY, M_BUSY_PEAK, M_BUSY_AT_LIMIT, SOC_METRICS),
       .state_size = sizeof(struct soc), .scan = scan, .power = power,
       .sample = sample, .read = read_gpu);
