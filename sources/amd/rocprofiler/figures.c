/* Checked against counter_defs.yaml of rocprofiler-sdk 1.0.0, whose formulas
 * the library evaluates itself. */
#include "sources/amd/rocprofiler/figures.h"

#include "sources/bridge/serve/serve.h"
#include "sources/util/counter.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* The profiler's own commands keep the GPU busy for less than this share of its
 * cycles. */
#define SURELY_BUSY 0.05

enum form {
  CLOCK,            /* each die counts cycles; the largest becomes a rate */
  EVENTS,           /* each instance has a count; their sum becomes a rate */
  OF_ALL_CYCLES,    /* a ratio over elapsed cycles */
  OF_BUSY_CYCLES,   /* over the cycles in which the GPU had work */
  OF_ACTIVE_CYCLES, /* waves, over the cycles in which a core held any */
  BUSY_TO_ELAPSED,  /* over busy cycles, but sent as a ratio over all cycles */
};

enum { GUI_ACTIVE = COMMON_FIGURES };

static const struct profiler_figure {
  const char *counter;
  enum form form;
  const char *identifier; /* or NULL, to use the counter's name */
  double scale;           /* or 0, for 1 */
} figures[] = {
    [CYCLES] = {"GRBM_COUNT", CLOCK},
    [BUSY_CYCLES] = {"GRBM_GUI_ACTIVE", CLOCK},
    [WAVES] = {"SQ_WAVES", EVENTS},
    [WAVE_CYCLES] = {"SQ_WAVE_CYCLES", EVENTS},
    [GUI_ACTIVE] = {"GPU_UTIL", OF_ALL_CYCLES, "percent-gui_active"},
    {"SIMD_UTILIZATION", OF_ALL_CYCLES, "percent-shader_active", 100},
    {"OccupancyPercent", BUSY_TO_ELAPSED, "percent-shader_occupancy"},
    {"MfmaUtil", BUSY_TO_ELAPSED, "percent-tensor_active"},
    {"VALUBusy", BUSY_TO_ELAPSED, "percent-valu_active"},
    {"ValuPipeIssueUtil", BUSY_TO_ELAPSED, "percent-valu_issue"},
    {"MeanOccupancyPerCU", BUSY_TO_ELAPSED, "gauge-waves_per_core"},
    {"MeanOccupancyPerCU", OF_BUSY_CYCLES, "gauge-waves_per_core_while_busy"},
    {"MeanOccupancyPerActiveCU", OF_ACTIVE_CYCLES,
     "gauge-waves_per_active_core"},
    {"FETCH_SIZE", EVENTS, "gauge-l2_fetched_bytes_per_second", 1024},
    {"WRITE_SIZE", EVENTS, "gauge-l2_written_bytes_per_second", 1024},
    {"TOTAL_16_OPS", EVENTS, "gauge-operations_16bit_per_second"},
    {"TOTAL_32_OPS", EVENTS, "gauge-operations_32bit_per_second"},
    {"TOTAL_64_OPS", EVENTS, "gauge-operations_64bit_per_second"},
    {"CPC_CPC_STAT_BUSY", EVENTS},
    {"CPC_CPC_STAT_IDLE", EVENTS},
    {"CPC_CPC_STAT_STALL", EVENTS},
    {"CPC_CPC_TCIU_BUSY", EVENTS},
    {"CPC_CPC_TCIU_IDLE", EVENTS},
    {"CPC_CPC_UTCL2IU_BUSY", EVENTS},
    {"CPC_CPC_UTCL2IU_IDLE", EVENTS},
    {"CPC_CPC_UTCL2IU_STALL", EVENTS},
    {"CPC_ME1_BUSY_FOR_PACKET_DECODE", EVENTS},
    {"CPC_ME1_DC0_SPI_BUSY", EVENTS},
    {"CPC_UTCL1_STALL_ON_TRANSLATION", EVENTS},
    {"CPC_ALWAYS_COUNT", EVENTS},
    {"CPC_ADC_VALID_CHUNK_NOT_AVAIL", EVENTS},
    {"CPC_ADC_DISPATCH_ALLOC_DONE", EVENTS},
    {"CPC_ADC_VALID_CHUNK_END", EVENTS},
    {"CPC_SYNC_FIFO_FULL_LEVEL", EVENTS},
    {"CPC_SYNC_FIFO_FULL", EVENTS},
    {"CPC_GD_BUSY", EVENTS},
    {"CPC_TG_SEND", EVENTS},
    {"CPC_WALK_NEXT_CHUNK", EVENTS},
    {"CPC_STALLED_BY_SE0_SPI", EVENTS},
    {"CPC_STALLED_BY_SE1_SPI", EVENTS},
    {"CPC_STALLED_BY_SE2_SPI", EVENTS},
    {"CPC_STALLED_BY_SE3_SPI", EVENTS},
    {"CPC_LTE_ALL", EVENTS},
    {"CPC_SYNC_WRREQ_FIFO_BUSY", EVENTS},
    {"CPC_CANE_BUSY", EVENTS},
    {"CPC_CANE_STALL", EVENTS},
    {"CPF_CMP_UTCL1_STALL_ON_TRANSLATION", EVENTS},
    {"CPF_CPF_STAT_BUSY", EVENTS},
    {"CPF_CPF_STAT_IDLE", EVENTS},
    {"CPF_CPF_STAT_STALL", EVENTS},
    {"CPF_CPF_TCIU_BUSY", EVENTS},
    {"CPF_CPF_TCIU_IDLE", EVENTS},
    {"CPF_CPF_TCIU_STALL", EVENTS},
};

_Static_assert(sizeof figures / sizeof *figures == FIGURES, "update FIGURES");

const char *figure_counter(size_t figure) { return figures[figure].counter; }

static bool is_from_grbm(size_t figure) {
  return figures[figure].form == CLOCK || figure == GUI_ACTIVE;
}

void window_add(struct counting_window *window, size_t figure, double value) {
  double *total = &window->value[figure];

  /* RDNA's registers have 32 bits, and stop at their maximum. */
  window->saturated |= value == UINT32_MAX;
  window->has[figure] = true;
  if (figures[figure].form != CLOCK)
    *total += value;
  else if (value > *total)
    *total = value;
}

static double value_in(const struct counting_window *window, size_t figure) {
  return window->has[figure] ? window->value[figure] : NAN;
}

/* Undoes the library's division, so that windows can be added up. */
static struct fraction share_of(const struct counting_window *window,
                                size_t figure, size_t nodes) {
  double value = value_in(window, figure);
  double cycles = value_in(window, CYCLES);
  double busy = value_in(window, BUSY_CYCLES);
  double waves = value_in(window, WAVE_CYCLES);

  switch (figures[figure].form) {
  case CLOCK:
    return (struct fraction){value, window->seconds};
  case EVENTS:
    return (struct fraction){value, window->seconds / (double)nodes};
  case OF_ALL_CYCLES:
    return (struct fraction){value * cycles, cycles};
  case OF_BUSY_CYCLES:
    return (struct fraction){value * busy, busy};
  case OF_ACTIVE_CYCLES: /* the library gives 0 for a division by 0 */
    return value == 0 ? (struct fraction){0}
                      : (struct fraction){waves, waves / value};
  default:
    return (struct fraction){value * busy, cycles};
  }
}

/* Only the busiest windows saturate, so the mean of the others would be too
 * low. One saturated window therefore makes its figures unknown. */
void totals_add(struct totals *totals, const struct counting_window *window) {
  totals->saturated |= window->saturated;
  for (size_t i = 0; i < FIGURES; i++) {
    if (!window->has[i])
      continue;

    struct fraction share = share_of(window, i, totals->nodes);

    if (window->saturated && !is_from_grbm(i))
      share.numerator = NAN;
    totals->counted[i] = true;
    totals->ratio[i].numerator += share.numerator;
    totals->ratio[i].denominator += share.denominator;
  }
}

static double number_of(const struct totals *totals, size_t figure) {
  const struct profiler_figure *row = &figures[figure];
  const struct fraction *ratio = &totals->ratio[figure];
  double scale = row->scale == 0 ? 1 : row->scale;
  double number = ratio->denominator > 0
                      ? scale * ratio->numerator / ratio->denominator
                      : NAN;

  if (row->identifier && strstr(row->identifier, "percent-"))
    return percent_of(number, 100);
  return number;
}

/* Without rights or a stable power level, counters read 0, with no error. */
static bool shaders_are_hidden(const struct totals *totals) {
  const struct fraction *ratio = totals->ratio;

  return totals->counted[WAVE_CYCLES] && ratio[WAVE_CYCLES].numerator == 0 &&
         (ratio[WAVES].numerator > 0 ||
          ratio[BUSY_CYCLES].numerator > SURELY_BUSY * ratio[CYCLES].numerator);
}

static void serve_figure(size_t figure, double number) {
  char identifier[96];

  if (figures[figure].identifier) {
    serve_value(figures[figure].identifier, number);
    return;
  }
  snprintf(identifier, sizeof identifier, "gauge-counter_%s_per_second",
           figures[figure].counter);
  for (char *c = identifier; *c; c++)
    *c = (char)tolower(*c);
  serve_value(identifier, number);
}

/* The plugin gives the complaint as the reason for any value that is left out.
 * So a figure that the chip lacks is not left out, but served as NAN. */
void totals_serve(const struct totals *totals) {
  bool hidden = shaders_are_hidden(totals);

  if (!(totals->ratio[CYCLES].numerator > 0))
    serve_fail("not even the clock is counted; counting needs CAP_PERFMON and "
               "no other profiler");
  for (size_t i = 0; i < FIGURES; i++) {
    double number = number_of(totals, i);
    bool shows = !hidden || is_from_grbm(i) || (i == WAVES && number > 0);

    if (!totals->counted[i] || (shows && !isnan(number)))
      serve_figure(i, number);
  }
  if (hidden)
    serve_complaint(
        "the GPU is busy but its shader counters read 0; they need "
        "CAP_PERFMON and, on RDNA, the power level profile_standard");
  else if (totals->saturated)
    serve_complaint("a 32-bit counter filled up within a window");
}
