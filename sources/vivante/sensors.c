/* The names are those of Linux 6.12: drivers/clk/imx/, clk-stm32mp1.c and the
 * device trees. They are listed for each chip, because one name can mean two
 * things: gpu_root_clk is the 3D core's on an i.MX 8M Quad, and the bus's on
 * the rest.
 */
#include "sources/vivante/sensors.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* If two chips share a clock's name, the chip with more clocks comes first, so
 * that identify_chip() tries it first. */
static const struct clock_names chips[] = {
    {"fsl,imx6q", "gpu3d_core", "gpu3d_shader", "gpu2d_core"},
    {"fsl,imx6qp", "gpu3d_core", "gpu3d_shader", "gpu2d_core"},
    {"fsl,imx6dl", "gpu3d_core", "gpu3d_shader", "gpu2d_core"},
    {"fsl,imx8mp", "gpu3d_root_clk", "gpu3d_shader_core", "gpu2d_root_clk",
     "npu_root_clk"},
    {"fsl,imx8mm", "gpu3d_root_clk", NULL, "gpu2d_root_clk"},
    {"fsl,imx8mn", "gpu_core_root_clk", "gpu_shader"},
    {"fsl,imx8mq", "gpu_root_clk", "gpu_shader"},
    {"st,stm32mp157", "gpu_k"},
};

static const struct clock_names other_chip = {0};

static bool has_clocks(struct reader_ctx *ctx, const struct clock_names *chip) {
  bool may_be_bus = strcmp(chip->core, "gpu_root_clk") == 0;

  return !isnan(debugfs_clock(ctx, chip->core)) &&
         (!may_be_bus || !isnan(debugfs_clock(ctx, chip->shader)));
}

/* Identifies the chip from the device tree. If that is hidden, as in a
 * container, it goes by which clocks exist. */
static const struct clock_names *identify_chip(struct reader_ctx *ctx) {
  size_t size;
  const char *list =
      file_bytes(ctx, "/sys/firmware/devicetree/base", "compatible", &size);

  if (!list) /* before Linux 3.15 */
    list = file_bytes(ctx, "/proc/device-tree", "compatible", &size);
  for (size_t at = 0; at < size; at += strlen(list + at) + 1)
    for (size_t i = 0; i < COUNT_OF(chips); i++)
      if (strcmp(list + at, chips[i].compatible) == 0)
        return &chips[i];
  for (size_t i = 0; !list && i < COUNT_OF(chips); i++)
    if (has_clocks(ctx, &chips[i]))
      return &chips[i];
  return &other_chip;
}

void viv_set_model(struct reader_ctx *ctx, uint64_t number) {
  char model[NAME_SIZE];

  snprintf(model, sizeof model, "GC%" PRIx64, number);
  set_model(ctx, model);
}

void viv_sensors_scan(struct reader_ctx *ctx, struct viv_sensors *sensors) {
  sensors->clocks = identify_chip(ctx);
  sensors->soc.clock = sensors->clocks->core;
  sensors->soc.always_chip_zones = true;
  soc_scan(ctx, &sensors->soc);
}

static void emit_clock(struct reader_ctx *ctx, const char *label,
                       const char *name) {
  if (name && wanted(ctx, M_ENGINE_CLOCK))
    emit_labelled(ctx, M_ENGINE_CLOCK, label, soc_engine_clock(ctx, name));
}

void viv_sensors_read(struct reader_ctx *ctx, struct viv_sensors *sensors) {
  soc_read_sensors(ctx, &sensors->soc);
  emit_clock(ctx, "shader", sensors->clocks->shader);
  emit_clock(ctx, "2d", sensors->clocks->core_2d);
  emit_clock(ctx, "npu", sensors->clocks->npu);
}
