/* Written from nvgpu's hw_proj_*.h in L4T 32.7 to 36.4, and from nv-pci.c in
 * NVIDIA's open kernel modules 595. The GPCs' clocks are the firmware's files,
 * in Hz: Orin's as tegrastats names them, Thor's as its owners' scripts do.
 * None of them wakes the GPU. */
#include "sources/tegra/chip.h"

#include "sources/source.h"

#include <string.h>

static const struct chip nvgpu_chips[] = {
    {"nvidia,tegra210-gm20b", "NVIDIA Tegra X1", .sms_per_tpc = 1,
     .has_iram = true},
    {"nvidia,tegra186-gp10b", "NVIDIA Tegra X2", .sms_per_tpc = 1},
    {"nvidia,gv11b", "NVIDIA Xavier", .sms_per_tpc = 2},
    {"nvidia,ga10b", "NVIDIA Orin", .sms_per_tpc = 2, .gpcs = 2,
     .gpc_clock = "nafll_gpc", .gpc_file = "pto_counter"},
};

static const struct chip other_nvgpu_chip = {.model = "NVIDIA Tegra"};

static const struct chip thor = {.model = "NVIDIA Thor",
                                 .is_thor = true,
                                 .gpcs = 3,
                                 .gpc_clock = "gpu_gpc",
                                 .gpc_file = "rate"};

/* `compatible` is a list of strings, each ended by a NUL. */
static const struct chip *nvgpu_chip(struct probe *p) {
  size_t size;
  const char *list = file_bytes(p, p->gpu->dir, "of_node/compatible", &size);

  for (size_t at = 0; at < size; at += strlen(list + at) + 1)
    for (size_t i = 0; i < COUNT_OF(nvgpu_chips); i++)
      if (strcmp(list + at, nvgpu_chips[i].compatible) == 0)
        return &nvgpu_chips[i];
  return &other_nvgpu_chip;
}

bool chip_thor_domain(struct probe *p, char dir[PATH_SIZE],
                      const char *prefix) {
  struct listing children;

  dir[0] = '\0';
  if (file_list(p, p->gpu->dir, prefix, &children) && children.count)
    path_join(dir, p->gpu->dir, children.name[0]);
  listing_free(&children);
  return dir[0] != '\0';
}

const struct chip *chip_identify(struct probe *p) {
  const struct chip *chip = &thor;
  char dir[PATH_SIZE];

  if (strcmp(p->gpu->driver->name, "gk20a") == 0)
    chip = nvgpu_chip(p);
  else if (!chip_thor_domain(p, dir, "gpu-gpc-"))
    return NULL;
  text_copy(p->model, sizeof p->model, chip->model);
  return chip;
}

void gpcs_scan(struct probe *p, const struct chip *chip,
               struct place gpc[GPCS_MAX]) {
  memset(gpc, 0, GPCS_MAX * sizeof *gpc);
  for (unsigned i = 0; i < chip->gpcs && wanted(p, M_CLOCK_GPC); i++)
    place_try(p, &gpc[i], chip->gpc_file, BPMP_CLOCKS "/%s%u", chip->gpc_clock,
              i);
}

void gpcs_read(struct probe *p, const struct place gpc[GPCS_MAX]) {
  for (unsigned i = 0; i < GPCS_MAX; i++)
    if (gpc[i].file)
      emit_labelled(p, M_CLOCK_GPC, (char[]){(char)('0' + i), '\0'},
                    place_number(p, &gpc[i], p->power == POWER_ASLEEP));
}
