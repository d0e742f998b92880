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
#include "sources/tegra/gpcs.h"

struct nvgpu {
  struct soc soc;
  const struct tegra_chip *chip;
  struct gpcs gpcs;
  bool never_gates;
  bool busy;     /* at the last sample */
  unsigned tpcs; /* 0 until they have been counted */
  struct cause tpcs_origin;
};

static bool scan(struct reader_ctx *ctx) {
  struct nvgpu *gpu = ctx->state;
  const char *dir = ctx->gpu->dir;

  gpu->chip = chip_identify(ctx);
  gpcs_scan(ctx, &gpu->gpcs, gpu->chip);
  gpu->soc.read_celsius = jetson_celsius;
  gpu->soc.gpu_only = true;
  soc_scan(ctx, &gpu->soc);

  /* Before L4T 35 another driver registers the cooling device, under this
   * name. */
  if (!gpu->soc.cooling.dir[0])
    cooling_find_device(ctx, &gpu->soc.cooling, "gpu-balanced");

  gpu->never_gates = file_number(ctx, dir, "railgate_enable") == 0;
  set_idle_timer(ctx, gpu->never_gates
                          ? 0
                          : file_number(ctx, dir, "railgate_delay") / 1000);
  return true;
}

static enum power powered_on(struct reader_ctx *ctx) {
  int on = file_choice(ctx, ctx->gpu->dir, "gpu_powered_on",
                       NAMES("0", "off", "1", "on", "powering on"));

  if (on < 0)
    return POWER_UNKNOWN;
  return on < 2 ? POWER_ASLEEP : POWER_AWAKE;
}

enum power nvgpu_power(struct reader_ctx *ctx) {
  int gated =
      file_choice(ctx, ctx->gpu->dir, "is_railgated", NAMES("no", "yes"));

  if (gated == 1)
    return POWER_ASLEEP;

  enum power state = powered_on(ctx);

  return state == POWER_UNKNOWN && gated == 0 ? POWER_AWAKE : state;
}

static void sample(struct reader_ctx *ctx) {
  struct nvgpu *gpu = ctx->state;
  double busy = waking_number(ctx, ctx->gpu->dir, "load") / 10;

  gpu->busy = busy > 0;
  soc_sample_load(ctx, &gpu->soc, busy);
}

static void count_tpcs(struct reader_ctx *ctx, struct nvgpu *gpu) {
  const char *line = file_line(ctx, ctx->gpu->dir, "tpc_fs_mask");
  uint64_t mask;

  if (!line)
    return;
  if (!starts_with(line, "0x") || !take_hex(&line, &mask) || !at_end(line) ||
      mask == 0) {
    file_reject(ctx, FAULT_MALFORMED, "it is not a mask of TPCs");
    return;
  }
  gpu->tpcs = (unsigned)__builtin_popcountll(mask);
  gpu->tpcs_origin = take_cause(ctx);
}

/* is_railgated is not enough: it also says "no" for a GPU that was never
 * started. */
static bool is_running(struct reader_ctx *ctx, const struct nvgpu *gpu) {
  return powered_on(ctx) == POWER_AWAKE ||
         (file_fault(ctx) == FAULT_ABSENT && ctx->power == POWER_AWAKE &&
          gpu->busy);
}

static double shader_cores(struct reader_ctx *ctx, struct nvgpu *gpu) {
  if (!gpu->tpcs && may_touch(ctx) && is_running(ctx, gpu))
    count_tpcs(ctx, gpu);
  if (!gpu->tpcs)
    return NAN;
  return with_cause(ctx, gpu->tpcs_origin, gpu->tpcs * gpu->chip->sms_per_tpc);
}

static void read_gpu(struct reader_ctx *ctx) {
  struct nvgpu *gpu = ctx->state;

  if (wanted(ctx, M_SHADER_CORES) && gpu->chip->sms_per_tpc)
    emit(ctx, M_SHADER_CORES, shader_cores(ctx, gpu));
  gpcs_read(ctx, &gpu->gpcs);

  /* With railgating off, runtime PM counts a GPU that was never started as
   * active. So forget its times; the collector then works out the share awake
   * from the samples. */
  if (gpu->never_gates)
    gpu->soc.pm = (struct runtime_pm){0};
  soc_read(ctx, &gpu->soc);
}

DRIVER(gk20a, .family = "tegra", .kind = DEVICE_GPU, .bus = "platform",
       .name = "gk20a",
       .compatibles = NAMES("nvidia,tegra210-gm20b", "nvidia,tegra186-gp10b",
                            "nvidia,gv11b", "nvidia,ga10b"));

READER(nvgpu, .name = "nvgpu", .priority = PRIORITY_DRIVER,
       .drivers = NAMES("gk20a"), .primary = true,
       .metrics = METRICS(M_BUSY, M_BUSY_PEAK, M_BUSY_AT_LIMIT, M_CLOCK_GPC,
                          M_SHADER_CORES, SOC_GPU_METRICS),
       .state_size = sizeof(struct nvgpu), .scan = scan, .power = nvgpu_power,
       .sample = sample, .read = read_gpu);
