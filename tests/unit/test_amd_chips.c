/* Figures that one kind of chip gives although it has not measured them. */
#include "tests/amd/card.h"

#include <string.h>

#define BIT(n) (UINT64_C(1) << (n))

static void start_with_table(const char *statements) {
  rig_start(NULL);
  rig_change("device pci amdgpu " CARD "\n%s\n%s", statements, table_file());
  rig_read(10);
}

TEST(an_average_power_of_0_gives_way_to_the_latest_reading) {
  card_start("file " HWMON "power1_average 0\nfile " HWMON
             "power1_input 21000000");
  assert_amd("power-gpu", 21);
}

TEST(an_apu_is_known_by_its_id_and_its_fan_files_are_not_opened) {
  card_start("file device 0x9830\nfile " HWMON "pwm1 0\nfile " HWMON
             "fan1_input 0\n"
             "file current_link_width 16");
  assert_int_equal(rig_opened("pwm1") + rig_opened("fan1_input"), 0);
  assert_no_amd("count-pcie_lanes");
}

TEST(a_fixed_width_does_not_replace_one_that_cannot_be_read) {
  for (const char *const *id = NAMES("0x67df", "0x687f"); *id; id++) {
    card_start("file pp_dpm_pcie 1: 8.0GT/s, x16 *\nfile " HWMON
               "temp1_input 40000");
    rig_change("file " CARD "/device %s\nerror " CARD "/current_link_width EIO",
               *id);
    rig_restart();
    rig_read(10);
    assert_amd("gauge-pcie_speed", 8);
    assert_no_amd("count-pcie_lanes");
  }
}

TEST(strix_never_sends_a_power_that_includes_a_discrete_gpu) {
  table_begin(30);
  table_set("socket_power", 45000);
  table_set("apu_power", 0);
  table_set("other_power", 33000); /* the discrete GPU's */
  start_with_table("file " HWMON "power1_input 45000000");
  assert_amd("power-shared", 12);
  card_change("error gpu_metrics EIO");
  assert_no_amd("power-shared");
}

TEST(the_hotspot_bit_of_rdna_3_is_judged_by_the_cards_own_limit) {
  table_begin(13);
  table_set("indep_status", BIT(36));
  table_set("hotspot", 98);
  start_with_table("file device 0x7480\nfile " HWMON "temp2_crit 110000");
  assert_amd("gauge-throttled_thermal", 0);
  start_with_table("file device 0x7480\nfile " HWMON "temp2_crit 100000");
  assert_amd("gauge-throttled_thermal", 1);
  start_with_table("file device 0x73bf\nfile " HWMON "temp2_crit 110000");
  assert_amd("gauge-throttled_thermal", 1); /* RDNA 2's bit does clear */
}

static void set(const char *member, uint64_t number) {
  table_set(member, number);
  card_change(table_file());
}

TEST(strix_gives_reasons_from_its_tick_counters) {
  table_begin(30);
  table_fill_rest(5);
  start_with_table("");
  assert_no_amd("gauge-throttled_power");
  set("fppt", 90);
  assert_amd("gauge-throttled_power", 1);
  assert_amd("gauge-throttled_thermal", 0);
  set("thm_core", 90); /* this slows only the CPU */
  assert_amd("gauge-throttled_power", 0);
  assert_amd("gauge-throttled_thermal", 0);
  set("thm_gfx", 90);
  assert_amd("gauge-throttled_thermal", 1);
}

TEST(mi300_gives_no_reason_while_its_counters_stand_still) {
  table_begin(16);
  table_fill_rest(1);
  start_with_table("");
  table_set("hbm_thm", 50);
  set("ticks", 10001);
  assert_amd("gauge-throttled_thermal", 1);
  assert_amd("gauge-throttled_power", 0);
  rig_read(10);
  assert_no_amd("gauge-throttled_power");
}

TEST(totals_go_on_past_32_bits_and_start_again_after_a_reset) {
  table_begin(16);
  table_set("ticks", BIT(32) - 4000);
  table_set("naks_sent", BIT(32) - 2);
  start_with_table("");
  card_change("error gpu_metrics EBUSY");
  table_set("naks_sent", 3);
  set("ticks", 16000);
  assert_amd("count-firmware_ticks_total", 0x1p32 + 16000);
  assert_amd("count-pcie_naks_sent_total", 0x1p32 + 3);
  set("ticks", 200);
  assert_amd("count-firmware_ticks_total", 200);
}

TEST(an_mi300a_without_vram_is_as_full_as_its_gtt) {
  card_start("file device 0x74a0\nfile mem_info_gtt_total 4000\nfile "
             "mem_info_gtt_used 1000");
  assert_amd("percent-memory_full", 25);
}

TEST(a_full_card_is_full_however_much_gtt_is_free) {
  card_start("file device 0x73bf\n"
             "file mem_info_vram_total 1000\nfile mem_info_vram_used 990\n"
             "file mem_info_gtt_total 4000\nfile mem_info_gtt_used 0");
  assert_amd("percent-memory_full", 99);
}

static unsigned power_reads;
static double power_read_seconds;

static int time_power_read(const char *path) {
  if (strstr(path, "power1_average")) {
    power_reads++;
    board_set_time(rig.board, rig.board->time + power_read_seconds);
  }
  return 0;
}

static unsigned hawaii_power_reads(const char *microwatts, double seconds) {
  rig_start("amd-hawaii");
  rig_change("file " CARD "/hwmon/hwmon1/power1_average %s", microwatts);
  rig.on_read = time_power_read;
  power_reads = 0;
  power_read_seconds = seconds;
  for (int i = 0; i < 30; i++)
    rig_read(10);
  return power_reads;
}

/* It is tried at once, then after 80 s, and then after 640 s. */
TEST(a_slow_power_read_that_does_harm_is_tried_ever_less_often) {
  assert_int_equal(hawaii_power_reads("187250000", 0.5), 30);
  assert_int_equal(hawaii_power_reads("187250000", 11), 3);
  assert_int_equal(hawaii_power_reads("0", 5), 3);
  assert_no_amd("power-gpu");
  rig_change("file " CARD "/hwmon/hwmon1/power1_average 90000000");
  rig_read(640);
  rig_read(10);
  assert_amd("power-gpu", 90);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(an_average_power_of_0_gives_way_to_the_latest_reading),
      RIG_TEST(an_apu_is_known_by_its_id_and_its_fan_files_are_not_opened),
      RIG_TEST(a_fixed_width_does_not_replace_one_that_cannot_be_read),
      RIG_TEST(strix_never_sends_a_power_that_includes_a_discrete_gpu),
      RIG_TEST(the_hotspot_bit_of_rdna_3_is_judged_by_the_cards_own_limit),
      RIG_TEST(strix_gives_reasons_from_its_tick_counters),
      RIG_TEST(mi300_gives_no_reason_while_its_counters_stand_still),
      RIG_TEST(totals_go_on_past_32_bits_and_start_again_after_a_reset),
      RIG_TEST(an_mi300a_without_vram_is_as_full_as_its_gtt),
      RIG_TEST(a_full_card_is_full_however_much_gtt_is_free),
      RIG_TEST(a_slow_power_read_that_does_harm_is_tried_ever_less_often),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
