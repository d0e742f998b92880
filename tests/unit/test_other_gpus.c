/* The quirks of Mali's, Adreno's, VideoCore's and Intel's drivers. */
#include "tests/unit/clients.h"

#include <string.h>

#define PANFROST "/sys/devices/platform/ff9a0000.gpu"
#define RK3588 "/sys/devices/platform/fb000000.gpu"
#define LOAD RK3588 "/devfreq/fb000000.gpu/load"
#define UTILIZATION "/sys/kernel/debug/mali0/dvfs_utilization"
#define KGSL "/sys/devices/platform/soc/3d00000.qcom,kgsl-3d0/kgsl/kgsl-3d0"
#define V3D "/sys/devices/platform/axi/1002000000.v3d"
#define I915 "/sys/devices/pci0000:00/0000:00:02.0"
#define PI_ALARM "/sys/class/hwmon/hwmon1/in0_lcrit_alarm"
#define PI_FLAGS "/sys/devices/platform/soc/soc:firmware/get_throttled"
#define XE "/sys/devices/pci0000:00/0000:03:00.0"
#define MALI_BUSY "mali0/percent-busy"

static void read_twice(void) {
  rig_read(10);
  rig_read(10);
}

TEST(without_profiling_busy_is_unknown_even_with_no_client) {
  start_without_clients("rk3399-panfrost");
  rig_change("file " PANFROST "/profiling 0");
  read_twice();
  assert_absent(MALI_BUSY);
  assert_absent("mali0/percent-process_other");
  assert_int_equal(rig_logged("no percent-busy: profiling is off"), 1);
  rig_change("file " PANFROST "/profiling 1");
  read_twice();
  assert_value(MALI_BUSY, 0);
}

TEST(a_client_with_clocks_and_no_times_gives_memory_alone) {
  start_without_clients("rk3399-panfrost");
  rig_change("remove " PANFROST "/profiling\nfile /proc/100/comm weston");
  client_on(100, 3, 7,
            "drm-maxfreq-fragment: 800000000 Hz\\ndrm-total-memory: 4 KiB");
  read_twice();
  assert_absent(MALI_BUSY);
  assert_label_absent("mali0/percent-process_weston");
  assert_value("mali0/memory-process_weston", 4096);
}

TEST(panthor_needs_the_bit_for_time) {
  rig_start("rk3588-panthor");
  rig_change("file " RK3588 "/profiling 1");
  read_twice();
  assert_absent(MALI_BUSY);
  rig_change("file " RK3588 "/profiling 2");
  read_twice();
  assert_value(MALI_BUSY, 55);
}

TEST(time_awake_is_not_load) {
  start_without_clients("rk3588-panthor");
  client(100, 0);
  rig_read(16);
  client(100, 1);
  rig_read(16);
  assert_value("mali0/percent-awake", 100);
  assert_value(MALI_BUSY, 100.0 / 16);
  rig_start("a64-lima");
  read_twice();
  assert_value("mali0/percent-awake", 100);
  assert_absent(MALI_BUSY);
}

/* Its columns touch from 1 GHz, and it fails once it outgrows a page. */
TEST(the_clock_does_not_depend_on_trans_stat) {
  const char *const *statements =
      NAMES("file trans_stat *1000000000:         0         31000000000",
            "error trans_stat EFBIG");

  for (; *statements; statements++) {
    rig_start("rk3588-panthor");
    rig_change("in " RK3588 "/devfreq/fb000000.gpu\n%s", *statements);
    read_twice();
    assert_value("mali0/frequency-core", 1e9);
    assert_int_equal(rig_opened("trans_stat"), 0);
  }
}

TEST(a_zone_that_has_no_reading_is_asked_again) {
  rig_start("rk3588-panthor");
  rig_change("error /sys/class/thermal/thermal_zone0/temp EAGAIN");
  rig_read(10);
  assert_absent("mali0/temperature-core");
  assert_value("mali0/gauge-up", 1);
  rig_change("mend /sys/class/thermal/thermal_zone0/temp");
  rig_read(10);
  assert_value("mali0/temperature-core", 48.076);
}

TEST(rockchips_load_stands_in_for_debugfs_and_may_be_empty) {
  rig_start("rk3588-kbase");
  rig_change("remove /sys/kernel/debug");
  read_twice();
  assert_value(MALI_BUSY, 37);
  assert_value("mali0/frequency-core", 800e6);
  rig_change("file " LOAD " \"\"");
  rig_read(10);
  assert_absent(MALI_BUSY);
  assert_int_equal(rig_logged("warning"), 0);
}

TEST(rockchips_older_kbase_is_named_midgard) {
  rig_start(NULL);
  rig_change("device platform midgard /sys/devices/platform/ff9a0000.gpu\n"
             "file devfreq/ff9a0000.gpu/load 12@400000000Hz");
  rig_read(10);
  assert_value(MALI_BUSY, 12);
}

TEST(the_last_load_of_a_sleeping_mali_is_not_repeated) {
  rig_start("rk3588-kbase");
  rig_change("remove /sys/kernel/debug\n"
             "file " RK3588 "/power/runtime_status suspended");
  read_twice();
  assert_value(MALI_BUSY, 0);
}

TEST(kbases_busy_time_wraps_at_32_bits) {
  rig_start("rk3588-kbase");
  rig_change("file " UTILIZATION " busy_time: 4294967295 idle_time: 5");
  rig_read(1);
  rig_change("file " UTILIZATION " busy_time: 781249 idle_time: 3125005");
  rig_read(1);
  assert_value(MALI_BUSY, 20); /* 781250 x 256 ns */
}

TEST(kbases_totals_that_stand_still_are_not_idleness) {
  rig_start("rk3588-kbase");
  rig_change("file " UTILIZATION " busy_time: 7 idle_time: 5\nremove " LOAD);
  read_twice();
  assert_absent(MALI_BUSY);
}

TEST(kgsls_temperature_may_be_a_sentinel) {
  rig_start("rb5-kgsl");
  rig_change("file " KGSL "/temp -2147483648");
  rig_read(10);
  assert_absent("adreno0/temperature-core");
  rig_change("file " KGSL "/temp 41000");
  rig_read(10);
  assert_value("adreno0/temperature-core", 41);
}

TEST(kgsls_load_does_not_come_from_its_empty_window) {
  rig_start("rb5-kgsl");
  read_twice();
  assert_value("adreno0/percent-busy", 35);
  assert_null(strstr(rig.reads.data, "busy"));
}

TEST(kgsls_lists_are_not_0_when_they_are_blank) {
  rig_start("rb5-kgsl");
  rig_change("in " KGSL "\nfile gpu_clock_stats \"\\n\"\n"
             "file gpu_available_frequencies \"\\n\"");
  read_twice();
  assert_absent("adreno0/percent-busy");
  assert_absent("adreno0/frequency-core_max");
}

TEST(kgsl_is_idle_only_while_it_counts) {
  rig_start("rb5-kgsl");
  rig_change("file " KGSL "/gpu_clock_stats 5 6 7");
  read_twice();
  assert_value("adreno0/percent-busy", 0);
  rig_change("file " KGSL "/pwrscale 0");
  rig_read(10);
  assert_absent("adreno0/percent-busy");
  assert_int_equal(rig_logged("while pwrscale is 0"), 1);
}

TEST(a_gpu_without_runtime_pm_is_read_and_has_no_duty_cycle) {
  rig_start("raspberry-pi-5");
  read_twice();
  assert_value("videocore0/percent-busy", 60);
  assert_absent("videocore0/percent-awake");
  assert_absent("videocore0/gauge-awake");
}

TEST(v3d_without_gpu_stats_is_up_and_has_no_load) {
  rig_start("raspberry-pi-5");
  rig_change("remove " V3D "/gpu_stats");
  read_twice();
  assert_absent("videocore0/percent-busy");
  assert_value("videocore0/gauge-up", 1);
}

TEST(a_throttled_pi_does_not_send_the_clock_that_was_asked_for) {
  rig_start("raspberry-pi-4-undervoltage");
  rig_option("Collect", "pi_firmware");
  rig_change("file /sys/kernel/debug/clk/fw-clk-v3d/clk_rate 500000000");
  rig_read(10);
  assert_absent("videocore0/frequency-core");

  rig_change("file " PI_ALARM " 0\nfile " PI_FLAGS " e000e");
  rig_read(10);
  assert_value("videocore0/gauge-throttled_thermal", 1);
  assert_absent("videocore0/frequency-core");

  rig_change("file " PI_FLAGS " a000a"); /* only the CPU is slowed */
  rig_read(10);
  assert_value("videocore0/percent-throttled", 0);
  assert_value("videocore0/frequency-core", 500e6);
}

TEST(the_pis_deprecated_file_is_not_read_by_default) {
  rig_start("raspberry-pi-4-undervoltage");
  rig_read(10);
  assert_int_equal(rig_opened("get_throttled"), 0);
}

static double busy_of_unused_adreno(const char *model) {
  rig_start("db410c-msm");
  rig_change("file /sys/devices/platform/soc@0/1c00000.gpu/of_node/compatible "
             "\"%s\\0\"",
             model);
  read_twice();
  return rig_number("adreno0/percent-busy");
}

TEST(a_time_of_0_is_believed_only_on_adreno_6xx_and_later) {
  const char *const *model = NAMES("amd,imageon-200.0", "qcom,adreno-540.1",
                                   "qcom,adreno-05000600", "qcom,adreno");

  for (; *model; model++)
    assert_true(isnan(busy_of_unused_adreno(*model)));
  model = NAMES("qcom,adreno-610.0", "qcom,adreno-07000200",
                "qcom,adreno-43050a01");
  for (; *model; model++)
    assert_true(busy_of_unused_adreno(*model) == 0);
}

TEST(an_old_kgsl_takes_its_temperature_from_a_zone) {
  rig_start("rb5-kgsl");
  rig_change(
      "remove "
      "/sys/devices/platform/soc/3d00000.qcom,kgsl-3d0/kgsl/kgsl-3d0/temp\n"
      "in /sys/class/thermal/thermal_zone9\nfile type gpu0-usr\nfile temp "
      "51000");
  rig_read(10);
  assert_value("adreno0/temperature-core", 51);
}

TEST(displays_and_virtual_devices_are_not_gpus) {
  rig_start(NULL);
  for (const char *const *driver =
           NAMES("vgem", "vkms", "exynos-drm", "omapdrm", "vc4-drm", "msm_dpu");
       *driver; driver++)
    rig_change("device platform %s /sys/devices/platform/%s\n"
               "dir drm/renderD128",
               *driver, *driver);
  rig_read(10);
  assert_value("host/count-gpus", 0);
}

TEST(a_sleeping_xe_is_not_woken_by_fdinfo_or_sysfs) {
  rig_start("intel-arc-xe");
  read_twice();
  rig_change("in " XE "/power\nfile runtime_status suspended\n"
             "file runtime_active_time 101000\n"
             "ramp runtime_suspended_time {40000+1000}");
  rig_read(10);
  assert_absent("intel0/percent-busy"); /* it worked before it slept */
  rig_read(10);
  assert_value("intel0/percent-busy", 0);
  assert_value("intel0/gauge-up", 1);
  assert_null(strstr(rig.reads.data, "fdinfo"));
  assert_null(strstr(rig.reads.data, "freq0"));
  assert_int_equal(rig_opened("_input"), 0);
}

TEST(an_idle_xe_is_left_alone_so_that_it_can_sleep) {
  int reads = 0;

  start_without_clients("intel-arc-xe");
  rig_option("Skip", "processes");
  client(100, 5);
  do
    rig_read(1);
  while (++reads < 20 && rig_opened("fdinfo/3"));
  assert_int_equal(reads, 10 + 1);
  assert_absent("intel0/percent-busy");
  assert_int_equal(rig_opened("act_freq"), 0);
}

TEST(an_idle_i915_is_not_asked_why_it_is_slow) {
  rig_start("intel-n100-i915");
  rig_change("file " I915 "/drm/card0/gt_act_freq_mhz 0");
  rig_read(10);
  assert_value("intel0/percent-throttled", 0);
  assert_int_equal(rig_opened("throttle_reason_status"), 0);
}

TEST(kgsl_blames_heat_only_if_its_cooling_device_does) {
  rig_start("rb5-kgsl");
  rig_change("file /sys/class/kgsl/kgsl-3d0/thermal_pwrlevel 3\n"
             "in /sys/class/thermal/cooling_device0\n"
             "file type devfreq-3d00000.qcom,kgsl-3d0\nfile cur_state 0");
  rig_read(1);
  assert_value("adreno0/percent-throttled", 100);
  assert_value("adreno0/gauge-throttled_thermal", 0);
  rig_change("file /sys/class/thermal/cooling_device0/cur_state 3");
  rig_read(1);
  assert_value("adreno0/gauge-throttled_thermal", 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(without_profiling_busy_is_unknown_even_with_no_client),
      RIG_TEST(a_client_with_clocks_and_no_times_gives_memory_alone),
      RIG_TEST(panthor_needs_the_bit_for_time),
      RIG_TEST(time_awake_is_not_load),
      RIG_TEST(the_clock_does_not_depend_on_trans_stat),
      RIG_TEST(a_zone_that_has_no_reading_is_asked_again),
      RIG_TEST(rockchips_load_stands_in_for_debugfs_and_may_be_empty),
      RIG_TEST(rockchips_older_kbase_is_named_midgard),
      RIG_TEST(the_last_load_of_a_sleeping_mali_is_not_repeated),
      RIG_TEST(kbases_busy_time_wraps_at_32_bits),
      RIG_TEST(kbases_totals_that_stand_still_are_not_idleness),
      RIG_TEST(kgsls_temperature_may_be_a_sentinel),
      RIG_TEST(kgsls_load_does_not_come_from_its_empty_window),
      RIG_TEST(kgsls_lists_are_not_0_when_they_are_blank),
      RIG_TEST(kgsl_is_idle_only_while_it_counts),
      RIG_TEST(a_gpu_without_runtime_pm_is_read_and_has_no_duty_cycle),
      RIG_TEST(v3d_without_gpu_stats_is_up_and_has_no_load),
      RIG_TEST(a_throttled_pi_does_not_send_the_clock_that_was_asked_for),
      RIG_TEST(the_pis_deprecated_file_is_not_read_by_default),
      RIG_TEST(a_time_of_0_is_believed_only_on_adreno_6xx_and_later),
      RIG_TEST(an_old_kgsl_takes_its_temperature_from_a_zone),
      RIG_TEST(displays_and_virtual_devices_are_not_gpus),
      RIG_TEST(a_sleeping_xe_is_not_woken_by_fdinfo_or_sysfs),
      RIG_TEST(an_idle_xe_is_left_alone_so_that_it_can_sleep),
      RIG_TEST(an_idle_i915_is_not_asked_why_it_is_slow),
      RIG_TEST(kgsl_blames_heat_only_if_its_cooling_device_does),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
