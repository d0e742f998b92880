/* Loads and clocks. Every read here wakes the GPU.
 *
 *   gpu_busy_percent, mem_busy_percent, vcn_busy_percent   %
 *   hwmon's freq1_input, freq2_input                       Hz
 *   pp_dpm_sclk, pp_dpm_mclk, pp_dpm_vclk, pp_dpm_dclk     levels in MHz
 *
 * These text files come first, since the driver has scaled them for the chip.
 * gpu_metrics stands in for one that the chip lacks, and a starred level, which
 * is no measurement, only where both are lacking.
 */
#include "sources/amd/amd.h"
#include "sources/amd/formats.h"

static double sample_file(struct probe *p, enum presence *presence,
                          const char *dir, const char *name) {
  if (!may_touch(p))
    return NAN;

  double number = file_number(p, dir, name);

  *presence = file_fault(p) == FAULT_ABSENT ? LACKING : PRESENT;
  return number;
}

/* What is emitted asleep becomes 0, which would invent a missing sensor. */
static bool is_due(const struct probe *p, enum metric metric,
                   enum presence presence) {
  return wanted(p, metric) && !(p->barred && presence == LACKING);
}

void activity_sample(struct probe *p) {
  struct amd *amd = p->state;
  const char *dir = p->gpu->dir;

  if (is_due(p, M_BUSY, amd->busy))
    emit(p, M_BUSY, sample_file(p, &amd->busy, dir, "gpu_busy_percent"));
  if (is_due(p, M_MEMORY_BUSY, amd->memory_busy))
    emit(p, M_MEMORY_BUSY,
         sample_file(p, &amd->memory_busy, dir, "mem_busy_percent"));
  if (is_due(p, M_CLOCK_CORE, amd->core_clock))
    emit(p, M_CLOCK_CORE,
         sample_file(p, &amd->core_clock, amd->hwmon, "freq1_input"));
  /* Few chips have this one. */
  if (wanted(p, M_ENGINE) && (!p->barred || amd->video_busy == PRESENT))
    emit_labelled(p, M_ENGINE, "vcn",
                  sample_file(p, &amd->video_busy, dir, "vcn_busy_percent"));
}

static void read_loads(struct probe *p, const struct amd *amd) {
  const struct gpu_metrics *t = &amd->table;

  if (amd->busy == LACKING && table_has(t, F_GFX_LOAD))
    emit(p, M_BUSY, from_table(p, table_busy(t)));
  if (amd->memory_busy == LACKING && table_has(t, F_UMC_LOAD))
    emit(p, M_MEMORY_BUSY, from_table(p, table_number(t, F_UMC_LOAD)));
  if (amd->video_busy == LACKING && table_has(t, F_MM_LOAD))
    emit_labelled(p, M_ENGINE, "vcn", from_table(p, table_video_busy(t)));
  emit_list(p, M_ENGINE, "vcn", F_VCN_LOAD, 1);
  emit_list(p, M_ENGINE_JPEG, "", F_JPEG_LOAD, 1);
}

static struct dpm_clock read_levels(struct probe *p, const char *name) {
  struct dpm_clock clock = {NAN, NAN};
  char *text = waking_text(p, name);

  if (text && !parse_dpm_clock(text, &clock))
    file_reject(p, FAULT_MALFORMED, "it is not a list of clock levels");
  return clock;
}

static double read_top_clock(struct probe *p, const char *name) {
  return read_levels(p, name).top;
}

static void read_core_clock(struct probe *p, const struct amd *amd) {
  const struct gpu_metrics *t = &amd->table;
  bool lacking = amd->core_clock == LACKING;

  /* Van Gogh's freq1_input is known to stick. */
  if (table_has(t, F_GFXCLK) && (lacking || table_is_van_gogh(t)))
    emit(p, M_CLOCK_CORE, from_table(p, table_core_clock(t)));
  else if (lacking && has_no_table(p))
    emit(p, M_CLOCK_CORE, read_levels(p, "pp_dpm_sclk").current);
}

static void read_memory_clock(struct probe *p, const struct amd *amd) {
  emit(p, M_CLOCK_MEMORY, waking_number(p, amd->hwmon, "freq2_input"));
  if (p->barred || file_fault(p) != FAULT_ABSENT)
    return;
  emit(p, M_CLOCK_MEMORY,
       has_no_table(p) ? read_levels(p, "pp_dpm_mclk").current
                       : from_table(p, table_memory_clock(&amd->table)));
}

static void read_video_clocks(struct probe *p) {
  emit_list(p, M_ENGINE_CLOCK, "vclk", F_VCLK, 1e6);
  emit_list(p, M_ENGINE_CLOCK, "dclk", F_DCLK, 1e6);
  if (!has_no_table(p))
    return;
  emit_labelled(p, M_ENGINE_CLOCK, "vclk0",
                read_levels(p, "pp_dpm_vclk").current);
  emit_labelled(p, M_ENGINE_CLOCK, "dclk0",
                read_levels(p, "pp_dpm_dclk").current);
}

void activity_read(struct probe *p) {
  struct amd *amd = p->state;

  read_loads(p, amd);
  if (wanted(p, M_CLOCK_CORE)) {
    read_core_clock(p, amd);
    read_memory_clock(p, amd);
    emit_fixed(p, M_CLOCK_MAX, &amd->top_clock, read_top_clock, "pp_dpm_sclk");
  }
  if (wanted(p, M_ENGINE_CLOCK))
    read_video_clocks(p);
}
