/* Qualcomm Adreno GPUs on the kernel's own driver, msm, in which the GPU's
 * platform driver is named adreno. Written from Linux 6.12 and its device
 * trees. No read wakes the GPU. Load and memory come from clients/drm.c.
 */
#include "sources/linux/soc.h"
#include "sources/source.h"

static bool scan(struct probe *p) {
  soc_scan(p, p->state,
           NAMES("gpu-thermal", "gpu0-thermal", "gpu-top-thermal",
                 "gpuss0-thermal", "gpuss-0-thermal"));
  return true;
}

static void sample(struct probe *p) { soc_sample(p, p->state); }

static void read_gpu(struct probe *p) { soc_read(p, p->state); }

DRIVER(adreno, .family = "adreno", .bus = "platform", .name = "adreno",
       .compatibles = NAMES("qcom,adreno", "qcom,adreno-3xx"));

READER(msm, .name = "msm", .drivers = NAMES("adreno"), .own = true,
       .gives = METRICS(SOC_METRICS), .state_size = sizeof(struct soc),
       .scan = scan, .power = runtime_pm_gpu, .sample = sample,
       .read = read_gpu);
