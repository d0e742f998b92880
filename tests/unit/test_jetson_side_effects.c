/* Reads that would log a kernel message or keep a Jetson's engine powered. */
#include "tests/unit/rig.h"

#define PWM "/sys/class/hwmon/hwmon2/pwm1"
#define RPM "/sys/class/hwmon/hwmon3/rpm"
#define DEVICES "/sys/bus/platform/devices"
#define DEBUG "/sys/kernel/debug"

TEST(a_fan_that_is_off_is_not_read) {
  rig_start("orin-nx-r36");
  rig_change("file " PWM " 0\nfile " RPM " 0");
  rig_read(10);
  assert_value("tegra0/percent-fan", 0);
  assert_absent("tegra0/fanspeed-fan");
  assert_int_equal(rig_opened("/rpm"), 0);

  rig_change("file " PWM " 51\nfile " RPM " 900");
  rig_read(10);
  assert_value("tegra0/fanspeed-fan", 900);
}

TEST(a_stuck_fan_is_reported_and_then_read_every_ten_minutes) {
  size_t reads = 0;

  rig_start("orin-nx-r36");
  rig_change("file " RPM " 0");
  for (int i = 0; i < 6; i++) {
    rig_read(10);
    assert_value("tegra0/fanspeed-fan", 0);
  }
  for (int minute = 0; minute < 20; minute++) {
    rig_read(60);
    reads += rig_opened("/rpm");
  }
  assert_int_equal(reads, 2);

  rig_change("file " RPM " 900");
  rig_read(600);
  rig_read(10);
  assert_value("tegra0/fanspeed-fan", 900);
}

TEST(a_tachometer_without_a_fan_sends_no_zero) {
  rig_start("orin-nx-r36");
  rig_change("remove /sys/class/hwmon/hwmon2\nfile " RPM " 0");
  rig_read(10);
  assert_absent("tegra0/fanspeed-fan");
}

TEST(reads_of_a_dla_leave_time_for_its_idle_timer) {
  rig_start("orin-nx-r36");
  rig_change("file " DEVICES "/15880000.nvdla0/power/runtime_status active\n"
             "file " DEBUG "/nvdla0/firmware/utilization_rate 12.5000");
  for (int i = 0; i < 12; i++) {
    rig_read(0.2);
    assert_value("tegra0/percent-engine_nvdla0", 12.5);
    assert_int_equal(rig_opened("utilization_rate"), i % 4 == 0);
  }
}

TEST(an_older_pva_s_figure_covers_the_time_since_the_last_read) {
  rig_start("orin-r35.3-pva");
  rig_read(10);
  assert_absent("tegra0/percent-engine_pva0");

  rig_change("file " DEVICES "/16000000.pva0/power/runtime_status suspended");
  rig_read(10);
  assert_value("tegra0/percent-engine_pva0", 40);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_fan_that_is_off_is_not_read),
      RIG_TEST(a_stuck_fan_is_reported_and_then_read_every_ten_minutes),
      RIG_TEST(a_tachometer_without_a_fan_sends_no_zero),
      RIG_TEST(reads_of_a_dla_leave_time_for_its_idle_timer),
      RIG_TEST(an_older_pva_s_figure_covers_the_time_since_the_last_read),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
