/* NVIDIA Jetson GPUs on nvgpu, whose platform driver is named gk20a. Written
 * from nvgpu's os/linux/sysfs.c in L4T 32.7, 35.6 and 36.4.
 *
 *   load             0.1 %, over the last 0.3 s; restarts the idle timer
 *   is_railgated     yes or no; wakes nothing, at worst asks the power firmware
 *   gpu_powered_on   0 or 1; from L4T 35 off, on or "powering on"
 *   railgate_enable  whether an idle GPU is switched off
 *   railgate_delay   after how many ms
 *   tpc_fs_mask      a bit for each TPC, in hex; POWERS THE GPU ON
 *
 * Railgating is nvgpu's runtime suspend, so runtime PM's times give the share
 * awake. The rest of the module is in board.c, engines.c, memory.c and rails.c.
 */
#include "sources/tegra/tegra.h"

#include "sources/linux/soc.h"
#include "sources/source.h"
#include "sources/tegra/chip.h"

struct nvgpu {
  struct soc soc;
  const struct chip *chip;
  struct place gpc[GPCS_MAX];
  bool never_gates;
  bool busy;     /* at the last sample */
  unsigned tpcs; /* 0 until they have been counted */
  struct cause tpcs_origin;
};

static bool scan(struct probe *p) {
  struct nvgpu *gpu = p->state;
  const char *dir = p->gpu->dir;

  gpu->chip = chip_identify(p);
  gpcs_scan(p, gpu->chip, gpu->gpc);
  soc_scan(p, &gpu->soc, JETSON_GPU_ZONES);

  /* Before L4T 35 it is not nvgpu that registers the cooling device. */
  if (!gpu->soc.cooling.dir[0])
    cooling_find_device(p, &gpu->soc.cooling, "gpu-balanced");

  gpu->never_gates = file_number(p, dir, "railgate_enable") == 0;
  p->idle_timer =
      gpu->never_gates ? 0 : file_number(p, dir, "railgate_delay") / 1000;
  return true;
}

static enum power started(struct probe *p) {
  int on = file_choice(p, p->gpu->dir, "gpu_powered_on",
                       NAMES("0", "off", "1", "on", "powering on"));

  if (on < 0)
    return POWER_UNKNOWN;
  return on < 2 ? POWER_ASLEEP : POWER_AWAKE;
}

enum power nvgpu_power(struct probe *p) {
  int gated = file_choice(p, p->gpu->dir, "is_railgated", NAMES("no", "yes"));

  if (gated == 1)
    return POWER_ASLEEP;

  enum power state = started(p);

  return state == POWER_UNKNOWN && gated == 0 ? POWER_AWAKE : state;
}

static void sample(struct probe *p) {
  struct nvgpu *gpu = p->state;
  double busy = waking_number(p, p->gpu->dir, "load") / 10;

  gpu->busy = busy > 0;
  soc_sample_load(p, &gpu->soc, busy);
}

static void count_tpcs(struct probe *p, struct nvgpu *gpu) {
  const char *line = file_line(p, p->gpu->dir, "tpc_fs_mask");
  uint64_t mask;

  if (!line)
    return;
  if (!starts_with(line, "0x") || !take_hex(&line, &mask) || !at_end(line) ||
      mask == 0) {
    file_reject(p, FAULT_MALFORMED, "it is not a mask of TPCs");
    return;
  }
  gpu->tpcs = (unsigned)__builtin_popcountll(mask);
  gpu->tpcs_origin = p->found;
}

/* "Not gated" is not enough: a GPU that was never started says so too. */
static bool is_running(struct probe *p, const struct nvgpu *gpu) {
  return started(p) == POWER_AWAKE || (file_fault(p) == FAULT_ABSENT &&
                                       p->power == POWER_AWAKE && gpu->busy);
}

static double shader_cores(struct probe *p, struct nvgpu *gpu) {
  if (!gpu->tpcs && may_touch(p) && is_running(p, gpu))
    count_tpcs(p, gpu);
  if (!gpu->tpcs)
    return NAN;
  probe_blame(p, gpu->tpcs_origin);
  return gpu->tpcs * gpu->chip->sms_per_tpc;
}

static void read_gpu(struct probe *p) {
  struct nvgpu *gpu = p->state;

  if (wanted(p, M_SHADER_CORES) && gpu->chip->sms_per_tpc)
    emit(p, M_SHADER_CORES, shader_cores(p, gpu));
  gpcs_read(p, gpu->gpc);

  /* With gating off, runtime PM counts a GPU that was never started as active.
   * Without a history, the share awake comes from the samples. */
  if (gpu->never_gates)
    gpu->soc.pm = (struct runtime_pm){0};
  soc_read(p, &gpu->soc);
}

DRIVER(gk20a, .family = "tegra", .bus = "platform", .name = "gk20a",
       .compatibles = NAMES("nvidia,tegra210-gm20b", "nvidia,tegra186-gp10b",
                            "nvidia,gv11b", "nvidia,ga10b"));

READER(nvgpu, .name = "nvgpu", .drivers = NAMES("gk20a"), .own = true,
       .gives = METRICS(M_BUSY, M_BUSY_PEAK, M_BUSY_AT_LIMIT, M_CLOCK_GPC,
                        M_SHADER_CORES, SOC_METRICS),
       .state_size = sizeof(struct nvgpu), .scan = scan, .power = nvgpu_power,
       .sample = sample, .read = read_gpu);
