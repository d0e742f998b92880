/* What surrounds a Jetson's GPU: zones, rails, memory, fan and power mode. */
#include "sources/tegra/formats.h"
#include "tests/unit/rig.h"

#define ZONE "/sys/class/thermal/thermal_zone"
#define HWMON "/sys/class/hwmon/hwmon"
#define DEBUG "/sys/kernel/debug"
#define TEXT(literal) ((char[]){literal})

static size_t sent(const char *prefix) {
  size_t count = 0;

  for (size_t i = 0; i < rig.values; i++)
    if (starts_with(rig.value[i].identifier, prefix) &&
        !isnan(rig.value[i].number))
      count++;
  return count;
}

TEST(a_gated_sensor_is_absent_but_frost_is_real) {
  rig_start("agx-orin-r35");
  rig_read(10);
  assert_absent("tegra0/temperature-core");
  assert_absent("tegra0/temperature-zone_cv1_therm");

  rig_change("file " ZONE "1/temp -20000\nfile " ZONE "3/temp 0");
  rig_read(10);
  assert_value("tegra0/temperature-core", -20);
  assert_value("tegra0/temperature-zone_cv1_therm", 0);
  assert_int_equal(rig_logged("warning"), 0);
}

TEST(a_zone_that_fails_is_tried_once_an_interval_and_comes_back) {
  static const char *const errors[] = {"EAGAIN", "ENODATA", "EINVAL", "EIO"};

  for (size_t i = 0; i < COUNT_OF(errors); i++) {
    rig_start("orin-nx-r36");
    rig_change("error " ZONE "1/temp %s\nerror " ZONE "2/temp %s", errors[i],
               errors[i]);
    for (int interval = 0; interval < 3; interval++) {
      rig_read(10);
      assert_int_equal(rig_opened("thermal_zone2/temp"), 1);
      assert_int_equal(sent("tegra0/temperature-"), 7);
    }
    rig_change("file " ZONE "1/temp 43000");
    rig_read(1);
    assert_value("tegra0/temperature-core", 43);
    assert_value("tegra0/temperature-zone_gpu_thermal", 43);
  }
}

TEST(the_gpu_s_zone_is_known_by_any_name_at_any_number) {
  static const char *const types[] = {"GPU-therm", "gpu-thermal", "GPU-Thermal",
                                      "gpu"};

  for (size_t i = 0; i < COUNT_OF(types); i++) {
    rig_start("orin-nx-r36");
    rig_change("file " ZONE "1/type wifi\nfile " ZONE "12/type %s\n"
               "file " ZONE "12/temp 71500",
               types[i]);
    rig_read(10);
    assert_value("tegra0/temperature-core", 71.5);
  }
}

TEST(the_pmic_s_constant_is_withheld_and_its_alarm_is_not) {
  rig_start("nano-r32");
  rig_read(10);
  assert_int_equal(rig_fault("tegra0/temperature-zone_pmic_die"),
                   FAULT_WITHHELD);
  rig_change("file " ZONE "4/temp 120000\nfile " ZONE "1/temp 100000");
  rig_read(10);
  assert_value("tegra0/temperature-zone_pmic_die", 120);
  assert_value("tegra0/temperature-zone_cpu_therm", 100);
  assert_int_equal(rig_logged("no thermometer"), 1);
}

TEST(no_spelling_lets_a_false_sensor_through) {
  rig_start("xavier-nx-r35");
  rig_change("file " ZONE "4/type pmic\nfile " HWMON "0/in3_label nc");
  rig_read(10);
  assert_int_equal(sent("tegra0/temperature-zone_"), 4);
  assert_int_equal(sent("tegra0/power-rail_"), 2);
}

TEST(a_damaged_name_lets_no_false_sensor_through) {
  rig_start("nano-r32");
  rig_change("file " ZONE "4/type \"PMIC\\x01Die\\n\"\n"
             "file " ZONE "5/type L\xc3\xbc"
             "fter\n"
             "in " HWMON "0\nfile name ina3221\nfile in1_label \"N\\x1bC\\n\"\n"
             "file in1_input 5000\nfile curr1_input 8");
  rig_read(10);
  assert_int_equal(sent("tegra0/temperature-zone_"), 5);
  assert_value("tegra0/temperature-zone_l__fter", 22.75);
  assert_int_equal(sent("tegra0/power-rail_"), 3);
  assert_int_equal(rig_logged("a control character"), 2);
}

TEST(zones_past_the_limit_cost_one_log_line) {
  rig_start("orin-nano-r36");
  for (int i = 2; i < 70; i++)
    rig_change("file " ZONE "%d/type z\nfile " ZONE "%d/temp 1000", i, i);
  rig_read(10);
  rig_read(60);
  assert_int_equal(sent("tegra0/temperature-zone_"), 64);
  assert_int_equal(rig_logged("more than 64"), 1);
}

TEST(memory_load_is_activity_over_the_clock) {
  static const struct {
    long long khz, hz;
    double percent;
  } cases[] = {{917190, 2133000000, 43},
               {1020, 204000000, 0.5},
               {205000, 204000000, 100},
               {917190, 204000000, NAN}, /* the clock has just come down */
               {0, 0, NAN}};

  rig_start("orin-nx-r36");
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    rig_change("file " DEBUG "/cactmon/mc_all %lld\n"
               "file " DEBUG "/bpmp/debug/clk/emc/rate %lld",
               cases[i].khz, cases[i].hz);
    rig_read(10);
    assert_value("tegra0/percent-memory_busy", cases[i].percent);
  }
}

TEST(the_firmware_s_monitor_gives_no_percentage_even_a_plausible_one) {
  rig_start("orin-nx-r39");
  rig_change("file " DEBUG "/bpmp/debug/actmon/mc_all_avg_activity 120412");
  rig_read(10);
  assert_value("tegra0/frequency-memory", 3199e6);
  assert_int_equal(rig_fault("tegra0/percent-memory_busy"), FAULT_WITHHELD);
  assert_int_equal(rig_logged("unknown unit"), 1);

  rig_change("file " DEBUG "/cactmon/mc_all 319900");
  rig_read(60);
  assert_value("tegra0/percent-memory_busy", 10);
}

TEST(an_unreadable_activity_monitor_costs_one_value) {
  rig_start("orin-nx-r36");
  rig_read(10);

  size_t all = sent("tegra0/");

  rig_change("error " DEBUG "/cactmon/mc_all EACCES");
  rig_read(10);
  assert_absent("tegra0/percent-memory_busy");
  assert_int_equal(sent("tegra0/"), all - 1);
}

TEST(shunts_sums_and_unconnected_channels_are_no_rails) {
  rig_start("agx-orin-r35");
  rig_change("in " HWMON "0\nfile in4_label shunt\nfile curr7_input 8");
  rig_read(10);
  assert_int_equal(sent("tegra0/power-rail_"), 4);
  assert_int_equal(rig_opened("hwmon1/in1_input"), 0);
}

TEST(each_monitor_s_units_come_out_alike) {
  rig_start("nano-r32");
  rig_option("Collect", "rail_supply");
  rig_change("in /sys/bus/i2c/devices/6-0040/iio:device0\n"
             "file in_power0_input 7500\nfile in_voltage0_input 5000\n"
             "file in_current0_input 1500\n"
             "in " HWMON "0\nfile name ina3221\nfile in2_label A\n"
             "file in2_input 5000\nfile curr2_input 1500\n"
             "in " HWMON "1\nfile name ina238\nfile power1_input 7500000\n"
             "file in1_input 5000\nfile curr1_input 1500");
  rig_read(10);
  assert_value("tegra0/power-rail_pom_5v_in", 7.5);
  assert_value("tegra0/power-rail_a", 7.5);
  assert_value("tegra0/power-rail_ina238", 7.5);
  assert_value("tegra0/voltage-rail_pom_5v_in", 5);
  assert_value("tegra0/voltage-rail_a", 5);
  assert_value("tegra0/current-rail_pom_5v_in", 1.5);
  assert_value("tegra0/current-rail_ina238", 1.5);
}

TEST(a_disabled_channel_costs_only_itself) {
  for (int channel = 1; channel <= 3; channel++) {
    rig_start("xavier-nx-r35");
    rig_change("error " HWMON "0/in%d_input ENODATA", channel);
    rig_read(10);
    assert_int_equal(sent("tegra0/power-rail_"), 2);
    assert_value("tegra0/power-shared", channel == 2 ? NAN : 2.4);
    assert_int_equal(rig_logged("warning"), 0);
  }
}

TEST(only_a_rail_that_feeds_the_gpu_alone_is_the_gpu_s_power) {
  static const struct {
    const char *label;
    double alone, shared;
  } cases[] = {{"VDD_CPU_GPU_CV", NAN, 2.4},
               {"VDD_CPU_GPU", NAN, 2.4},
               {"VDD_GPU_SOC", NAN, 2.4},
               {"VDD_GPU", 2.4, NAN},
               {"GPU", 2.4, NAN},
               {"GPU_FAN", NAN, NAN}};

  rig_start("xavier-nx-r35");
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    rig_change("file " HWMON "0/in2_label %s", cases[i].label);
    rig_read(60);
    assert_value("tegra0/power-gpu", cases[i].alone);
    assert_value("tegra0/power-shared", cases[i].shared);
  }
}

TEST(rails_that_fold_alike_stay_apart_while_one_is_unreadable) {
  rig_start("xavier-nx-r35");
  rig_change("file " HWMON "0/in3_label vdd-in");
  rig_read(10);
  assert_value("tegra0/power-rail_vdd_in", 7.5);
  assert_value("tegra0/power-rail_vdd_in_2", 1.6);

  rig_change("error " HWMON "0/in1_label EIO");
  rig_read(60);
  assert_absent("tegra0/power-rail_vdd_in");
  assert_value("tegra0/power-rail_vdd_in_2", 1.6);
}

TEST(a_monitor_that_is_bound_anew_keeps_its_names) {
  rig_start("xavier-nx-r35");
  rig_read(10);
  rig_change(
      "remove " HWMON "0\nin " HWMON "9\nfile name ina3221\n"
      "file in1_label VDD_IN\nfile in1_input 5000\nfile curr1_input 800");
  rig_read(60);
  assert_value("tegra0/power-rail_vdd_in", 4);
  assert_int_equal(sent("tegra0/power-rail_"), 1);
}

TEST(rails_that_only_root_may_name_are_told_of) {
  rig_start("nano-r32");
  for (int channel = 0; channel < 3; channel++)
    rig_change(
        "error /sys/bus/i2c/devices/6-0040/iio:device0/rail_name_%d EACCES",
        channel);
  rig_read(10);
  rig_read(60);
  assert_int_equal(rig_logged("running as root would give power-rail_*"), 1);
}

TEST(groups_that_are_skipped_are_not_read) {
  rig_start("orin-nx-r36");
  rig_option("Skip", "power", "memory", "fan", "engines", "temperature");
  rig_read(10);
  assert_value("tegra0/percent-memory_busy", 0.3);
  assert_int_equal(rig_opened("_input") + rig_opened("info") +
                       rig_opened("/rpm") + rig_opened("/temp") +
                       rig_opened("vic/power/runtime_status"),
                   0);
}

TEST(a_new_power_mode_brings_its_name) {
  rig_start("orin-nx-r36");
  rig_read(10);
  rig_change("file /var/lib/nvpmodel/status pmode:0003 fmode:cool");
  rig_read(0.5);
  assert_value("tegra0/gauge-power_mode", 3);
  assert_value("tegra0/gauge-power_mode_25w", 1);
  assert_value("tegra0/gauge-power_mode_maxn_super", 0);

  rig_change("file /var/lib/nvpmodel/status pmode:0010");
  rig_read(10);
  assert_value("tegra0/gauge-power_mode_25w", 0);
  rig_read(10);
  assert_value("tegra0/gauge-power_mode", 10);
  assert_int_equal(sent("tegra0/gauge-power_mode_"), 0);
}

TEST(a_mode_is_taken_only_whole_and_a_name_not_from_a_comment) {
  char name[NAME_SIZE];

  assert_int_equal(parse_nvpmodel_status("pmode:0012"), 12);
  assert_int_equal(parse_nvpmodel_status("pmode:001"), -1);
  assert_int_equal(parse_nvpmodel_status("pmode:0001x"), -1);
  assert_true(parse_nvpmodel_name(TEXT("# < POWER_MODEL ID=1 NAME=OLD >\n"
                                       "< POWER_MODEL ID=10 NAME=TEN >\n"
                                       "<POWER_MODEL ID=1 NAME=15W>\n"),
                                  1, name));
  assert_string_equal(name, "15W");
}

TEST(nvmap_s_total_is_taken_whatever_its_clients_are_called) {
  assert_true(parse_nvmap_total(TEXT("CLIENT PROCESS PID SIZE\n"
                                     "user  Web Content  4242  5800K\n"
                                     "user  total 1K       77  5800K\n"
                                     "total                    5800K\n")) ==
              5939200);
  assert_true(isnan(parse_nvmap_total(TEXT("user Web Content 4242 5800K\n"))));
  assert_true(isnan(parse_nvmap_total(TEXT("user a\ntotal 1K 7 58K\n"))));
  assert_true(isnan(parse_nvmap_total(TEXT("total 58\n"))));
}

TEST(ram_in_use_needs_each_of_its_lines) {
  rig_start("orin-nx-r36");
  rig_change("file /proc/meminfo MemTotal: 4096 kB\n| MemFree: 1024 kB\n"
             "| Buffers: 8 kB\n| SwapCached: 16 kB");
  rig_read(10);
  assert_value("tegra0/memory-system_total", 4 << 20);
  assert_absent("tegra0/memory-system_used");
}

TEST(free_blocks_are_summed_over_zones_and_stop_at_four_mebibytes) {
  struct free_blocks largest;

  assert_true(parse_buddyinfo(TEXT("Node 0, zone DMA 9 2 0\n"
                                   "Node 0, zone Normal 9 3 0\n"),
                              4096, &largest));
  assert_true(largest.size == 8192 && largest.count == 5);
  assert_true(parse_buddyinfo(TEXT("Node 0, zone DMA 9 9 9 9 9 9 1 0 3\n"),
                              65536, &largest));
  assert_true(largest.size == 4 << 20 && largest.count == 1 + 3 * 4);
  assert_false(parse_buddyinfo(TEXT("Node 0, zone DMA 9 2 0\n"
                                    "Node 0, zone Normal 9\n"),
                               4096, &largest));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_gated_sensor_is_absent_but_frost_is_real),
      RIG_TEST(a_zone_that_fails_is_tried_once_an_interval_and_comes_back),
      RIG_TEST(the_gpu_s_zone_is_known_by_any_name_at_any_number),
      RIG_TEST(the_pmic_s_constant_is_withheld_and_its_alarm_is_not),
      RIG_TEST(no_spelling_lets_a_false_sensor_through),
      RIG_TEST(a_damaged_name_lets_no_false_sensor_through),
      RIG_TEST(zones_past_the_limit_cost_one_log_line),
      RIG_TEST(memory_load_is_activity_over_the_clock),
      RIG_TEST(the_firmware_s_monitor_gives_no_percentage_even_a_plausible_one),
      RIG_TEST(an_unreadable_activity_monitor_costs_one_value),
      RIG_TEST(shunts_sums_and_unconnected_channels_are_no_rails),
      RIG_TEST(each_monitor_s_units_come_out_alike),
      RIG_TEST(a_disabled_channel_costs_only_itself),
      RIG_TEST(only_a_rail_that_feeds_the_gpu_alone_is_the_gpu_s_power),
      RIG_TEST(rails_that_fold_alike_stay_apart_while_one_is_unreadable),
      RIG_TEST(a_monitor_that_is_bound_anew_keeps_its_names),
      RIG_TEST(rails_that_only_root_may_name_are_told_of),
      RIG_TEST(groups_that_are_skipped_are_not_read),
      RIG_TEST(a_new_power_mode_brings_its_name),
      RIG_TEST(a_mode_is_taken_only_whole_and_a_name_not_from_a_comment),
      RIG_TEST(nvmap_s_total_is_taken_whatever_its_clients_are_called),
      RIG_TEST(ram_in_use_needs_each_of_its_lines),
      RIG_TEST(free_blocks_are_summed_over_zones_and_stop_at_four_mebibytes),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
