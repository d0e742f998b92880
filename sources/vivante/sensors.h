/* Clocks, temperatures and throttling, which come from the kernel's frameworks
 * under either driver and wake nothing. */
#ifndef GPU_VIVANTE_SENSORS_H
#define GPU_VIVANTE_SENSORS_H

#include "sources/linux/soc.h"

#define VIV_SENSORS_METRICS SOC_METRICS, M_ENGINE_CLOCK

/* Names in debugfs's clk/; NULL for what a chip lacks. */
struct clock_names {
  const char *compatible;
  const char *core, *shader, *core_2d, *npu;
};

struct viv_sensors {
  struct soc soc;
  const struct clock_names *clocks;
};

/* Names the GPU after the number in its model register, as in GC7000. */
void viv_set_model(struct reader_ctx *ctx, uint64_t number);

void viv_sensors_scan(struct reader_ctx *ctx, struct viv_sensors *sensors);

/* Emits all but the 3D core's clock, which each driver samples. */
void viv_sensors_read(struct reader_ctx *ctx, struct viv_sensors *sensors);

#endif
