/* The XDNA NPU of a Ryzen AI, from revision 3.0 of the GPU's gpu_metrics.
 * Written from smu_v14_0_0_ppt.c and smu14_driver_if_v14_0_0.h. The firmware
 * smooths each figure over time, and the NPU is not woken. The clock is that of
 * the columns, which AMD's tools call the H clock.
 *
 * The NPU's own driver, amdxdna, is not asked: its ioctl wakes the NPU for 5 s.
 */
#include "sources/amd/amd.h"

void npu_scan(struct reader_ctx *ctx) {
  struct amd *amd = ctx->state;
  char device[PATH_SIZE];

  /* Of the names in a driver's directory, only addresses begin with a digit. */
  if (is_apu(amd) && !amd->has_npu)
    amd->has_npu =
        file_first(ctx, device, "/sys/bus/pci/drivers", XDNA_DRIVER, "0");
}

static double busiest_column(const struct gpu_metrics *t) {
  double busiest = table_number(t, F_NPU_LOAD);

  for (size_t i = 1; i < t->count[F_NPU_LOAD]; i++) {
    double load = table_element(t, F_NPU_LOAD, i);

    if (isnan(load) || load > busiest)
      busiest = load;
  }
  return busiest;
}

static double mean_of_columns(const struct gpu_metrics *t) {
  double sum = 0;

  for (size_t i = 0; i < t->count[F_NPU_LOAD]; i++)
    sum += table_element(t, F_NPU_LOAD, i);
  return sum / t->count[F_NPU_LOAD];
}

/* Names the cause of the next value. Unlike the GPU's engines, the NPU may be
 * at work while the GPU sleeps, so its figures are then unknown and not 0. */
static double from_npu_fields(struct reader_ctx *ctx, double number) {
  const struct amd *amd = ctx->state;
  struct cause cause = amd->table_cause;

  if (cause.fault == FAULT_ASLEEP)
    cause = (struct cause){FAULT_BUSY, cause.origin, "the GPU sleeps"};
  else if (!cause.fault && amd->table.format != 3)
    cause = (struct cause){FAULT_ABSENT, cause.origin,
                           "only Ryzen AI 300 and later report on their NPU"};
  else if (!cause.fault && !amd->has_npu)
    cause = (struct cause){FAULT_ABSENT, cause.origin,
                           "no NPU has the driver " XDNA_DRIVER};
  return with_cause(ctx, cause, number);
}

/* A chip whose NPU is missing or switched off has the fields too, full of 0. */
void npu_sample(struct reader_ctx *ctx) {
  struct amd *amd = ctx->state;
  const struct gpu_metrics *t = &amd->table;

  if (t->format != 3 && !amd->has_npu)
    return;
  if (t->format == 3 && amd->has_npu)
    table_read(ctx);

  double busiest = busiest_column(t);

  amd->has_npu |= busiest > 0;
  emit_labelled(ctx, M_ENGINE, "npu", from_npu_fields(ctx, busiest));
  emit(ctx, M_NPU_ACTIVE,
       from_npu_fields(ctx, busiest <= 100 ? mean_of_columns(t) : NAN));
  emit_labelled(ctx, M_ENGINE_CLOCK, "npu",
                from_npu_fields(ctx, table_number(t, F_NPU_CLOCK) * 1e6));
  emit(ctx, M_POWER_NPU,
       from_npu_fields(ctx, table_number(t, F_NPU_POWER) / 1000));
}
