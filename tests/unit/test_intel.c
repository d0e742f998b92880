/* Intel's sensors and throttling, where a board's last frame cannot show it. */
#include "tests/unit/rig.h"

#define CARD "/sys/devices/pci0000:00/0000:03:00.0"
#define A380_HWMON CARD "/hwmon/hwmon1"
#define B580_HWMON CARD "/hwmon/hwmon4"
#define UNCORE "/sys/class/powercap/intel-rapl:0:1"

static void read_energy(const char *hwmon, const char *file, double joules) {
  rig_change("file %s/%s %.0f", hwmon, file, joules * 1e6);
  rig_read(10);
}

TEST(a_reset_of_the_energy_register_is_not_power) {
  rig_start("intel-arc-a380-i915");
  read_energy(A380_HWMON, "energy1_input", 1000);
  read_energy(A380_HWMON, "energy1_input", 1200);
  assert_value("intel0/power-gpu", 20);
  read_energy(A380_HWMON, "energy1_input", 262144);
  assert_absent("intel0/power-gpu");
  assert_value("intel0/energy-gpu_total", 1200);
  read_energy(A380_HWMON, "energy1_input", 262444);
  assert_value("intel0/power-gpu", 30);
  assert_value("intel0/energy-gpu_total", 1500);
}

TEST(energy_and_fan_speed_across_a_sleep_are_left_out) {
  rig_start("intel-arc-a380-i915");
  read_energy(A380_HWMON, "energy1_input", 1000);
  rig_change("file " CARD "/power/runtime_status suspended");
  rig_read(10);
  assert_int_equal(rig_opened("_input"), 0);
  rig_change("file " CARD "/power/runtime_status active");
  read_energy(A380_HWMON, "energy1_input", 4000);
  assert_value("intel0/energy-gpu_total", 1000);
  assert_absent("intel0/fanspeed-fan");
  rig_read(10);
  assert_value("intel0/fanspeed-fan", 1450);
}

TEST(a_failed_read_of_xes_energy_is_not_a_reading) {
  rig_start("intel-arc-b580-xe");
  read_energy(B580_HWMON, "energy1_input", 1000);
  read_energy(B580_HWMON, "energy1_input", 0);
  assert_absent("intel0/energy-gpu_total");
  read_energy(B580_HWMON, "energy1_input", 1400);
  assert_value("intel0/energy-gpu_total", 1400);
  assert_absent("intel0/power-gpu");
}

TEST(the_chips_energy_stands_in_if_the_card_has_no_counter) {
  rig_start("intel-arc-b580-xe");
  read_energy(B580_HWMON, "energy1_input", 0);
  rig_read(10);
  assert_value("intel0/power-gpu", 25);
}

TEST(a_limit_that_is_off_is_not_a_cap_and_xe_is_asked_only_once) {
  rig_start("intel-arc-b580-xe");
  rig_change("file " B580_HWMON "/power1_max 0");
  rig_read(10);
  assert_value("intel0/power-cap", 190);
  rig_read(10);
  assert_int_equal(rig_opened("power1_max"), 0);
}

TEST(the_processors_energy_counter_wraps) {
  rig_start("intel-comet-lake-i915");
  rig_change("file " UNCORE "/energy_uj 262133328850");
  rig_read(10);
  rig_change("file " UNCORE "/energy_uj 20000000");
  rig_read(10);
  assert_value("intel0/power-gpu", 3);
}

TEST(i915s_core_clock_is_not_that_of_its_media_gt) {
  rig_start("intel-n100-i915");
  rig_change(
      "in /sys/devices/pci0000:00/0000:00:02.0/drm/card0/gt\n"
      "file gt0/rps_act_freq_mhz 0\nfile gt1/rps_act_freq_mhz 650\n"
      "file gt1/throttle_reason_status 1\nfile gt1/throttle_reason_pl2 1");
  rig_read(10);
  assert_value("intel0/frequency-core", 0);
  assert_value("intel0/frequency-engine_media", 650e6);
  assert_value("intel0/gauge-throttled_power", 1);
}

/* Returns how many of 30 reports, one each second, had a temperature. */
static int count_temperatures(void) {
  int count = 0;

  rig_change(
      "in " CARD
      "\nfile power/control auto\nfile power/autosuspend_delay_ms 10000");
  rig_option("Skip", "load");
  for (int i = 0; i < 30; i++) {
    rig_read(1);
    count += !isnan(rig_number("intel0/temperature-core"));
  }
  return count;
}

TEST(skipping_the_load_does_not_pause_a_busy_i915) {
  rig_start("intel-arc-a380-i915");
  assert_int_equal(count_temperatures(), 30);
}

TEST(skipping_the_load_does_not_pause_a_busy_xe) {
  rig_start("intel-arc-xe");
  assert_int_equal(count_temperatures(), 30);
}

TEST(an_idle_i915_card_is_left_alone_so_that_it_can_sleep) {
  rig_start("intel-arc-a380-i915");
  rig_change("file " CARD "/drm/card1/gt_act_freq_mhz 0");
  assert_in_range(count_temperatures(), 10, 20);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_reset_of_the_energy_register_is_not_power),
      RIG_TEST(energy_and_fan_speed_across_a_sleep_are_left_out),
      RIG_TEST(a_failed_read_of_xes_energy_is_not_a_reading),
      RIG_TEST(the_chips_energy_stands_in_if_the_card_has_no_counter),
      RIG_TEST(a_limit_that_is_off_is_not_a_cap_and_xe_is_asked_only_once),
      RIG_TEST(the_processors_energy_counter_wraps),
      RIG_TEST(i915s_core_clock_is_not_that_of_its_media_gt),
      RIG_TEST(skipping_the_load_does_not_pause_a_busy_i915),
      RIG_TEST(skipping_the_load_does_not_pause_a_busy_xe),
      RIG_TEST(an_idle_i915_card_is_left_alone_so_that_it_can_sleep),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
