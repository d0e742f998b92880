/* power-board, and energy that is summed from power. */
#include "plugin/collector/energy.h"
#include "tests/unit/rig.h"

#define INPUT "/sys/devices/i2c/6-0040/iio:device0/in_power0_input"
#define BOARD_ENERGY "tegra0/energy-board_total"
#define CARD "/sys/devices/pci0000:00/0000:03:00.0"

static void start_nano_at_5_watts(void) {
  rig_start("nano-r32");
  rig_change("file " INPUT " 5000");
  rig_read(10);
}

TEST(energy_is_power_times_time_from_the_start) {
  start_nano_at_5_watts();
  assert_value("tegra0/power-board", 5);
  assert_value(BOARD_ENERGY, 0);
  rig_read(10);
  rig_change("file " INPUT " 8000");
  rig_read(30);
  assert_value(BOARD_ENERGY, 5 * 10 + 8 * 30);
  assert_value("tegra0/energy-gpu_total", 0.45 * 40);
  assert_absent("tegra0/energy-shared_total");
}

TEST(time_with_unknown_power_is_not_billed) {
  start_nano_at_5_watts();
  rig_read(10);
  rig_change("error " INPUT " EIO");
  for (int i = 0; i < 5; i++) {
    rig_read(10);
    assert_absent(BOARD_ENERGY);
  }
  rig_change("file " INPUT " 5000");
  rig_read(10);
  assert_value(BOARD_ENERGY, 50);
  rig_read(10);
  assert_value(BOARD_ENERGY, 100);
}

TEST(an_hour_in_which_collectd_was_stopped_is_not_billed) {
  start_nano_at_5_watts();
  board_set_time(rig.board, 3600);
  rig.values = 0;
  collector_read(rig.collector, 10);
  assert_value(BOARD_ENERGY, 50);
}

TEST(the_sum_goes_on_after_the_gpu_was_away) {
  rig_start("amd-polaris");
  rig_read(10);
  rig_read(10);
  rig_change("remove /sys/bus/pci/drivers/amdgpu/0000:03:00.0");
  rig_read(10);
  assert_absent("amd0/energy-gpu_total");
  rig_change("link /sys/bus/pci/drivers/amdgpu/0000:03:00.0 " CARD);
  rig_read(10);
  rig_read(10);
  assert_value("amd0/energy-gpu_total", 24.125 * 20);
}

TEST(a_module_that_does_not_measure_its_input_has_no_board_power) {
  for (const char *const *board = NAMES("agx-orin-r35", "agx-xavier-r32");
       *board; board++) {
    rig_start(*board);
    rig_read(10);
    assert_absent("tegra0/power-board");
    assert_absent(BOARD_ENERGY);
  }
}

static double add(struct energy_meters *meters, double now, double watts,
                  double counter) {
  struct values values = {0};

  values_put(&values, &(struct value){M_POWER_GPU, .number = watts});
  values_put(&values, &(struct value){M_ENERGY_GPU, .number = counter});
  energy_add(meters, &values, now, 10);

  double joules = values_number(&values, M_ENERGY_GPU);

  values_free(&values);
  return joules;
}

TEST(a_counter_and_a_sum_never_share_a_series) {
  struct energy_meters counted = {0};
  struct energy_meters summed = {0};

  assert_true(add(&counted, 0, 20, 1e9) == 1e9);
  assert_true(isnan(add(&counted, 10, 20, NAN)));

  assert_true(add(&summed, 0, 20, NAN) == 0);
  assert_true(add(&summed, 10, 20, 1e9) == 200);
  assert_true(isnan(add(&summed, 20, NAN, 1e9)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(energy_is_power_times_time_from_the_start),
      RIG_TEST(time_with_unknown_power_is_not_billed),
      RIG_TEST(an_hour_in_which_collectd_was_stopped_is_not_billed),
      RIG_TEST(the_sum_goes_on_after_the_gpu_was_away),
      RIG_TEST(a_module_that_does_not_measure_its_input_has_no_board_power),
      RIG_TEST(a_counter_and_a_sum_never_share_a_series),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
