/* What slows a Jetson's GPU: over-current alarms and cooling devices. */
#include "tests/unit/rig.h"

#define ORIN_ALARMS "/sys/class/hwmon/hwmon1"
#define XAVIER_ALARMS "/sys/class/hwmon/hwmon1"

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

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(an_alarm_counts_only_in_the_interval_in_which_it_fires),
      RIG_TEST(an_alarm_that_is_set_not_to_throttle_is_only_counted),
      RIG_TEST(not_throttled_needs_every_alarm_but_throttled_needs_only_one),
      RIG_TEST(a_nano_s_alarms_are_seen_in_its_interrupts),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
