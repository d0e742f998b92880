/* GPUs on the nvidia driver. Written from nv-pci.c in NVIDIA's open kernel
 * modules 595. Its files say little, so the load comes from NVML: a discrete
 * card has only runtime PM. Jetson Thor also has these, in Hz, which do not
 * wake it:
 *
 *   gpu-gpc-N/devfreq/   the graphics clock, which is a cooling device too
 *   gpu-nvd-N/devfreq/   the one clock of all its video engines
 */
#include "sources/linux/soc.h"
#include "sources/source.h"
#include "sources/tegra/chip.h"

#include <string.h>

struct nvidia {
  struct soc soc;
  bool is_thor;
  char video[PATH_SIZE];
  struct place gpc[GPCS_MAX];
};

static bool scan(struct probe *p) {
  struct nvidia *gpu = p->state;
  const struct chip *chip = chip_identify(p);

  gpu->is_thor = chip != NULL;
  if (!chip)
    return true;
  gpcs_scan(p, chip, gpu->gpc);
  soc_scan(p, &gpu->soc, JETSON_GPU_ZONES);
  if (chip_thor_devfreq(p, gpu->soc.devfreq, "gpu-gpc-"))
    cooling_find_device(p, &gpu->soc.cooling,
                        strrchr(gpu->soc.devfreq, '/') + 1);
  chip_thor_devfreq(p, gpu->video, "gpu-nvd-");
  return true;
}

static void sample(struct probe *p) {
  const struct nvidia *gpu = p->state;

  if (!gpu->is_thor)
    return;
  soc_sample(p, &gpu->soc);

  /* This driver prints 0 while the GPU sleeps. */
  if (wanted(p, M_ENGINE_CLOCK))
    emit_labelled(p, M_ENGINE_CLOCK, "video", devfreq_clock(p, gpu->video));
}

static void read_gpu(struct probe *p) {
  struct nvidia *gpu = p->state;

  if (gpu->is_thor) {
    gpcs_read(p, gpu->gpc);
    soc_read(p, &gpu->soc);
  } else {
    emit(p, M_AWAKE_SHARE,
         runtime_pm_awake_share(p, &gpu->soc.pm, p->gpu->dir));
  }
}

DRIVER(nvidia, .family = "nvidia", .bus = "pci", .name = "nvidia",
       .pci_vendor = 0x10de);

READER(nvidia, .name = "nvidia", .drivers = NAMES("nvidia"), .own = true,
       .gives = METRICS(M_CLOCK_GPC, M_ENGINE_CLOCK, SOC_METRICS),
       .state_size = sizeof(struct nvidia), .scan = scan,
       .power = runtime_pm_gpu, .sample = sample, .read = read_gpu);
