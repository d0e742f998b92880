/* amdgpu's text files: which are read, and what their oddities mean. */
#include "tests/amd/card.h"

#include <string.h>

static size_t values_sent(const char *part) {
  size_t count = 0;

  for (size_t i = 0; i < rig.values; i++)
    count +=
        strstr(rig.value[i].identifier, part) && !isnan(rig.value[i].number);
  return count;
}

/* Reads on until an interval has no search for GPUs in it. */
static void read_steadily(void) {
  do
    rig_read(10);
  while (rig_searched());
}

TEST(of_a_sleeping_card_only_the_memory_is_read) {
  rig_start("amd-navi31");
  rig_option("Collect", "pcie_bw");
  rig_change("in " CARD "\nfile pcie_bw 1 1 256");
  rig_read(10);
  rig_change("file " CARD "/power/runtime_status suspended");
  read_steadily();

  char *text = rig.reads.data;

  for (const char *path; (path = next_line(&text));)
    if (!strstr(path, "/power/") && !strstr(path, "/mem_info_"))
      fail_msg("%s was read", path);
  assert_amd("memory-used", 6442450944);
  assert_amd("percent-busy", 0);
  assert_amd("percent-engine_vcn", 0);
  assert_no_amd("temperature-core");
  assert_no_amd("count-ecc_correctable_total");
  assert_amd("gauge-up", 1);
}

TEST(a_card_found_asleep_is_not_woken_to_be_identified) {
  rig_start("amd-navi31");
  rig_change("file " CARD "/power/runtime_status suspended");
  rig_read(10);
  for (const char *const *name = NAMES("_input", "_percent", "gpu_metrics",
                                       "link_speed", "sclk", "_err_count");
       *name; name++)
    assert_int_equal(rig_opened(*name), 0);
  assert_amd("memory-used", 6442450944);
}

TEST(a_steady_interval_reads_each_sensor_once_and_none_that_is_absent) {
  for (const char *const *board =
           NAMES("amd-navi31", "amd-polaris", "amd-raven", "amd-radeon");
       *board; board++) {
    struct buffer content = {0};

    rig_start(*board);
    read_steadily();

    char *text = rig.reads.data;
    struct machine *m = &rig.board->machine;

    for (const char *path; (path = next_line(&text)); content.size = 0) {
      assert_int_equal(m->read(m, path, FILE_LIMIT, &content), 0);
      if (!strstr(path, "runtime_status")) /* which each reader must ask */
        assert_null(strstr(text, path));
    }
    buffer_free(&content);
  }
}

TEST(a_card_with_everything_stays_under_55_series) {
  rig_start("amd-navi31");
  rig_read(10);
  assert_in_range(values_sent("amd0/"), 50, 54);
}

TEST(a_load_that_is_refused_is_skipped_quietly_and_tried_again) {
  for (const char *const *error = NAMES("EBUSY", "EPERM"); *error; error++) {
    card_start("file gpu_busy_percent 5\nfile " HWMON "temp1_input 48000");
    rig_change("error " CARD "/gpu_busy_percent %s", *error);
    rig_read(10);
    assert_no_amd("percent-busy");
    assert_amd("gauge-up", 1);
    card_change("mend gpu_busy_percent");
    assert_amd("percent-busy", 5);
    assert_int_equal(rig_logged("warning") + rig_logged("root"), 0);
  }
}

TEST(either_power_file_will_do) {
  card_start("file " HWMON "power1_input 41045000");
  assert_amd("power-gpu", 41.045);
  card_start("file " HWMON "power1_input 41045000\n"
             "file " HWMON "power1_average 36000000");
  assert_amd("power-gpu", 36);
}

TEST(junction_and_memory_need_no_edge_sensor) {
  card_start("file " HWMON "temp2_input 61000\n"
             "file " HWMON "temp3_input 53000");
  assert_no_amd("temperature-core");
  assert_amd("temperature-junction", 61);
  assert_amd("temperature-memory", 53);
}

TEST(a_memory_temperature_of_0_is_no_sensor) {
  card_start("file " HWMON "temp1_input 48000\nfile " HWMON "temp3_input 0");
  assert_amd("temperature-core", 48);
  assert_no_amd("temperature-memory");
}

TEST(an_apus_voltage_of_0_is_a_stub_and_a_cards_is_a_reading) {
  card_start("file " HWMON "in0_input 0\nfile " HWMON "in1_input 0");
  assert_int_equal(values_sent("voltage"), 0);
  card_start("file " HWMON "in0_input 0");
  assert_amd("voltage-core", 0);
}

TEST(a_clock_may_exceed_31_bits) {
  card_start("file " HWMON "freq1_input 2970000000");
  assert_amd("frequency-core", 2970e6);
}

TEST(deep_sleep_is_a_level) {
  card_start("file pp_dpm_sclk S: 19Mhz *\n| 1: 500Mhz\n| 2: 2100Mhz");
  assert_amd("frequency-core", 19e6);
  assert_amd("frequency-core_max", 2100e6);
}

TEST(the_present_clock_may_lie_below_the_lowest_level) {
  card_start("file pp_dpm_sclk 0: 500Mhz\n| 1: 31Mhz *\n| 2: 2219Mhz");
  assert_amd("frequency-core", 31e6);
  assert_amd("frequency-core_max", 2219e6);
}

TEST(levels_of_0_give_a_clock_and_no_maximum) {
  card_start("file pp_dpm_sclk 0: 0Mhz *\n| 1: 0Mhz *");
  assert_amd("frequency-core", 0);
  assert_no_amd("frequency-core_max");
}

TEST(levels_with_no_star_or_no_lines_give_no_clock) {
  card_start("file pp_dpm_sclk 0: 500Mhz \n| 1: 2100Mhz \n"
             "file pp_dpm_mclk \"\\n\"");
  assert_no_amd("frequency-core");
  assert_no_amd("frequency-memory");
  assert_amd("frequency-core_max", 2100e6);
  assert_int_equal(rig_logged("warning"), 0);
}

TEST(levels_stand_in_for_a_table_that_never_answers) {
  card_start("error gpu_metrics EINVAL\nfile pp_dpm_mclk 0: 1200Mhz *");
  assert_amd("frequency-memory", 1200e6);
}

TEST(starred_link_levels_count_as_far_as_they_agree) {
  card_start("file " HWMON "temp2_input 50000\n"
             "file current_link_speed 16.0 GT/s PCIe\n"
             "file pp_dpm_pcie 0: 2.5GT/s, x8 81Mhz *\n"
             "| 1: 8.0GT/s, x8 619Mhz *");
  assert_amd("count-pcie_lanes", 8);
  assert_no_amd("gauge-pcie_speed");
}

TEST(pcie_bw_is_read_only_if_asked_for) {
  card_start("file pcie_bw 11886 2528 256\nfile xgmi_error 0");
  assert_int_equal(rig_opened("pcie_bw") + rig_opened("xgmi_error"), 0);
  rig_restart();
  rig_option("Collect", "pcie_bw");
  rig_read(10);
  rig_read(10);
  assert_amd("gauge-pcie_rx_bytes_per_second_estimate", 11886 * 256);
  assert_amd("gauge-pcie_tx_bytes_per_second_estimate", 2528 * 256);
}

TEST(errors_are_taken_by_key_from_either_family_of_file) {
  card_start("file ras/aca_umc ue: 0\n| ce: 3\n| de: 1");
  assert_amd("count-ecc_umc_correctable_total", 3);
  assert_amd("count-ecc_umc_uncorrectable_total", 0);
  assert_amd("count-ecc_deferred_total", 1);

  card_start("file ras/umc_err_count ue: 1\n| ce: 3\n"
             "file ras/mca.mp0_err_count ue: 4\n| ce: 20\n"
             "file ras/features feature mask: 0x3fff");
  assert_amd("count-ecc_mca_mp0_correctable_total", 20);
  assert_amd("count-ecc_correctable_total", 23);
  assert_amd("count-ecc_uncorrectable_total", 5);
  assert_int_equal(values_sent("ecc"), 6);
  assert_int_equal(rig_opened("features"), 0);
}

TEST(a_block_that_fails_or_goes_takes_the_totals_with_it) {
  for (const char *const *trouble =
           NAMES("file ras/gfx_err_count Query currently inaccessible",
                 "error ras/gfx_err_count EINVAL", "remove ras/gfx_err_count");
       *trouble; trouble++) {
    card_start("file ras/umc_err_count ue: 0\n| ce: 3\n"
               "file ras/gfx_err_count ue: 0\n| ce: 2");
    for (card_change(*trouble); rig.board->time < 100; rig_read(10)) {
      assert_amd("count-ecc_umc_correctable_total", 3);
      assert_int_equal(values_sent("ecc"), 2);
    }
    card_change("file ras/gfx_err_count ue: 0\n| ce: 4");
    assert_amd("count-ecc_correctable_total", 7);
  }
}

TEST(partitions_are_not_gpus) {
  rig_start("amd-mi300x-8");
  rig_read(10);
  assert_value("host/count-gpus", 8);
  assert_int_equal(values_sent("gauge-up"), 8);
  assert_int_equal(rig_logged("found at"), 8);
  assert_int_equal(rig_logged(""), 8);
}

TEST(the_long_lists_can_be_switched_off) {
  rig_start("amd-mi300x-8");
  rig_option("Skip", "ecc_blocks", "xgmi", "jpeg");
  rig_read(10);
  assert_int_equal(values_sent("xgmi") + values_sent("jpeg"), 0);
  assert_int_equal(values_sent("amd0/count-ecc"), 3);
  assert_amd("percent-engine_vcn0", 11);
}

TEST(a_copy_padded_to_a_page_reads_the_same) {
  char padding[2 * ATTRIBUTE_LIMIT] = "";

  for (size_t i = 0; i < ATTRIBUTE_LIMIT - 2; i++)
    memcpy(padding + 2 * i, "\\0", 2);
  card_start("file gpu_busy_percent 0");
  rig_change("file " CARD "/gpu_busy_percent \"3\\n%s\"", padding);
  rig_read(10);
  assert_amd("percent-busy", 3);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(of_a_sleeping_card_only_the_memory_is_read),
      RIG_TEST(a_card_found_asleep_is_not_woken_to_be_identified),
      RIG_TEST(
          a_steady_interval_reads_each_sensor_once_and_none_that_is_absent),
      RIG_TEST(a_card_with_everything_stays_under_55_series),
      RIG_TEST(a_load_that_is_refused_is_skipped_quietly_and_tried_again),
      RIG_TEST(either_power_file_will_do),
      RIG_TEST(junction_and_memory_need_no_edge_sensor),
      RIG_TEST(a_memory_temperature_of_0_is_no_sensor),
      RIG_TEST(an_apus_voltage_of_0_is_a_stub_and_a_cards_is_a_reading),
      RIG_TEST(a_clock_may_exceed_31_bits),
      RIG_TEST(deep_sleep_is_a_level),
      RIG_TEST(the_present_clock_may_lie_below_the_lowest_level),
      RIG_TEST(levels_of_0_give_a_clock_and_no_maximum),
      RIG_TEST(levels_with_no_star_or_no_lines_give_no_clock),
      RIG_TEST(levels_stand_in_for_a_table_that_never_answers),
      RIG_TEST(starred_link_levels_count_as_far_as_they_agree),
      RIG_TEST(pcie_bw_is_read_only_if_asked_for),
      RIG_TEST(errors_are_taken_by_key_from_either_family_of_file),
      RIG_TEST(a_block_that_fails_or_goes_takes_the_totals_with_it),
      RIG_TEST(partitions_are_not_gpus),
      RIG_TEST(the_long_lists_can_be_switched_off),
      RIG_TEST(a_copy_padded_to_a_page_reads_the_same),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
