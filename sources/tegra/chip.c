/* Written from nvgpu's hw_proj_*.h in L4T 32.7 to 36.4, and from nv-pci.c in
 * NVIDIA's open kernel modules 595. The paths of the GPCs' clocks are those
 * that tegrastats reads; Thor's come from scripts that its owners have
 * published. */
#include "sources/tegra/chip.h"

#include "sources/linux/devfreq.h"
#include "sources/linux/thermal.h"
#include "sources/source.h"

#include <string.h>

#define THOR_ADDRESS "0000:01:00.0"
#define THOR_COMPATIBLE "nvidia,tegra264"

static const struct tegra_chip nvgpu_chips[] = {
    {"nvidia,tegra210-gm20b", NAMES("57000000.gpu"), "NVIDIA Tegra X1",
     .sms_per_tpc = 1, .has_iram = true, .lacks_pm_sampling = true,
     .has_alarm_interrupt = true, .gpc_dirs = {DEBUGFS "/clk/gpcclk"},
     .gpc_file = "clk_rate"},
    {"nvidia,tegra186-gp10b", NAMES("17000000.gp10b"), "NVIDIA Tegra X2",
     .sms_per_tpc = 1, .lacks_pm_sampling = true},
    {"nvidia,gv11b", NAMES("17000000.gv11b"), "NVIDIA Xavier", .sms_per_tpc = 2,
     .lacks_pm_sampling = true, .gpc_dirs = {BPMP_CLOCKS "/gpcclk"},
     .gpc_file = "rate"},
    {"nvidia,ga10b", NAMES("17000000.ga10b", "17000000.gpu"), "NVIDIA Orin",
     .sms_per_tpc = 2,
     .gpc_dirs = {BPMP_CLOCKS "/nafll_gpc0", BPMP_CLOCKS "/nafll_gpc1"},
     .gpc_file = "pto_counter", .tpcs_per_gpc = 4},
};

static const struct tegra_chip other_nvgpu_chip = {.model = "NVIDIA Tegra"};

static const struct tegra_chip thor = {.model = "NVIDIA Thor",
                                       .is_thor = true,
                                       .gpc_dirs = {BPMP_CLOCKS "/gpu_gpc0",
                                                    BPMP_CLOCKS "/gpu_gpc1",
                                                    BPMP_CLOCKS "/gpu_gpc2"},
                                       .gpc_file = "rate"};

/* `compatible` is a list of strings, each ended by a NUL. It is under
 * /sys/firmware, which containers hide. There the device's name is used. */
static const struct tegra_chip *nvgpu_chip(struct reader_ctx *ctx) {
  size_t size;
  const char *list =
      file_bytes(ctx, ctx->gpu->dir, "of_node/compatible", &size);

  for (size_t i = 0; i < COUNT_OF(nvgpu_chips); i++) {
    const struct tegra_chip *chip = &nvgpu_chips[i];

    if (!list && name_index(chip->addresses, ctx->gpu->address) >= 0)
      return chip;
    for (size_t at = 0; list && at < size; at += strlen(list + at) + 1)
      if (strcmp(list + at, chip->compatible) == 0)
        return chip;
  }
  return &other_nvgpu_chip;
}

static bool find_entry(struct reader_ctx *ctx, char path[PATH_SIZE],
                       const char *dir, const char *prefix) {
  struct listing names;

  path[0] = '\0';
  if (file_list(ctx, dir, prefix, &names) && names.count)
    path_join(path, dir, names.name[0]);
  listing_free(&names);
  return path[0] != '\0';
}

/* Each clock is a child of the PCI device. A copy of sysfs may have only
 * /sys/class/devfreq. That is used only for a GPU at Thor's address, so that a
 * card beside it does not get Thor's clocks. */
bool chip_thor_devfreq(struct reader_ctx *ctx, char dir[PATH_SIZE],
                       const char *prefix) {
  char child[PATH_SIZE];

  find_entry(ctx, child, ctx->gpu->dir, prefix);
  return devfreq_find(ctx, dir, child) ||
         (strcmp(ctx->gpu->address, THOR_ADDRESS) == 0 &&
          find_entry(ctx, dir, DEVFREQ_CLASS, prefix));
}

/* Thor's clocks go away with its driver, and then only the device tree tells.
 */
static bool is_thors_own_gpu(struct reader_ctx *ctx) {
  if (strcmp(ctx->gpu->address, THOR_ADDRESS) != 0)
    return false;

  size_t size;
  const char *list =
      file_bytes(ctx, "/sys/firmware/devicetree/base", "compatible", &size);

  return list && memmem(list, size, THOR_COMPATIBLE, sizeof THOR_COMPATIBLE);
}

static bool is_on_nvgpu(const struct gpu *gpu) {
  return strcmp(gpu->driver->name, "gk20a") == 0;
}

const struct tegra_chip *chip_identify(struct reader_ctx *ctx) {
  const struct tegra_chip *chip = &thor;
  char dir[PATH_SIZE];

  if (is_on_nvgpu(ctx->gpu))
    chip = nvgpu_chip(ctx);
  else if (!chip_thor_devfreq(ctx, dir, "gpu-gpc-") && !is_thors_own_gpu(ctx))
    return NULL;
  set_model(ctx, chip->model);
  return chip;
}

const struct tegra_chip *chip_of_model(const char *model) {
  for (size_t i = 0; i < COUNT_OF(nvgpu_chips); i++)
    if (strcmp(model, nvgpu_chips[i].model) == 0)
      return &nvgpu_chips[i];
  return NULL;
}

const char *chip_is_not_a_jetson(const struct gpu *gpu, const char *model) {
  return is_on_nvgpu(gpu) || strcmp(model, thor.model) == 0
             ? NULL
             : "the plugin reads this only on a Jetson";
}

double jetson_celsius(struct reader_ctx *ctx, const char *zone) {
  enum { GATED_CELSIUS = -256 }; /* as L4T 35 prints it */
  double celsius = thermal_celsius(ctx, zone);

  if (celsius == GATED_CELSIUS)
    return file_reject(ctx, FAULT_BUSY, "the sensor is power-gated");
  return celsius;
}
