/* Whether the GPU is throttled, and why, from gpu_metrics. MI300 and Strix
 * count firmware ticks for each reason. Other chips have status bits. Written
 * from amdgpu_smu.h and each chip's smu*_driver_if*.h in Linux 6.12. */
#include "sources/amd/amd.h"

#define BIT(n) (UINT64_C(1) << (n))
#define BITS(first, last) (BIT((last) + 1) - BIT(first))

/* RDNA 3 and 4 set this while they are cool and idle. */
#define HOTSPOT_BIT BIT(36)
#define HOTSPOT_LEAST_CELSIUS 90

/* The firmware counts in 32 bits. A decrease is taken as a wrap if that means
 * at most TICKS_GROWTH_MAX new ticks, and otherwise as a reset. */
#define TICKS_MODULUS 0x1p32
#define TICKS_GROWTH_MAX 0x1p24

enum { REASONS = 4 };
static const char *const reasons[REASONS] = {"power", "current", "thermal",
                                             "other"};

/* The bits of each reason. Two limits that slow only an APU's CPU are left out.
 */
static const uint64_t common_bits[REASONS] = {
    BITS(0, 7), BITS(16, 20) | BITS(22, 23), BIT(32) | BITS(34, 47),
    BITS(56, 57)};
static const uint64_t apu_bits[REASONS] = {BITS(0, 3), BITS(7, 8) | BIT(12),
                                           BITS(5, 6) | BITS(9, 10)};
static const uint64_t vega12_bits[REASONS] = {BIT(11), BITS(9, 10), BITS(1, 8),
                                              BITS(12, 13)};
static const uint64_t vega20_bits[REASONS] = {BIT(13), BITS(11, 12),
                                              BITS(1, 10), BITS(14, 15)};

/* For a table that has only the chip's own bits. NULL if their meaning is not
 * known. */
static const uint64_t *chip_bits(const struct amd *amd) {
  if (table_is_apu(&amd->table))
    return apu_bits;
  switch (amd->chip.id >> 4) {
  case 0x69a:
    return vega12_bits;
  case 0x66a:
    return vega20_bits;
  default:
    return NULL;
  }
}

/* Returns each reason's mask on this chip, or NULL. Sets `bits` to the status.
 */
static const uint64_t *status(const struct amd *amd, uint64_t *bits) {
  const struct gpu_metrics *t = &amd->table;
  bool common = table_has(t, F_THROTTLE_BITS);

  *bits = t->value[common ? F_THROTTLE_BITS : F_CHIP_BITS][0];
  if (!(table_celsius(t, F_HOTSPOT) >= HOTSPOT_LEAST_CELSIUS))
    *bits &= ~HOTSPOT_BIT;
  if (common)
    return common_bits;
  return table_has(t, F_CHIP_BITS) ? chip_bits(amd) : NULL;
}

/* Status bits describe one moment, so the share of time comes from samples. */
void throttling_sample(struct reader_ctx *ctx) {
  const struct amd *amd = ctx->state;
  uint64_t bits;

  if (!wanted(ctx, M_THROTTLED) || has_no_table(ctx) ||
      (amd->table.format && !status(amd, &bits)))
    return;
  table_read(ctx);

  const uint64_t *masks = status(amd, &bits);
  bool any = false;

  if (!masks)
    return;
  for (size_t i = 0; i < REASONS; i++)
    any |= (bits & masks[i]) != 0;
  emit(ctx, M_THROTTLED, from_table(ctx, 100.0 * any));
}

static void read_reasons(struct reader_ctx *ctx, const struct amd *amd) {
  uint64_t bits;
  const uint64_t *masks = status(amd, &bits);

  for (size_t i = 0; masks && i < REASONS && masks[i]; i++)
    emit_labelled(ctx, M_THROTTLED_NOW, reasons[i],
                  from_table(ctx, (bits & masks[i]) != 0));
}

static double growth(struct amd *amd, enum field field, double total) {
  return counter_growth_wrapping(&amd->ticks[field - F_TICKS], total,
                                 TICKS_MODULUS, TICKS_GROWTH_MAX);
}

/* Reasons overlap in time, so their shares cannot be added. The largest share
 * is a lower bound for the time throttled. */
static void read_residencies(struct reader_ctx *ctx, struct amd *amd) {
  static const char *const labels[FIELD_COUNT] = {
      [F_PROCHOT_TICKS] = "prochot",
      [F_PPT_TICKS] = "power",
      [F_SOCKET_TEMP_TICKS] = "socket_thermal",
      [F_VR_TEMP_TICKS] = "vr_thermal",
      [F_HBM_TEMP_TICKS] = "hbm_thermal",
      [F_SPL_TICKS] = "sustained_power",
      [F_FPPT_TICKS] = "fast_power",
      [F_SPPT_TICKS] = "slow_power",
      [F_CPU_TEMP_TICKS] = "cpu_thermal",
      [F_GFX_TEMP_TICKS] = "core_thermal",
      [F_SOC_TEMP_TICKS] = "soc_thermal"};
  const struct gpu_metrics *t = &amd->table;
  double total =
      emit(ctx, M_FIRMWARE_TICKS, from_table(ctx, table_number(t, F_TICKS)));
  double elapsed = growth(amd, F_TICKS, total);
  double longest = -1;

  for (enum field field = F_TICKS + 1; field < FIELD_COUNT; field++) {
    if (!table_has(t, field)) {
      amd->ticks[field - F_TICKS].known = false;
      continue;
    }
    total = emit_labelled(ctx, M_THROTTLED_TICKS, labels[field],
                          from_table(ctx, table_number(t, field)));
    if (!table_has(t, F_TICKS))
      continue;

    double share = percent_of(growth(amd, field, total), elapsed);

    emit_labelled(ctx, M_THROTTLED_BY, labels[field], from_table(ctx, share));
    if (isnan(share) || share > longest)
      longest = share;
  }
  if (longest != -1)
    emit(ctx, M_THROTTLED, from_table(ctx, longest));
  else if (table_has(t, F_SPL_TICKS))
    withhold(ctx, M_THROTTLED,
             "this chip counts the ticks spent throttled, but not all ticks");
}

void throttling_read(struct reader_ctx *ctx) {
  struct amd *amd = ctx->state;

  if (!wanted(ctx, M_THROTTLED))
    return;
  read_reasons(ctx, amd);
  read_residencies(ctx, amd);
}
