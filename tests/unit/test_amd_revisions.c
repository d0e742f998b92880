/* Each revision of gpu_metrics, as a card's only file. Members that no row
 * names hold a decoy, and nothing but the rows' values may be sent. */
#include "tests/amd/card.h"

#include <stdio.h>
#include <string.h>

enum { DECOY = 7 };

#define BIG UINT64_C(0x100000003) /* more than 32 bits */

/* clang-format off */
static const struct fact {
  int first, last; /* revisions */
  const char *member;
  size_t index;
  uint64_t raw;
  const char *name;
  double value;
} facts[] = {
    {10, 30, NULL, 0, 0, "gauge-up", 1},
    {10, 13, "edge", 0, 45, "temperature-core", 45},
    {10, 19, "hotspot", 0, 61, "temperature-junction", 61},
    {10, 19, "mem", 0, 53, "temperature-memory", 53},
    {11, 13, "hbm", 0, 51, "temperature-hbm0", 51},
    {11, 13, "hbm", 3, 52, "temperature-hbm3", 52},
    {19, 19, "hbm", 7, 52, "temperature-hbm7", 52},
    {10, 19, "gfx_activity", 0, 71, "percent-busy", 71},
    {10, 19, "umc_activity", 0, 33, "percent-memory_busy", 33},
    {10, 13, "mm_activity", 0, 12, "percent-engine_vcn", 12},
    {16, 18, "partitions", 0, 1},
    {14, 19, "vcn", 0, 21, "percent-engine_vcn0", 21},
    {14, 19, "vcn", 1, 22, "percent-engine_vcn1", 22},
    {15, 19, "jpeg", 0, 31, "percent-engine_jpeg0", 31},
    {15, 19, "jpeg", 1, 32, "percent-engine_jpeg1", 32},
    {15, 15, "jpeg", 31, 34, "percent-engine_jpeg31", 34},
    {19, 19, "jpeg", 39, 34, "percent-engine_jpeg39", 34},
    {10, 19, "socket_power", 0, 287, "power-gpu", 287},
    {11, 19, "energy", 0, UINT64_C(70000) << 16, "energy-gpu_total", 70000},
    {10, 13, "average_gfxclk", 0, 1850, "frequency-core", 1850e6},
    {14, 19, "gfxclk", 0, 2000},
    {14, 19, "gfxclk", 7, 2100, "frequency-core", 2050e6},
    {10, 19, "uclk", 0, 1300, "frequency-memory", 1300e6},
    {10, 19, "vclk0", 0, 910, "frequency-engine_vclk0", 910e6},
    {10, 19, "dclk0", 0, 810, "frequency-engine_dclk0", 810e6},
    {10, 13, "vclk1", 0, 920, "frequency-engine_vclk1", 920e6},
    {10, 13, "dclk1", 0, 820, "frequency-engine_dclk1", 820e6},
    {14, 19, "vclk0", 3, 930, "frequency-engine_vclk3", 930e6},
    {14, 19, "dclk0", 3, 830, "frequency-engine_dclk3", 830e6},
    {13, 13, "soc_voltage", 0, 818, "voltage-soc", 0.818},
    {13, 13, "gfx_voltage", 0, 1025, "voltage-core", 1.025},
    {13, 13, "mem_voltage", 0, 1356, "voltage-memory", 1.356},
    {10, 13, "fan", 0, 1500, "fanspeed-fan", 1500},
    {10, 19, "link_width", 0, 8, "count-pcie_lanes", 8},
    {10, 19, "link_speed", 0, 160, "gauge-pcie_speed", 16},
    {14, 19, "bandwidth", 0, 18, "gauge-pcie_bytes_per_second", 18e6 / 8},
    {14, 19, "recoveries", 0, 2 * BIG, "count-pcie_recoveries_total", 2.0 * BIG},
    {14, 19, "replays", 0, BIG, "count-pcie_replays_total", BIG},
    {14, 19, "rollovers", 0, 3, "count-pcie_replay_rollovers_total", 3},
    {15, 19, "naks_sent", 0, 70004, "count-pcie_naks_sent_total", 70004},
    {15, 19, "naks_received", 0, 5, "count-pcie_naks_received_total", 5},
    {14, 19, "xgmi_read", 0, 100, "bytes-xgmi_link0_read_total", 102400},
    {14, 19, "xgmi_read", 7, BIG, "bytes-xgmi_link7_read_total", 1024.0 * BIG},
    {14, 19, "xgmi_write", 7, 200, "bytes-xgmi_link7_written_total", 204800},
    {16, 19, "ticks", 0, 900000, "count-firmware_ticks_total", 900000},
    {16, 19, "prochot", 0, 101, "count-throttled_prochot_ticks_total", 101},
    {16, 19, "ppt", 0, 80002, "count-throttled_power_ticks_total", 80002},
    {16, 19, "socket_thm", 0, 103, "count-throttled_socket_thermal_ticks_total", 103},
    {16, 19, "vr_thm", 0, 104, "count-throttled_vr_thermal_ticks_total", 104},
    {16, 19, "hbm_thm", 0, 105, "count-throttled_hbm_thermal_ticks_total", 105},
    {13, 13, "indep_status", 0, UINT64_C(1) << 35, "gauge-throttled_thermal", 1},
    {13, 13, NULL, 0, 0, "gauge-throttled_power", 0},
    {13, 13, NULL, 0, 0, "gauge-throttled_current", 0},
    {13, 13, NULL, 0, 0, "gauge-throttled_other", 0},
    {13, 13, NULL, 0, 0, "percent-throttled", 100},

    /* 2.0 as on Renoir, 2.1 as on Rembrandt, 2.2 to 2.4 as on Van Gogh. */
    {20, 30, "edge", 0, 5188, "temperature-core", 51.88},
    {20, 21, "gfx_activity", 0, 4250, "percent-busy", 42.5},
    {22, 30, "gfx_activity", 0, 42, "percent-busy", 42},
    {20, 30, "mm_activity", 0, 1250, "percent-engine_vcn", 12.5},
    {20, 24, "socket_power", 0, 18844, "power-shared", 18.844},
    {30, 30, "apu_power", 0, 118844, "power-shared", 118.844},
    {20, 20, "gfx_power", 0, 0xffff},
    {22, 24, "gfx_power", 0, 6161, "power-gpu", 6.161},
    {30, 30, "gfx_power", 0, 76161, "power-gpu", 76.161},
    {20, 20, "gfxclk", 0, 1040, "frequency-core", 1040e6},
    {20, 20, "fclk", 0, 1600, "frequency-memory", 1600e6},
    {20, 20, "vclk0", 0, 700, "frequency-engine_vclk0", 700e6},
    {20, 20, "dclk0", 0, 600, "frequency-engine_dclk0", 600e6},
    {21, 21, "average_gfxclk", 0, 800, "frequency-core", 800e6},
    {21, 21, "average_uclk", 0, 400, "frequency-memory", 400e6},
    {21, 21, "average_vclk", 0, 700, "frequency-engine_vclk0", 700e6},
    {21, 21, "average_dclk", 0, 600, "frequency-engine_dclk0", 600e6},
    {22, 24, "gfxclk", 0, 1040, "frequency-core", 1040e6},
    {22, 24, "uclk", 0, 687, "frequency-memory", 687e6},
    {22, 24, "vclk0", 0, 700, "frequency-engine_vclk0", 700e6},
    {22, 24, "dclk0", 0, 600, "frequency-engine_dclk0", 600e6},
    {30, 30, "average_gfxclk", 0, 845, "frequency-core", 845e6},
    {30, 30, "average_uclk", 0, 937, "frequency-memory", 937e6},
    {30, 30, "average_vclk", 0, 700, "frequency-engine_vclk0", 700e6},
    {24, 24, "soc_voltage", 0, 615, "voltage-soc", 0.615},
    {24, 24, "gfx_voltage", 0, 814, "voltage-core", 0.814},
    {20, 21, "throttle_status", 0, 1 << 7, "gauge-throttled_current", 1},
    {22, 24, "indep_status", 0, 1 << 16, "gauge-throttled_current", 1},
    {20, 24, NULL, 0, 0, "gauge-throttled_power", 0},
    {20, 24, NULL, 0, 0, "gauge-throttled_thermal", 0},
    {22, 24, NULL, 0, 0, "gauge-throttled_other", 0},
    {20, 24, NULL, 0, 0, "percent-throttled", 100},
    {30, 30, "ipu", 0, 80, "percent-engine_npu", 80},
    {30, 30, "ipu", 1, 0}, {30, 30, "ipu", 2, 0}, {30, 30, "ipu", 3, 0},
    {30, 30, "ipu", 4, 0}, {30, 30, "ipu", 5, 0}, {30, 30, "ipu", 6, 0},
    {30, 30, "ipu", 7, 38, "percent-npu_active", (80 + 38) / 8.0},
    {30, 30, "ipu_power", 0, 1026, "power-engine_npu", 1.026},
    {30, 30, "ipuclk", 0, 1800, "frequency-engine_npu", 1800e6},
    {30, 30, "prochot", 0, 46, "count-throttled_prochot_ticks_total", 46},
    {30, 30, "spl", 0, 70001, "count-throttled_sustained_power_ticks_total", 70001},
    {30, 30, "fppt", 0, 2, "count-throttled_fast_power_ticks_total", 2},
    {30, 30, "sppt", 0, 3, "count-throttled_slow_power_ticks_total", 3},
    {30, 30, "thm_core", 0, 4, "count-throttled_cpu_thermal_ticks_total", 4},
    {30, 30, "thm_gfx", 0, 5, "count-throttled_core_thermal_ticks_total", 5},
    {30, 30, "thm_soc", 0, 6, "count-throttled_soc_thermal_ticks_total", 6}};

/* The sizes are the kernel's sizeof, and so check the layouts. */
static struct revision_case {
  const char *name;
  int number;
  size_t size;
} revisions[] = {
    {"1.0", 10, 80},   {"1.1", 11, 96},   {"1.2", 12, 104},  {"1.3", 13, 120},
    {"1.4", 14, 288},  {"1.5", 15, 360},  {"1.6", 16, 1664}, {"1.7", 17, 2208},
    {"1.8", 18, 3872}, {"1.9", 19, 1218}, {"2.0", 20, 120},  {"2.1", 21, 120},
    {"2.2", 22, 128},  {"2.3", 23, 152},  {"2.4", 24, 168},  {"3.0", 30, 264}};
/* clang-format on */

static bool applies(const struct fact *fact,
                    const struct revision_case *revision) {
  return fact->first <= revision->number && revision->number <= fact->last;
}

/* The collector adds these. An energy of 0 is a sum that has just begun. */
static bool is_the_collectors(const struct rig_value *value) {
  return catalogue[value->metric].group == G_INFO ||
         value->metric == M_OUTAGES ||
         (strstr(value->identifier, "/energy-") && value->number == 0);
}

static size_t values_of_gpu(void) {
  size_t count = 0;

  for (size_t i = 0; i < rig.values; i++)
    count += starts_with(rig.value[i].identifier, "amd0/") &&
             !isnan(rig.value[i].number) && !is_the_collectors(&rig.value[i]);
  return count;
}

static void check_revision(void **state) {
  const struct revision_case *revision = *state;
  size_t expected = 0;

  assert_int_equal(table_begin(revision->number), revision->size);
  card_start(table_file());
  assert_int_equal(values_of_gpu(), 1); /* all ones leaves only gauge-up */

  for (const struct fact *f = facts; f < facts + COUNT_OF(facts); f++)
    if (applies(f, revision) && f->member)
      table_set_at(f->member, f->index, f->raw);
  table_fill_rest(DECOY);
  card_start(table_file());

  for (const struct fact *f = facts; f < facts + COUNT_OF(facts); f++) {
    char identifier[sizeof rig.value->identifier];

    if (!applies(f, revision) || !f->name)
      continue;
    snprintf(identifier, sizeof identifier, "amd0/%s", f->name);
    assert_value(identifier, f->value);
    expected++;
  }
  assert_int_equal(values_of_gpu(), expected);
  assert_int_equal(rig_logged("warning"), 0);
}

int main(void) {
  struct CMUnitTest tests[COUNT_OF(revisions)];

  for (size_t i = 0; i < COUNT_OF(revisions); i++)
    tests[i] = (struct CMUnitTest){revisions[i].name, check_revision, NULL,
                                   rig_stop, &revisions[i]};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
