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

/* Reads the generation from the GPU's first compatible string, as
 * adreno_device.c does: qcom,adreno-650.2, or a chip's id in hex, such as
 * qcom,adreno-43050a01. Returns false if the string is neither. */
static bool is_6xx_or_later(const char *compatible) {
  const char *hex;
  uint64_t number;

  if (!take_text(&compatible, "qcom,adreno-"))
    return false;
  hex = compatible;
  if (take_u64(&compatible, &number) && *compatible == '.')
    return number >= 600;
  return take_hex(&hex, &number) && at_end(hex) && number >> 24 >= 6;
}

/* msm prints a time for every client, but only a6xx_gpu.c fills it in. */
static bool may_leave_times_at_zero(struct reader_ctx *ctx) {
  size_t size;
  const char *compatible =
      file_bytes(ctx, ctx->gpu->dir, "of_node/compatible", &size);

  return !compatible || !is_6xx_or_later(compatible);
}

/* The DRM nodes belong to the display's device, where the chip has one. */
DRM_SAMPLED_CLIENTS_READER(
    msm, "adreno",
    METRICS(M_BUSY, M_BUSY_SUSPECT, M_BUSY_AT_MAX, M_MEMORY_USED_ESTIMATE,
            DRM_PROCESS_METRICS),
    .gives_gpu_load = true, .timed_since = {6, 0},
    .may_leave_times_at_zero = may_leave_times_at_zero,
    .untimed_reason = "msm times jobs only on Adreno 6xx and "
                      "later, and has timed none on this GPU",
    .node_drivers = NAMES("msm", "msm_dpu", "msm_mdp", "mdp4"));
