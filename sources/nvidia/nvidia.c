/* GPUs on the nvidia driver. Written from nv-pci.c in NVIDIA's open kernel
 * modules 595. Its files say little, so the load comes from NVML: a discrete
 * card has only runtime PM. Jetson Thor also has these, in Hz, which do not
 * wake it:
 *
 *   gpu-gpc-N/devfreq/   the graphics clock; a cooling device caps it
 *   gpu-nvd-N/devfreq/   the one clock of all its video engines
 */
#include "sources/linux/soc.h"
#include "sources/nvidia/sleep.h"
#include "sources/source.h"
#include "sources/tegra/gpcs.h"

#include <string.h>

struct nvidia {
  struct soc soc;
  bool is_thor;
  char video[PATH_SIZE];
  struct gpcs gpcs;
};

static bool scan(struct reader_ctx *ctx) {
  struct nvidia *gpu = ctx->state;
  const struct tegra_chip *chip = chip_identify(ctx);

  gpu->is_thor = chip != NULL;
  set_touch_delays_sleep(ctx, nvidia_idle_timer(ctx, gpu->is_thor) > 0);
  if (!chip)
    return true;
  gpcs_scan(ctx, &gpu->gpcs, chip);
  gpu->soc.read_celsius = jetson_celsius;
  gpu->soc.gpu_only = true;
  soc_scan(ctx, &gpu->soc);
  if (chip_thor_devfreq(ctx, gpu->soc.devfreq, "gpu-gpc-"))
    cooling_find_device(ctx, &gpu->soc.cooling,
                        strrchr(gpu->soc.devfreq, '/') + 1);
  chip_thor_devfreq(ctx, gpu->video, "gpu-nvd-");
  return true;
}

static void sample(struct reader_ctx *ctx) {
  const struct nvidia *gpu = ctx->state;

  if (!gpu->is_thor)
    return;
  soc_sample(ctx, &gpu->soc);

  /* No need to check for sleep: this driver then prints 0 itself. */
  if (wanted(ctx, M_ENGINE_CLOCK))
    emit_labelled(ctx, M_ENGINE_CLOCK, "video", devfreq_clock(ctx, gpu->video));
}

static void read_gpu(struct reader_ctx *ctx) {
  struct nvidia *gpu = ctx->state;

  if (gpu->is_thor) {
    gpcs_read(ctx, &gpu->gpcs);
    soc_read(ctx, &gpu->soc);
  } else {
    emit(ctx, M_AWAKE_SHARE,
         runtime_pm_awake_share(ctx, &gpu->soc.pm, ctx->gpu->dir));
  }
}

DRIVER(nvidia, .family = "nvidia", .kind = DEVICE_GPU, .bus = "pci",
       .name = "nvidia", .pci_ids = PCI_IDS({0x10de, PCI_CLASS_DISPLAY}));

READER(nvidia, .name = "nvidia", .priority = PRIORITY_DRIVER,
       .drivers = NAMES("nvidia"), .primary = true,
       .metrics = METRICS(M_CLOCK_GPC, M_ENGINE_CLOCK, SOC_GPU_METRICS),
       .state_size = sizeof(struct nvidia), .scan = scan,
       .power = runtime_pm_gpu, .sample = sample, .read = read_gpu);
