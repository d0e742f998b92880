/* Whether the GPU is throttled, and why, from gpu_metrics. MI300 and Strix
 * count firmware ticks for each reason. Other chips have status bits. Written
 * from amdgpu_smu.h and each chip's smu*_driver_if*.h in Linux 6.12. */
#include "sources/amd/amd.h"

#define BIT(n) (UINT64_C(1) << (n))
#define BITS(first, last) (BIT((last) + 1) - BIT(first))

/* RDNA 3 and 4 set this bit almost all the time. It is believed there only
 * when the hotspot is near its limit, which is hwmon's temp2_crit. */
#define HOTSPOT_BIT BIT(36)
#define HOTSPOT_MARGIN_CELSIUS 5
#define HOTSPOT_USUAL_LIMIT_CELSIUS 110

enum reason { POWER, CURRENT, THERMAL, OTHER, REASONS, CPU_ONLY = REASONS };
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

/* Returns each reason's mask on this chip, or NULL if it has no status bits. */
static const uint64_t *reason_masks(const struct amd *amd) {
  if (table_has(&amd->table, F_THROTTLE_BITS))
    return common_bits;
  return table_has(&amd->table, F_CHIP_BITS) ? chip_bits(amd) : NULL;
}

static double hotspot_limit(struct reader_ctx *ctx, struct amd *amd) {
  struct cached_value *limit = &amd->hotspot_limit;

  if (!limit->known && !touch_refusal(ctx)) {
    limit->number = file_number(ctx, amd->hwmon, "temp2_crit") / 1e3;
    limit->known = limit->number > 0;
    take_cause(ctx);
  }
  return limit->known ? limit->number : HOTSPOT_USUAL_LIMIT_CELSIUS;
}

static uint64_t status_bits(struct reader_ctx *ctx, struct amd *amd) {
  const struct gpu_metrics *t = &amd->table;
  uint64_t bits = t->value[table_has(t, F_THROTTLE_BITS) ? F_THROTTLE_BITS
                                                         : F_CHIP_BITS][0];
  bool bit_may_stick =
      chip_has(amd, CHIP_RDNA3_CARD) || !pci_id_name(amd->chip.id);

  if ((bits & HOTSPOT_BIT) && bit_may_stick &&
      !(table_celsius(t, F_HOTSPOT) >=
        hotspot_limit(ctx, amd) - HOTSPOT_MARGIN_CELSIUS))
    bits &= ~HOTSPOT_BIT;
  return bits;
}

/* Status bits describe one moment, so the share of time comes from samples. */
void throttling_sample(struct reader_ctx *ctx) {
  struct amd *amd = ctx->state;

  if (!wanted(ctx, M_THROTTLED) || !reason_masks(amd))
    return;
  table_read(ctx);

  const uint64_t *masks = reason_masks(amd);

  if (!masks)
    return;

  uint64_t bits = status_bits(ctx, amd);
  bool any = false;

  for (size_t i = 0; i < REASONS && masks[i]; i++) {
    bool throttled = bits & masks[i];

    emit_labelled(ctx, M_THROTTLED_NOW, reasons[i], from_table(ctx, throttled));
    any |= throttled;
  }
  emit(ctx, M_THROTTLED, from_table(ctx, 100.0 * any));
}

/* The counters of throttled ticks. `reason` is for gauge-throttled_REASON. */
static const struct residency {
  enum field field;
  char label[20];
  enum reason reason;
} residencies[] = {{F_PROCHOT_TICKS, "prochot", THERMAL},
                   {F_PPT_TICKS, "power", POWER},
                   {F_SOCKET_TEMP_TICKS, "socket_thermal", THERMAL},
                   {F_VR_TEMP_TICKS, "vr_thermal", THERMAL},
                   {F_HBM_TEMP_TICKS, "hbm_thermal", THERMAL},
                   {F_SPL_TICKS, "sustained_power", POWER},
                   {F_FPPT_TICKS, "fast_power", POWER},
                   {F_SPPT_TICKS, "slow_power", POWER},
                   {F_CPU_TEMP_TICKS, "cpu_thermal", CPU_ONLY},
                   {F_GFX_TEMP_TICKS, "core_thermal", THERMAL},
                   {F_SOC_TEMP_TICKS, "soc_thermal", THERMAL}};

static double growth(struct amd *amd, enum field field, double total) {
  return counter_growth(&amd->ticks[field - F_TICKS], total);
}

/* Reasons overlap in time, so their shares cannot be added. The largest share
 * is a lower bound for the time throttled. */
void throttling_read(struct reader_ctx *ctx) {
  struct amd *amd = ctx->state;
  const struct gpu_metrics *t = &amd->table;

  if (!wanted(ctx, M_THROTTLED))
    return;

  double elapsed = growth(
      amd, F_TICKS, emit(ctx, M_FIRMWARE_TICKS, table_total(ctx, F_TICKS)));
  double longest = -1;
  double reason_ticks[CPU_ONLY + 1] = {0};
  bool has_reason[CPU_ONLY + 1] = {false};

  for (size_t i = 0; i < COUNT_OF(residencies); i++) {
    const struct residency *row = &residencies[i];

    if (!table_has(t, row->field)) {
      growth(amd, row->field, NAN);
      continue;
    }

    double total = emit_labelled(ctx, M_THROTTLED_TICKS, row->label,
                                 table_total(ctx, row->field));
    double ticks = growth(amd, row->field, total);

    if (table_has(t, F_TICKS)) {
      double share = percent_of(ticks, elapsed);

      emit_labelled(ctx, M_THROTTLED_BY, row->label, from_table(ctx, share));
      if (isnan(share) || share > longest)
        longest = share;
      if (isnan(share)) /* the counters were reset, or have stopped */
        ticks = NAN;
    }
    reason_ticks[row->reason] += ticks;
    has_reason[row->reason] = true;
  }
  for (size_t i = 0; i < REASONS; i++)
    if (has_reason[i])
      emit_labelled(ctx, M_THROTTLED_NOW, reasons[i],
                    from_table(ctx, reason_ticks[i] > 0 ? 1 : reason_ticks[i]));
  if (longest != -1)
    emit(ctx, M_THROTTLED, from_table(ctx, longest));
  else if (table_has(t, F_SPL_TICKS))
    withhold(ctx, M_THROTTLED,
             "this chip counts the ticks spent throttled, but not all ticks");
}
