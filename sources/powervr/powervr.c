/* Imagination PowerVR GPUs, under the vendor's DDK (pvrsrvkm) or the mainline
 * driver (powervr, as of Linux 6.12).
 *
 * Neither has a file of its own for clock, temperature or time awake, so those
 * come from the kernel's frameworks, which wake nothing. For the mainline
 * driver that is all there is; ddk.c reads the rest for the other. */
#include "sources/powervr/powervr.h"

#include "sources/linux/soc.h"
#include "sources/source.h"

size_t pvr_count_gpus(struct probe *p) {
  char dir[PATH_SIZE];
  struct listing names;

  path_join(dir, PLATFORM_DRIVERS, p->gpu->driver->name);
  file_list_devices(p, dir, &names);

  size_t gpus = names.count;

  listing_free(&names);
  return gpus;
}

/* A zone's type does not say which of several GPUs it measures. */
static bool scan(struct probe *p) {
  soc_scan(p, p->state,
           pvr_count_gpus(p) == 1
               ? NAMES("gpu-thermal", "gpu_thermal", "thermal_gpu")
               : NAMES(NULL));
  return true;
}

static void sample(struct probe *p) { soc_sample(p, p->state); }

static void read_soc(struct probe *p) { soc_read(p, p->state); }

static void read_mainline(struct probe *p) {
  read_soc(p);
  withhold(p, M_BUSY,
           "the mainline powervr driver exposes no load; percent-awake is only "
           "the time powered");
}

DRIVER(pvrsrvkm, .family = "powervr", .bus = "platform", .name = PVR_DDK,
       .compatibles = NAMES("ti,j721e-pvr", "ti,j721s2-pvr", "ti,am62-pvr",
                            "ti,am62p-pvr", "mediatek,mt8173-gpu",
                            "renesas,gsx", "img,gpu", "img-gpu", "img,rgx"));

DRIVER(powervr, .family = "powervr", .bus = "platform", .name = "powervr",
       .compatibles = NAMES("img,img-axe", "img,img-rogue"));

/* Apart from ddk.c's reader, which serves all GPUs and so cannot sample. */
READER(pvr_soc, .name = "pvr_soc", .drivers = NAMES(PVR_DDK),
       .gives = METRICS(SOC_METRICS), .state_size = sizeof(struct soc),
       .scan = scan, .power = runtime_pm_gpu, .sample = sample,
       .read = read_soc);

READER(powervr, .name = "powervr", .drivers = NAMES("powervr"), .own = true,
       .gives = METRICS(M_BUSY, SOC_METRICS), .state_size = sizeof(struct soc),
       .scan = scan, .power = runtime_pm_gpu, .sample = sample,
       .read = read_mainline);
