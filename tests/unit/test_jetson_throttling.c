/* What slows a Jetson's GPU: over-current alarms and cooling devices. */
#include "tests/unit/rig.h"

#define ORIN_ALARMS "/sys/class/hwmon/hwmon1"
#define XAVIER_ALARMS "/sys/class/hwmon/hwmon1"
#define COOLING "/sys/class/thermal/cooling_device"
#define CAPS "/sys/kernel/debug/tegra_throttle"

static void assert_alarm(double fired, double throttled) {
  rig_read(10);
  assert_value("tegra0/gauge-throttled_overcurrent", fired);
  assert_value("tegra0/percent-throttled", throttled);
}

TEST(an_alarm_counts_only_in_the_interval_in_which_it_fires) {
  rig_start("orin-nx-r36");
  rig_change("file " ORIN_ALARMS "/oc2_event_cnt 70");
  assert_alarm(NAN, NAN);
  assert_alarm(0, 0);
  rig_change("file " ORIN_ALARMS "/oc2_event_cnt 71");
  assert_alarm(1, NAN);
  assert_alarm(0, 0);
}

TEST(an_alarm_that_is_set_not_to_throttle_is_only_counted) {
  rig_start("orin-nx-r36");
  assert_alarm(0, 0);
  rig_change("in " ORIN_ALARMS "\nfile oc1_event_cnt 9\nfile oc1_throt_en 0");
  assert_alarm(0, 0);
  assert_value("tegra0/count-overcurrent_1_total", 9);

  rig_start("xavier-nx-r35");
  rig_read(10);
  rig_change("in " XAVIER_ALARMS
             "\nfile oc6_irq_cnt 1\nfile oc6_gpu_throttle_ctrl 0");
  assert_alarm(0, 0);
  rig_change("file " XAVIER_ALARMS "/oc5_irq_cnt 1");
  assert_alarm(1, NAN);
}

TEST(not_throttled_needs_every_alarm_but_throttled_needs_only_one) {
  rig_start("orin-nx-r36");
  rig_change("error " ORIN_ALARMS "/oc2_event_cnt EINVAL");
  assert_alarm(NAN, NAN);
  rig_change("file " ORIN_ALARMS "/oc1_event_cnt 1");
  assert_alarm(1, NAN);
}

TEST(a_nano_s_alarms_are_seen_in_its_interrupts) {
  static const char table[] =
      "file /proc/interrupts            CPU0       CPU1\n"
      "| 101:        %d          0       LIC  48 Level     700e2000.soctherm\n"
      "| 102:         0         %d       LIC  51 Level     soctherm_edp";

  rig_start("nano-r32");
  rig_change(table, 5, 0);
  assert_alarm(0, 0);
  rig_change(table, 6, 0);
  assert_alarm(0, 0);
  rig_change(table, 6, 3);
  assert_alarm(1, NAN);
}

TEST(every_balanced_device_throttles_and_no_other_does) {
  static const struct {
    const char *type;
    double throttled;
  } cases[] = {{"cpu-balanced", 1},  {"gpu-balanced", 1},
               {"skin-balanced", 1}, {"emergency-balanced", 1},
               {"pwm-fan", 0},       {"GPU-floor", 0}};

  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    rig_start("nano-cpu-balanced");
    rig_change("file " COOLING "1/type %s", cases[i].type);
    rig_read(10);
    assert_value("tegra0/percent-throttled", 100 * cases[i].throttled);
    assert_value("tegra0/gauge-throttled_thermal", cases[i].throttled);
    assert_value("tegra0/frequency-core_limit",
                 cases[i].throttled ? NAN : 921.6e6);
  }
}

TEST(debugfs_tells_the_cap_and_whether_it_holds_the_gpu_back) {
  rig_start("nano-cpu-balanced");
  rig_change("file " CAPS "/cap_gpu 460800000");
  rig_read(10);
  assert_value("tegra0/frequency-core_limit", 460.8e6);
  assert_value("tegra0/percent-busy_at_limit_estimate", 99.9);
  assert_value("tegra0/percent-throttled", 100);

  rig_change("file " CAPS "/cap_gpu 18446744073709551615");
  rig_read(10);
  assert_value("tegra0/frequency-core_limit", 921.6e6);
  assert_value("tegra0/percent-throttled", 0);
}

TEST(the_lowest_cap_of_the_active_devices_is_the_limit) {
  rig_start("nano-cpu-balanced");
  rig_change("file " CAPS "/cpu-balanced/gpu/throt-rate 700000000\n"
             "file " CAPS "/gpu-balanced/gpu/throt-rate 500000000");
  rig_read(10);
  assert_value("tegra0/frequency-core_limit", 700e6);
  rig_change("file " COOLING "0/cur_state 3");
  rig_read(10);
  assert_value("tegra0/frequency-core_limit", 500e6);
}

TEST(balanced_devices_count_beside_devfreq_s_own) {
  rig_start("nano-cpu-balanced");
  rig_change("in " COOLING "2\nfile type devfreq-57000000.gpu\n"
             "ramp stats/time_in_state_ms state0\t{0+1000}");
  for (int states = 0; states < 4; states++) {
    rig_change("file " COOLING "1/cur_state %d\nfile " COOLING "2/cur_state %d",
               states & 1, states & 2);
    rig_read(10);
    assert_value("tegra0/percent-throttled", states ? 100 : 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(an_alarm_counts_only_in_the_interval_in_which_it_fires),
      RIG_TEST(an_alarm_that_is_set_not_to_throttle_is_only_counted),
      RIG_TEST(not_throttled_needs_every_alarm_but_throttled_needs_only_one),
      RIG_TEST(a_nano_s_alarms_are_seen_in_its_interrupts),
      RIG_TEST(every_balanced_device_throttles_and_no_other_does),
      RIG_TEST(debugfs_tells_the_cap_and_whether_it_holds_the_gpu_back),
      RIG_TEST(the_lowest_cap_of_the_active_devices_is_the_limit),
      RIG_TEST(balanced_devices_count_beside_devfreq_s_own),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
