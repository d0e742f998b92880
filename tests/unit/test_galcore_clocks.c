/* Vivante under galcore: clocks, sleep and throttling. */
#include "tests/unit/rig.h"

#define GC "/sys/kernel/debug/gc"
#define CLK "/sys/kernel/debug/clk"
#define COOLING "/sys/class/thermal/cooling_device"
#define DRIVER_DIR "/sys/bus/platform/drivers/galcore"
#define BUSY "vivante0/percent-busy"
#define CLOCK "vivante0/frequency-core"
#define LIMIT "vivante0/frequency-core_limit"
#define SHADER "vivante0/frequency-engine_shader"
#define THROTTLED "vivante0/percent-throttled"
#define THERMAL "vivante0/gauge-throttled_thermal"
#define RESETTING "imx6q-galcore5.0"
#define CUMULATIVE "imx8mp-galcore6.4"
#define HOT "imx6q-galcore-hot"
#define SLOW_CORE "imx8mn-galcore6.4"

TEST(the_cores_say_whether_the_gpu_sleeps_and_their_parent_does_not) {
  rig_start(SLOW_CORE);
  rig_read(10);
  assert_value("vivante0/gauge-awake", 1);
  assert_value(CLOCK, 400e6);
  rig_change("file /sys/devices/platform/38000000.gpu/power/runtime_status "
             "suspended");
  rig_read(10);
  assert_value("vivante0/gauge-awake", 0);
  assert_value(CLOCK, 0);
  assert_value(SHADER, 0);
  assert_value(BUSY, 80);
}

static void assert_speed(double clock, double hot) {
  rig_read(10);
  assert_value(CLOCK, clock);
  assert_value(LIMIT, clock);
  assert_value(THROTTLED, 100 * hot);
  assert_value(THERMAL, hot);
}

TEST(an_old_driver_runs_at_its_minimum_while_any_zone_is_hot) {
  rig_start(HOT);
  rig_change("file " COOLING "2/type thermal-devfreq-1\n"
             "file " COOLING "2/cur_state 0");
  assert_speed(528e6 / 64, 1);
  rig_change("file " COOLING "1/cur_state 0");
  assert_speed(528e6, 0);
  rig_change("file " COOLING "2/cur_state 1\n"
             "file " DRIVER_DIR "/gpu3DMinClock 16");
  assert_speed(528e6 / 4, 1);
  rig_change("file " DRIVER_DIR "/gpu3DMinClock 64");
  assert_speed(528e6, 0);
  rig_change("error " COOLING "2/cur_state EIO");
  assert_speed(NAN, NAN);
}

TEST(a_divider_that_a_user_has_set_is_a_limit_and_not_throttling) {
  rig_start(CUMULATIVE);
  assert_speed(500e6, 1);
  rig_change("file " DRIVER_DIR "/gpu3DMinClock 1");
  assert_speed(500e6, 0);
  rig_change("file " DRIVER_DIR "/gpu3DClockScale 1");
  assert_speed(1e9 / 64, 1);
}

TEST(another_vendors_thermal_devfreq_is_not_the_gpus) {
  rig_start("stm32mp157-galcore6.4");
  rig_change("file " COOLING "0/type thermal-devfreq-0\n"
             "file " COOLING "0/cur_state 1");
  rig_read(10);
  assert_absent(THROTTLED);
  assert_true(rig_number(CLOCK) > 0);
}

TEST(the_shader_clock_is_divided_from_6_4_11_p2_4) {
  rig_start(CUMULATIVE);
  rig_change("file " GC "/version 6.4.11.p2.711242 built at builder");
  rig_read(10);
  assert_value(SHADER, 1e9);
  rig_change("file " GC "/version 6.4.11.p2.745085 built at builder");
  rig_read(10);
  assert_value(SHADER, 500e6);
}

static unsigned divider_reads;

static int count_divider_reads(const char *path) {
  divider_reads += starts_with(path, DRIVER_DIR "/gpu3D");
  return 0;
}

TEST(the_divider_is_not_read_while_the_module_loads_or_unloads) {
  const char *const *states = NAMES("coming", "live", "going");

  rig_start(CUMULATIVE);
  rig.on_read = count_divider_reads;
  for (int i = 0; states[i]; i++) {
    divider_reads = 0;
    rig_change("file /sys/module/galcore/initstate %s", states[i]);
    assert_speed(i == 1 ? 500e6 : NAN, i == 1 ? 1 : NAN);
    assert_int_equal(divider_reads > 0, i == 1);
    assert_value("vivante0/gauge-up", 1);
  }
}

TEST(a_sleeping_gpu_has_a_clock_of_0_only_if_some_file_gives_the_clock) {
  static const struct {
    const char *change;
    double clock;
  } cases[] = {
      {"error /sys/kernel/debug EACCES", 0},
      {"remove " DRIVER_DIR "/gpu_govern", NAN},
      {"file " DRIVER_DIR "/gpu_govern GPU support 1 modes\n"
       "| Currently GPU runs on mode underdrive",
       NAN},
  };

  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    rig_start("imx8qm-galcore6.2");
    rig_change("%s\nfile /sys/devices/platform/54100000.gpu/power/"
               "runtime_status suspended",
               cases[i].change);
    rig_read(10);
    assert_value("vivante0/gauge-awake", 0);
    assert_value(CLOCK, cases[i].clock);
    assert_int_equal(rig_logged("malformed"), 0);
  }
}

TEST(gpu_root_clk_is_the_core_clock_of_one_chip_only) {
  rig_start(SLOW_CORE);
  rig_change("file /sys/firmware/devicetree/base/compatible \"fsl,imx8mq\\0\"");
  rig_read(10);
  assert_value(CLOCK, 800e6);

  rig_start(CUMULATIVE);
  rig_change("remove " CLK "/gpu3d_root_clk");
  rig_read(10);
  assert_absent(CLOCK);
}

TEST(without_a_device_tree_the_clocks_tell_the_chip) {
  static const struct {
    const char *board, *tree, *gone;
    double core, shader;
  } cases[] = {
      {RESETTING, "/proc", "gpu2d_core", 528e6, 594e6},
      {CUMULATIVE, "/sys/firmware", "npu_root_clk", 1e9 * 32 / 64, 1e9},
      {CUMULATIVE, "/sys/firmware", "gpu3d_root_clk", NAN, NAN},
      {"imx8mm-etnaviv", "/sys/firmware", "gpu3d_root_clk", NAN, NAN},
  };

  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    rig_start(cases[i].board);
    rig_change("remove %s\nremove " CLK "/%s", cases[i].tree, cases[i].gone);
    rig_read(10);
    assert_value(CLOCK, cases[i].core);
    assert_value(SHADER, cases[i].shader);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(the_cores_say_whether_the_gpu_sleeps_and_their_parent_does_not),
      RIG_TEST(an_old_driver_runs_at_its_minimum_while_any_zone_is_hot),
      RIG_TEST(a_divider_that_a_user_has_set_is_a_limit_and_not_throttling),
      RIG_TEST(another_vendors_thermal_devfreq_is_not_the_gpus),
      RIG_TEST(the_shader_clock_is_divided_from_6_4_11_p2_4),
      RIG_TEST(the_divider_is_not_read_while_the_module_loads_or_unloads),
      RIG_TEST(
          a_sleeping_gpu_has_a_clock_of_0_only_if_some_file_gives_the_clock),
      RIG_TEST(gpu_root_clk_is_the_core_clock_of_one_chip_only),
      RIG_TEST(without_a_device_tree_the_clocks_tell_the_chip),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
