/* Loads and clocks. Every read here wakes the GPU.
 *
 *   gpu_busy_percent, mem_busy_percent, vcn_busy_percent   %
 *   hwmon's freq1_input, freq2_input                       Hz
 *   pp_dpm_sclk, pp_dpm_mclk, pp_dpm_vclk, pp_dpm_dclk     levels in MHz
 *
 * The first two rows are preferred, because the driver has scaled them for the
 * chip. If one of those files is missing, gpu_metrics is used. The level that
 * has a star in pp_dpm_* is the last choice, because it is not a measurement.
 */
#include "sources/amd/amd.h"

static double sample_file(struct reader_ctx *ctx, enum presence *presence,
                          const char *dir, const char *name) {
  double number = sensor_number(ctx, dir, name);

  if (!touch_refusal(ctx))
    *presence = file_fault(ctx) == FAULT_ABSENT ? MISSING : PRESENT;
  return number;
}

/* With table 3.0, the firmware gives percent, and the driver divides that by
 * 100 for vcn_busy_percent. So the file says 0 for any load below 100. */
static bool video_file_is_false(const struct amd *amd) {
  return amd->table.format == 3;
}

void activity_sample(struct reader_ctx *ctx) {
  struct amd *amd = ctx->state;
  const char *dir = ctx->gpu->dir;
  double clock = NAN;
  double memory_busy = NAN;

  if (wanted(ctx, M_CLOCK_CORE) ||
      (needs_load(ctx) && chip_has(amd, CHIP_RAVEN))) {
    clock = emit(ctx, M_CLOCK_CORE,
                 sample_file(ctx, &amd->core_clock, amd->hwmon, "freq1_input"));
    amd->load_check.clock_cause = take_cause(ctx);
  }
  if (wanted(ctx, M_MEMORY_BUSY))
    memory_busy =
        emit(ctx, M_MEMORY_BUSY,
             sample_file(ctx, &amd->memory_busy, dir, "mem_busy_percent"));
  if (needs_load(ctx))
    load_check_sample(ctx,
                      sample_file(ctx, &amd->busy, dir, "gpu_busy_percent"),
                      memory_busy, clock);

  /* Few chips have this file, so it counts as 0 in sleep only once it is seen.
   */
  if (wanted(ctx, M_ENGINE) && !video_file_is_false(amd) &&
      (!touch_refusal(ctx) || amd->video_busy == PRESENT))
    emit_labelled(ctx, M_ENGINE, "vcn",
                  sample_file(ctx, &amd->video_busy, dir, "vcn_busy_percent"));
}

static void read_loads(struct reader_ctx *ctx, const struct amd *amd) {
  const struct gpu_metrics *t = &amd->table;

  if (amd->busy == MISSING && table_has(t, F_GFX_LOAD))
    emit(ctx, M_BUSY, from_table(ctx, table_busy(t)));
  if (amd->memory_busy == MISSING && table_has(t, F_UMC_LOAD))
    emit(ctx, M_MEMORY_BUSY, from_table(ctx, table_number(t, F_UMC_LOAD)));
  if ((amd->video_busy == MISSING || video_file_is_false(amd)) &&
      table_has(t, F_MM_LOAD))
    emit_labelled(ctx, M_ENGINE, "vcn", from_table(ctx, table_video_busy(t)));
  emit_list(ctx, M_ENGINE, "vcn", F_VCN_LOAD, 1);
  emit_list(ctx, M_ENGINE_JPEG, "", F_JPEG_LOAD, 1);
}

struct dpm_clock read_clock_levels(struct reader_ctx *ctx, const char *name) {
  struct dpm_clock clock = {NAN, NAN, NAN};
  char *text = waking_text(ctx, name);

  if (text && !parse_dpm_clock(text, &clock))
    file_reject(ctx, FAULT_MALFORMED, "it is not a list of clock levels");
  return clock;
}

static double read_top_clock(struct reader_ctx *ctx, const char *name) {
  return read_clock_levels(ctx, name).top;
}

static void read_core_clock(struct reader_ctx *ctx, const struct amd *amd) {
  const struct gpu_metrics *t = &amd->table;
  bool missing = amd->core_clock == MISSING;

  /* On Van Gogh, freq1_input can get stuck at one value. */
  if (table_has(t, F_GFXCLK) && (missing || table_is_van_gogh(t)))
    emit(ctx, M_CLOCK_CORE, from_table(ctx, table_core_clock(t)));
  else if (missing && has_no_table(ctx))
    emit(ctx, M_CLOCK_CORE, read_clock_levels(ctx, "pp_dpm_sclk").current);
}

static void read_memory_clock(struct reader_ctx *ctx, const struct amd *amd) {
  emit(ctx, M_CLOCK_MEMORY, sensor_number(ctx, amd->hwmon, "freq2_input"));
  if (touch_refusal(ctx) || file_fault(ctx) != FAULT_ABSENT)
    return;
  emit(ctx, M_CLOCK_MEMORY,
       has_no_table(ctx) ? read_clock_levels(ctx, "pp_dpm_mclk").current
                         : from_table(ctx, table_memory_clock(&amd->table)));
}

static void read_video_clocks(struct reader_ctx *ctx) {
  emit_list(ctx, M_ENGINE_CLOCK, "vclk", F_VCLK, 1e6);
  emit_list(ctx, M_ENGINE_CLOCK, "dclk", F_DCLK, 1e6);
  if (!has_no_table(ctx))
    return;
  emit_labelled(ctx, M_ENGINE_CLOCK, "vclk0",
                read_clock_levels(ctx, "pp_dpm_vclk").current);
  emit_labelled(ctx, M_ENGINE_CLOCK, "dclk0",
                read_clock_levels(ctx, "pp_dpm_dclk").current);
}

void activity_read(struct reader_ctx *ctx) {
  struct amd *amd = ctx->state;

  read_loads(ctx, amd);
  if (wanted(ctx, M_CLOCK_CORE)) {
    read_core_clock(ctx, amd);
    read_memory_clock(ctx, amd);
    emit_cached(ctx, M_CLOCK_MAX, &amd->top_clock, read_top_clock,
                "pp_dpm_sclk");
  }
  if (wanted(ctx, M_ENGINE_CLOCK))
    read_video_clocks(ctx);
}
