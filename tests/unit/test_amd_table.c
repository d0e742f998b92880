/* What gpu_metrics means on each chip, and where it must not be believed. */
#include "tests/amd/card.h"

#define BIT(n) (UINT64_C(1) << (n))

/* The table, and text files beside it. */
static void start_with(const char *statements) {
  rig_start(NULL);
  rig_change("device pci amdgpu " CARD "\n%s\n%s", statements, table_file());
  rig_read(10);
}

static void renoir(void) {
  table_begin(22);
  table_set("gfx_activity", 2);
  table_set("socket_power", 22);
  table_set("soc_power", 7266);
}

static void van_gogh(void) {
  table_begin(22);
  table_set("edge", 8175);
  table_set("gfx_activity", 100);
  table_set("socket_power", 18844);
  table_set("soc_power", 1083);
  table_set("gfx_power", 6161);
  table_set("gfxclk", 1600);
}

static void navi(void) {
  table_begin(13);
  table_set("hotspot", 54);
  table_set("socket_power", 49);
  table_set("soc_voltage", 818);
}

TEST(a_graphics_power_of_all_ones_is_not_65_watts) {
  renoir();
  start_with("");
  assert_no_amd("power-gpu");
}

TEST(a_load_of_all_ones_is_not_655_percent) {
  table_begin(22);
  table_set("edge", 4000);
  table_set("socket_power", 4464); /* 70 W, cut to 16 bits: Cyan Skillfish */
  start_with("error gpu_busy_percent EOPNOTSUPP");
  assert_no_amd("percent-busy");
  assert_no_amd("power-shared");
  assert_amd("temperature-core", 40);
}

TEST(renoir_gives_its_package_power_in_watts) {
  renoir();
  start_with("");
  assert_amd("power-shared", 22);
}

TEST(van_gogh_gives_milliwatts_and_whole_percent) {
  van_gogh();
  start_with("");
  assert_amd("power-shared", 18.844);
  assert_amd("percent-busy", 100);
  assert_amd("temperature-core", 81.75);
}

TEST(van_goghs_clock_comes_from_the_table_since_hwmon_sticks) {
  van_gogh();
  start_with("file " HWMON "freq1_input 200000000");
  assert_amd("frequency-core", 1600e6);
}

TEST(phoenix_gives_hundredths_of_a_percent) {
  table_begin(21);
  table_set("gfx_activity", 79);
  start_with("file gpu_busy_percent 0");
  assert_amd("percent-busy", 0);
  start_with("");
  assert_amd("percent-busy", 0.79);
}

TEST(granite_ridges_hwmon_power_is_a_thousand_times_too_small) {
  table_begin(21);
  table_set("socket_power", 56);
  table_set("soc_power", 16808);
  table_set("gfx_power", 25000);
  start_with("file " HWMON "power1_input 14000");
  assert_amd("power-shared", 56);
  assert_no_amd("power-gpu");
  card_change("error gpu_metrics EBUSY");
  assert_no_amd("power-shared");
}

TEST(vega_20s_power_of_0_gives_way_to_hwmon) {
  table_begin(10);
  table_set("edge", 45);
  table_set("socket_power", 0);
  start_with("file " HWMON "power1_input 20000000");
  assert_amd("temperature-core", 45);
  assert_amd("power-gpu", 20);
}

TEST(a_bad_table_is_ignored_and_the_text_files_carry_on) {
  static const char *const tables[] = {
      "00 00 00 00", "", "78 00 01",
      /* fewer bytes than it states; fewer stated than 1.3 has; 1.10 */
      "78 00 01 03 2d 00 2d 00 2d 00 2d 00 2d 00 2d 00 2d 00 2d 00"
      " 2d 00 2d 00 2d 00 2d 00 2d 00 2d 00 2d 00 2d 00 2d 00 2d 00",
      "08 00 01 03 2d 00 2d 00",
      "12 00 01 0a 01 00 00 00 01 00 20 02 00 00 00 00 2d 00"};

  for (size_t i = 0; i < COUNT_OF(tables); i++) {
    card_start("file gpu_busy_percent 9\nfile " HWMON "temp1_input 48000\n"
               "file pp_dpm_mclk 0: 1200Mhz *");
    rig_change("hex " CARD "/gpu_metrics %s", tables[i]);
    rig_read(60);
    rig_read(10);
    assert_int_equal(rig_opened("gpu_metrics"), 1);
    assert_no_amd("temperature-junction");
    assert_amd("temperature-core", 48);
    assert_amd("percent-busy", 9);
    assert_amd("frequency-memory", 1200e6);
    assert_amd("gauge-up", 1);
  }
  assert_int_equal(rig_logged("revision 1.10 is unknown"), 1);
}

TEST(a_table_that_goes_bad_leaves_nothing_stale) {
  navi();
  start_with("file gpu_busy_percent 9");
  assert_amd("temperature-junction", 54);
  card_change("hex gpu_metrics 78 00 01 03");
  assert_no_amd("temperature-junction");
  assert_no_amd("power-gpu");
  card_change(table_file());
  assert_amd("temperature-junction", 54);
}

TEST(a_record_is_a_tag_and_its_values) {
  card_start("hex gpu_metrics 12 00 01 09 01 00 00 00"
             " 01 00 20 02 00 00 00 00 2d 00");
  assert_amd("temperature-junction", 45);
}

TEST(records_take_their_width_from_the_tag_and_stop_at_an_unknown_type) {
  card_start("hex gpu_metrics 3b 00 01 09 05 00 00 00\n"
             "| 03 fc 0f 00 00 00 00 00 01 02 03\n"    /* id 1023: three u8 */
             "| 01 0c 40 00 00 00 00 00 ee 02 00 00\n" /* power as u32 */
             "| 01 04 10 00 00 00 00 00 fb\n"          /* memory as s8: -5 */
             "| 01 10 80 00 00 00 00 00 01\n"          /* load, of type 8 */
             "| 01 00 20 00 00 00 00 00 2d 00");
  assert_amd("power-gpu", 750);
  assert_no_amd("temperature-memory");
  assert_no_amd("percent-busy");
  assert_no_amd("temperature-junction");
}

TEST(a_record_that_runs_past_the_end_is_dropped) {
  card_start("hex gpu_metrics 1c 00 01 09 ff ff ff ff\n"
             "| 01 00 20 00 00 00 00 00 2d 00\n"
             "| ff 07 20 00 00 00 00 00 2e 00");
  assert_amd("temperature-junction", 45);
  assert_no_amd("temperature-memory");
}

TEST(the_slots_speed_beats_that_of_the_link_inside_the_chip) {
  navi();
  table_set("link_speed", 160);
  start_with("file current_link_speed 32.0 GT/s PCIe");
  assert_amd("gauge-pcie_speed", 16);
  table_set("link_speed", 128 + 9); /* extended speed mode */
  card_change(table_file());
  assert_no_amd("gauge-pcie_speed");
}

TEST(the_replay_file_counts_only_where_it_is_no_stub) {
  static const struct {
    const char *device;
    int revision;
    double replays;
  } chips[] = {{"file device 0x66a1", 10, 4},   /* Vega 20 */
               {"file device 0x738c", 13, 4},   /* MI100 */
               {"file device 0x740f", 13, 4},   /* MI210 */
               {"file device 0x731f", 10, NAN}, /* Navi 10, in Linux 5.10 */
               {"file device 0x73bf", 13, NAN}, /* Navi 21 */
               {"file device 0x74a0", 15, NAN}, /* MI300A */
               {"", 13, NAN}};

  for (size_t i = 0; i < COUNT_OF(chips); i++) {
    table_begin(chips[i].revision);
    start_with(chips[i].device);
    rig_change("file " CARD "/pcie_replay_count 4");
    rig_restart();
    rig_read(10);
    assert_amd("count-pcie_replays_total", chips[i].replays);
  }
}

TEST(one_total_for_all_xgmi_links_is_not_link_0) {
  card_start("hex gpu_metrics 18 00 01 09 01 00 00 00\n"
             "| 01 74 60 09 00 00 00 00 05 00 00 00 00 00 00 00");
  assert_amd("bytes-xgmi_links_read_total", 5 * 1024);
  assert_label_absent("amd0/bytes-xgmi_link0_read_total");
}

TEST(the_hotspot_bit_counts_only_when_it_is_hot) {
  navi();
  table_set("indep_status", BIT(36));
  start_with("");
  assert_amd("percent-throttled", 0);
  assert_amd("gauge-throttled_thermal", 0);
  table_set("hotspot", 109);
  card_change(table_file());
  assert_amd("percent-throttled", 100);
  assert_amd("gauge-throttled_thermal", 1);
}

TEST(limits_on_an_apus_cpu_do_not_throttle_its_gpu) {
  van_gogh();
  table_set("indep_status", BIT(21) | BIT(33));
  start_with("");
  assert_amd("percent-throttled", 0);
  table_begin(21);
  table_set("throttle_status", BIT(4) | BIT(11));
  start_with("");
  assert_amd("percent-throttled", 0);
}

TEST(one_status_bit_has_different_meanings_on_the_two_vegas) {
  table_begin(10);
  table_set("throttle_status", BIT(11));
  start_with("file device 0x69a0");
  assert_amd("gauge-throttled_power", 1);
  assert_amd("gauge-throttled_current", 0);
  start_with("file device 0x66af");
  assert_amd("gauge-throttled_power", 0);
  assert_amd("gauge-throttled_current", 1);
  start_with("file device 0x731f");
  assert_no_amd("percent-throttled");
}

TEST(a_counter_of_0_or_in_an_unknown_unit_gives_way_to_summed_power) {
  navi();
  table_set("energy", 0);
  start_with("");
  assert_amd("power-gpu", 49);
  rig_read(10);
  assert_amd("energy-gpu_total", 49 * 10);

  table_set("energy", 17691682);
  start_with("");
  rig_read(10);
  assert_amd("energy-gpu_total", 49 * 10);
}

TEST(the_second_die_of_an_mi250_has_no_power_energy_or_fan) {
  table_begin(13);
  table_set("hbm", 41);
  table_set("socket_power", 0);
  table_set("energy", 0);
  table_set("fan", 0);
  start_with("error " HWMON "power1_average EOPNOTSUPP");
  assert_amd("temperature-hbm0", 41);
  assert_no_amd("power-gpu");
  assert_no_amd("energy-gpu_total");
  assert_no_amd("fanspeed-fan");
}

TEST(an_mi300a_shares_its_power_and_energy_with_its_cpu) {
  table_begin(15);
  table_set("socket_power", 550);
  table_set("energy", 9 << 16);
  start_with("file device 0x74a0\nfile max_link_speed 16.0 GT/s PCIe");
  assert_no_amd("gauge-pcie_speed_max");
  assert_amd("power-shared", 550);
  assert_amd("energy-shared_total", 9);
  assert_no_amd("power-gpu");
}

/* As the driver lists 4 video engines, of 8 JPEG engines each. */
static void partition(int revision, size_t partitions) {
  size_t each = partitions < 4 ? 4 / partitions : 1;
  size_t jpeg_room = revision == 18 ? 40 : 32;

  table_begin(revision);
  table_set("partitions", partitions);
  for (size_t i = 0; i < 4; i++)
    table_set_at("vclk0", i, 29);
  for (size_t xcp = 0; xcp < partitions; xcp++)
    for (size_t i = 0; i < each; i++) {
      size_t engine = xcp * 4 / partitions + i;

      table_set_at("vcn", xcp * 4 + i, 90 + engine);
      for (size_t ring = 0; ring < 8; ring++)
        table_set_at("jpeg", xcp * jpeg_room + i * 8 + ring, engine * 8 + ring);
    }
}

TEST(engines_keep_their_names_in_every_partition_mode) {
  for (int revision = 16; revision <= 18; revision++)
    for (size_t partitions = 1; partitions <= 8; partitions *= 2) {
      partition(revision, partitions);
      start_with("");
      assert_amd("percent-engine_vcn1", 91);
      assert_amd("percent-engine_vcn3", 93);
      assert_label_absent("amd0/percent-engine_vcn4");
      assert_amd("percent-engine_jpeg9", 9);
      assert_amd("percent-engine_jpeg31", 31);
      assert_label_absent("amd0/percent-engine_jpeg32");
    }
}

static void count_to(uint64_t ticks, uint64_t power, uint64_t heat) {
  table_set("ticks", ticks);
  table_set("ppt", power);
  table_set("hbm_thm", heat);
  card_change(table_file());
}

TEST(residencies_become_shares_of_the_interval) {
  table_begin(16);
  start_with("");
  count_to(50000, 1000, 70);
  assert_no_amd("percent-throttled_power");
  assert_no_amd("percent-throttled");
  count_to(60000, 3500, 1070);
  assert_amd("percent-throttled_power", 25);
  assert_amd("percent-throttled_hbm_thermal", 10);
  assert_amd("percent-throttled", 25);
  assert_label_absent("amd0/percent-throttled_prochot");
}

TEST(residencies_that_wrap_give_the_right_share) {
  for (int revision = 16; revision <= 19; revision += 3) {
    table_begin(revision); /* in 1.9 the ticks have 64 bits, and go on */
    start_with("");
    count_to(BIT(32) - 4000, BIT(32) - 1000, 70);
    count_to(BIT(32) + 6000, 1500, 70);
    assert_amd("percent-throttled_power", 25);
    assert_amd("percent-throttled_hbm_thermal", 0);
  }
}

TEST(residencies_that_reset_or_stall_give_no_share) {
  table_begin(16);
  start_with("");
  count_to(900000000, 500000000, 0);
  count_to(4000, 100, 10);
  assert_no_amd("percent-throttled_power");
  assert_no_amd("percent-throttled_hbm_thermal");
  assert_no_amd("percent-throttled");
  assert_amd("count-throttled_power_ticks_total", 100);
  count_to(4000, 100, 10);
  assert_no_amd("percent-throttled");
  count_to(14000, 50, 10); /* this one alone */
  assert_no_amd("percent-throttled_power");
  assert_no_amd("percent-throttled");
  count_to(24000, 5050, 10);
  assert_amd("percent-throttled", 50);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_graphics_power_of_all_ones_is_not_65_watts),
      RIG_TEST(a_load_of_all_ones_is_not_655_percent),
      RIG_TEST(renoir_gives_its_package_power_in_watts),
      RIG_TEST(van_gogh_gives_milliwatts_and_whole_percent),
      RIG_TEST(van_goghs_clock_comes_from_the_table_since_hwmon_sticks),
      RIG_TEST(phoenix_gives_hundredths_of_a_percent),
      RIG_TEST(granite_ridges_hwmon_power_is_a_thousand_times_too_small),
      RIG_TEST(vega_20s_power_of_0_gives_way_to_hwmon),
      RIG_TEST(a_bad_table_is_ignored_and_the_text_files_carry_on),
      RIG_TEST(a_table_that_goes_bad_leaves_nothing_stale),
      RIG_TEST(a_record_is_a_tag_and_its_values),
      RIG_TEST(
          records_take_their_width_from_the_tag_and_stop_at_an_unknown_type),
      RIG_TEST(a_record_that_runs_past_the_end_is_dropped),
      RIG_TEST(the_slots_speed_beats_that_of_the_link_inside_the_chip),
      RIG_TEST(the_replay_file_counts_only_where_it_is_no_stub),
      RIG_TEST(one_total_for_all_xgmi_links_is_not_link_0),
      RIG_TEST(the_hotspot_bit_counts_only_when_it_is_hot),
      RIG_TEST(limits_on_an_apus_cpu_do_not_throttle_its_gpu),
      RIG_TEST(one_status_bit_has_different_meanings_on_the_two_vegas),
      RIG_TEST(a_counter_of_0_or_in_an_unknown_unit_gives_way_to_summed_power),
      RIG_TEST(the_second_die_of_an_mi250_has_no_power_energy_or_fan),
      RIG_TEST(an_mi300a_shares_its_power_and_energy_with_its_cpu),
      RIG_TEST(engines_keep_their_names_in_every_partition_mode),
      RIG_TEST(residencies_become_shares_of_the_interval),
      RIG_TEST(residencies_that_wrap_give_the_right_share),
      RIG_TEST(residencies_that_reset_or_stall_give_no_share),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
