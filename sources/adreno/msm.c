/* Qualcomm Adreno GPUs on the kernel's own driver, msm, in which the GPU's
 * platform driver is named adreno. Written from Linux 6.12 and its device
 * trees. No read wakes the GPU. Load and memory come from clients/drm.c.
 */
#include "sources/clients/drm.h"
#include "sources/linux/soc.h"
#include "sources/source.h"

static bool scan(struct reader_ctx *ctx) {
  soc_scan(ctx, ctx->state);
  return true;
}

static void sample(struct reader_ctx *ctx) { soc_sample(ctx, ctx->state); }

static void read_gpu(struct reader_ctx *ctx) { soc_read(ctx, ctx->state); }

DRIVER(adreno, .family = "adreno", .kind = DEVICE_GPU, .bus = "platform",
       .name = "adreno",
       .compatibles = NAMES("qcom,adreno", "qcom,adreno-3xx"));

READER(msm, .name = "msm", .priority = PRIORITY_DRIVER,
       .drivers = NAMES("adreno"), .primary = true,
       .metrics = METRICS(SOC_METRICS), .state_size = sizeof(struct soc),
       .scan = scan, .power = runtime_pm_gpu, .sample = sample,
       .read = read_gpu);

/* The DRM nodes belong to the display's device, where the chip has one. */
DRM_CLIENTS_READER(msm, "adreno",
                   METRICS(M_BUSY, M_BUSY_AT_MAX, M_MEMORY_USED_ESTIMATE,
                           DRM_PROCESS_METRICS),
                   .gives_gpu_load = true,
                   .node_drivers = NAMES("msm", "msm_dpu", "msm_mdp", "mdp4"));
