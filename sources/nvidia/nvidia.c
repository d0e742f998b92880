/* GPUs on the nvidia driver. Its files say little: the load comes from NVML. */
#include "sources/common/runtime_pm.h"
#include "sources/source.h"

static void read_gpu(struct probe *p) {
  emit(p, M_AWAKE_SHARE, runtime_pm_awake_share(p, p->state, p->gpu->dir));
}

DRIVER(nvidia, .family = "nvidia", .bus = "pci", .name = "nvidia",
       .pci_vendor = 0x10de);

READER(nvidia, .name = "nvidia", .drivers = NAMES("nvidia"), .own = true,
       .gives = METRICS(M_AWAKE_SHARE), .state_size = sizeof(struct runtime_pm),
       .power = runtime_pm_gpu, .read = read_gpu);
