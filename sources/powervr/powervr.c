/* Imagination PowerVR GPUs, under the vendor's DDK (pvrsrvkm) or the mainline
 * driver (powervr, as of Linux 6.12).
 *
 * Neither has a file of its own for clock, temperature or time awake, so those
 * come from the kernel's frameworks, which wake nothing. The mainline driver
 * gives nothing more. ddk.c reads the DDK's own files. */
#include "sources/powervr/powervr.h"

#include "sources/linux/soc.h"
#include "sources/source.h"

size_t pvr_count_gpus(struct reader_ctx *ctx) {
  char dir[PATH_SIZE];
  struct listing names;

  path_join(dir, PLATFORM_DRIVERS, ctx->gpu->driver->name);
  file_list_devices(ctx, dir, &names);

  size_t gpus = names.count;

  listing_free(&names);
  return gpus;
}

static bool scan(struct reader_ctx *ctx) {
  struct soc *soc = ctx->state;
  size_t gpus = pvr_count_gpus(ctx);

  if (gpus)
    soc->several_gpus = gpus > 1;
  soc_scan(ctx, soc);
  return true;
}

static void sample(struct reader_ctx *ctx) { soc_sample(ctx, ctx->state); }

static void read_soc(struct reader_ctx *ctx) { soc_read(ctx, ctx->state); }

static void read_mainline(struct reader_ctx *ctx) {
  read_soc(ctx);
  withhold(ctx, M_BUSY,
           "the mainline powervr driver exposes no load; percent-awake is only "
           "the time powered");
}

DRIVER(pvrsrvkm, .family = "powervr", .kind = DEVICE_GPU, .bus = "platform",
       .name = PVR_DDK,
       .compatibles = NAMES("ti,j721e-pvr", "ti,j721s2-pvr", "ti,am62-pvr",
                            "ti,am62p-pvr", "mediatek,mt8173-gpu",
                            "renesas,gsx", "img,gpu", "img-gpu", "img,rgx"));

DRIVER(powervr, .family = "powervr", .kind = DEVICE_GPU, .bus = "platform",
       .name = "powervr", .compatibles = NAMES("img,img-axe", "img,img-rogue"));

/* This is a separate reader because the one in ddk.c serves all GPUs at once,
 * and such a reader cannot take samples. */
READER(pvr_soc, .name = "pvr_soc", .priority = PRIORITY_BOARD,
       .drivers = NAMES(PVR_DDK), .metrics = METRICS(SOC_METRICS),
       .state_size = sizeof(struct soc), .scan = scan, .power = runtime_pm_gpu,
       .sample = sample, .read = read_soc);

READER(powervr, .name = "powervr", .priority = PRIORITY_DRIVER,
       .drivers = NAMES("powervr"), .primary = true,
       .metrics = METRICS(M_BUSY, SOC_METRICS),
       .state_size = sizeof(struct soc), .scan = scan, .power = runtime_pm_gpu,
       .sample = sample, .read = read_mainline);
