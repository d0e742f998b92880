/* NPUs: rknpu, ivpu and AMD's XDNA, and the options that name a sensor for one
 * device. The boards' own values are in tests/boards/. */
#include "tests/unit/rig.h"

#define RKNPU "/sys/devices/platform/fdab0000.npu"
#define RKNPU_LOAD "/sys/kernel/debug/rknpu/load"
#define THERMAL "/sys/class/thermal"
#define IVPU "/sys/devices/pci0000:00/0000:00:0b.0"
#define IVPU_CLOCK "npu_current_frequency_mhz"
#define APU "/sys/devices/pci0000:00/0000:c4:00.0"
#define XDNA_BINDING "/sys/bus/pci/drivers/amdxdna/0000:c5:00.1"

TEST(no_npus_is_a_value_and_count_gpus_ends_the_report) {
  rig_start("rk3588-kbase");
  rig_read(1);
  assert_value("host/count-npus", 0);
  assert_string_equal(rig.value[rig.values - 1].identifier, "host/count-gpus");
}

TEST(an_npu_that_loses_its_driver_is_down_and_not_counted) {
  rig_start("rk3588-rknpu");
  rig_read(1);
  rig_change("remove /sys/bus/platform/drivers/RKNPU/fdab0000.npu");
  rig_read(60);
  assert_value("rknpu0/gauge-up", 0);
  assert_value("host/count-npus", 0);
  assert_value("host/count-gpus", 1);
}

TEST(an_npu_is_the_main_device_only_where_there_is_no_gpu) {
  rig_start("rv1106-rknpu");
  rig_read(1);
  assert_value("host/count-main_devices", 1);
  rig_change("remove /sys/bus/platform/drivers/RKNPU/ff660000.npu");
  rig_read(60);
  assert_value("host/count-main_devices", 0);
}

TEST(an_npu_does_not_hide_that_the_gpus_driver_never_loaded) {
  rig_start("rk3588-rknpu");
  rig_change("file /sys/devices/platform/fb000000.gpu/of_node/compatible "
             "\"arm,mali-bifrost\\0\"\n"
             "remove /sys/bus/platform/drivers/mali/fb000000.gpu");
  rig_read(1);
  assert_value("host/count-npus", 1);
  assert_value("host/count-main_devices", 0);
}

TEST(rknpu_reads_no_file_that_wakes_it_or_lies) {
  rig_start("rk3588-rknpu");
  rig_read(1);
  assert_int_equal(rig_opened("/rknpu/load"), 2); /* /proc's is absent */
  assert_int_equal(rig_opened("/freq") + rig_opened("/volt") +
                       rig_opened("fdab0000.npu/load"),
                   0);
}

TEST(rknpu_sends_only_the_cores_that_the_chip_has) {
  rig_start("rk3588-rknpu");
  rig_change("file " RKNPU_LOAD " NPU load:  Core0:  0%%, Core1: 100%%,");
  rig_read(1);
  assert_value("rknpu0/percent-engine_core0", 0);
  assert_value("rknpu0/percent-engine_core1", 100);
  assert_absent("rknpu0/percent-engine_core2");
  assert_value("rknpu0/percent-busy", 100);
}

TEST(rknpu_refuses_a_load_of_another_form) {
  rig_start("rk3588-rknpu");
  for (const char *const *line = NAMES(
           "NPU load:", "NPU load: 37", "NPU load: -1%", "NPU load: 37% 4%",
           "NPU load:  Core0: 61%, Core1: 86%", "NPU load:  Core1: 61%,",
           "NPU load:  Core0: 61%, Core0: 86%,",
           "NPU load:  Core0: 61%, and more", "GPU load: 37%",
           ("NPU load: Core0: 1%, Core1: 1%, Core2: 1%, Core3: 1%, Core4: 1%, "
            "Core5: 1%, Core6: 1%, Core7: 1%, Core8: 1%,"));
       *line; line++) {
    rig_change("file " RKNPU_LOAD " %s", *line);
    rig_read(1);
    assert_int_equal(rig_fault("rknpu0/percent-busy"), FAULT_MALFORMED);
    assert_absent("rknpu0/percent-busy");
    assert_absent("rknpu0/percent-engine_core0");
    assert_value("rknpu0/temperature-core", 61);
  }
  rig_change("file " RKNPU_LOAD
             " NPU load: Core0: 1%%, Core1: 2%%, Core2: 3%%,");
  rig_read(1);
  assert_value("rknpu0/percent-engine_core2", 3);
}

/* The line of rockchip-linux/rknpu2#102. */
TEST(an_absurd_load_costs_only_its_own_core_and_busy) {
  rig_start("rk3588-rknpu");
  rig_change("file " RKNPU_LOAD
             " NPU load:  Core0: 99%%, Core1: 99%%, Core2: 429496%%,");
  rig_read(1);
  assert_value("rknpu0/percent-engine_core1", 99);
  assert_absent("rknpu0/percent-engine_core2");
  assert_absent("rknpu0/percent-busy");
}

static void set_rknpu(const char *status, int core0, int core1) {
  rig_change("file " RKNPU "/power/runtime_status %s\n"
             "file " RKNPU_LOAD " NPU load:  Core0: %2d%%, Core1: %2d%%,",
             status, core0, core1);
}

TEST(a_core_that_stays_full_while_off_is_withheld_until_its_load_falls) {
  rig_start("rk3588-rknpu");
  set_rknpu("suspended", 99, 0);
  rig_read(1);
  assert_absent("rknpu0/percent-busy");
  rig_read(3);
  set_rknpu("active", 100, 40);
  rig_read(1);
  assert_int_equal(rig_fault("rknpu0/percent-busy"), FAULT_WITHHELD);
  assert_absent("rknpu0/percent-busy_at_limit_estimate");
  assert_absent("rknpu0/percent-engine_core0");
  assert_value("rknpu0/percent-engine_core1", 40);
  assert_value("rknpu0/gauge-busy_suspect", 1);

  set_rknpu("active", 20, 40);
  rig_read(1);
  set_rknpu("active", 100, 40);
  rig_read(1);
  assert_value("rknpu0/percent-busy", 100);
  assert_value("rknpu0/gauge-busy_suspect", 0);
}

/* With delayms at 0, the NPU is off as soon as a job ends. */
TEST(a_full_second_that_has_just_ended_is_no_stuck_job) {
  rig_start("rk3588-rknpu");
  set_rknpu("suspended", 0, 0);
  rig_read(1);
  set_rknpu("suspended", 100, 0);
  rig_read(10);
  set_rknpu("active", 100, 0);
  rig_read(10);
  assert_value("rknpu0/percent-busy", 100);
}

TEST(a_sleeping_rknpu_has_a_load_of_0_only_if_the_file_can_be_read) {
  rig_start("rk3588-rknpu");
  rig_change("file " RKNPU "/power/runtime_status suspended\n"
             "file " RKNPU_LOAD " NPU load:  Core0:  0%%, Core1:  0%%,");
  rig_read(1);
  assert_value("rknpu0/percent-busy", 0);
  assert_value("rknpu0/frequency-core", 0);

  rig_change("error /sys/kernel/debug EACCES");
  rig_restart();
  rig_read(1);
  assert_int_equal(rig_fault("rknpu0/percent-busy"), FAULT_DENIED);
  assert_absent("rknpu0/percent-busy");
  assert_absent("rknpu0/percent-engine_core0");
  assert_absent("rknpu0/percent-busy_at_limit_estimate");
  assert_value("rknpu0/gauge-up", 1);
}

TEST(rknpu_needs_no_root_where_proc_has_the_load) {
  rig_start("rv1106-rknpu");
  rig_change("error /sys/kernel/debug EACCES");
  rig_read(1);
  assert_value("rknpu0/percent-busy", 37);
  assert_int_equal(rig_logged("root"), 0);
}

TEST(an_npu_does_not_take_the_gpus_zone_or_clock) {
  rig_start("rk3588-rknpu");
  rig_change("remove " THERMAL "/thermal_zone6\nremove " RKNPU "/devfreq\n"
             "file /sys/kernel/debug/clk/clk_gpu/clk_rate 200000000");
  rig_read(1);
  assert_absent("rknpu0/temperature-core");
  assert_label_absent("rknpu0/temperature-zone_gpu_thermal");
  assert_value("rknpu0/temperature-zone_soc_thermal", 54.538);
  assert_absent("rknpu0/frequency-core");
}

TEST(a_gpu_does_not_take_the_npus_zone_or_cooling_device) {
  rig_start("rk3588-rknpu");
  rig_change("remove " THERMAL "/thermal_zone0\n"
             "remove " THERMAL "/thermal_zone5");
  rig_read(1);
  assert_absent("mali0/temperature-core");
  assert_label_absent("mali0/temperature-zone_npu_thermal");
  assert_absent("mali0/percent-throttled");
  assert_value("rknpu0/temperature-core", 61);
}

TEST(a_line_for_one_device_wins_over_a_later_line_for_all_gpus) {
  rig_start("rk3588-rknpu");
  rig_option("Alias", "mali0", "display");
  rig_option("ThermalZone", "display", "gpu-thermal");
  rig_option("ThermalZone", "DISPLAY", "npu-thermal");
  rig_option("ThermalZone", "soc-thermal");
  rig_option("ThermalZone", "rknpu1", "soc-thermal");
  rig_read(1);
  assert_value("display/temperature-core", 61);
  assert_value("rknpu0/temperature-core", 61);
  assert_int_equal(rig_logged("ThermalZone \"rknpu1\" matches no device"), 1);
  assert_int_equal(rig_logged("matches no"), 1);
}

static bool clock_is_accepted(const char *const *values, size_t count) {
  char error[MESSAGE_SIZE];

  return options_set(&rig.options, "Clock", values, count, error);
}

TEST(a_sensor_option_takes_one_or_two_names_for_up_to_16_devices) {
  rig_start(NULL);
  assert_false(clock_is_accepted(NULL, 0));
  assert_false(clock_is_accepted(NAMES("a", "b", "c"), 3));
  assert_false(clock_is_accepted(NAMES("", "b"), 2));
  assert_false(clock_is_accepted(NAMES("0", "b"), 2));
  assert_false(clock_is_accepted(NAMES("/rknpu/", "b"), 2));
  assert_false(clock_is_accepted(NAMES("rknpu0", "../b"), 2));
  for (int i = 0; i <= 16; i++)
    assert_int_equal(
        clock_is_accepted(NAMES((char[]){(char)('a' + i), 0}, "b"), 2), i < 16);
  assert_true(clock_is_accepted(NAMES("a", "again"), 2));
}

TEST(a_sleeping_ivpu_still_counts_the_jobs_of_the_interval) {
  rig_start("intel-meteor-lake-ivpu");
  rig_change("file " IVPU "/power/runtime_status suspended");
  rig_read(1);
  assert_absent("ivpu0/percent-busy");
  rig_read(10);
  assert_value("ivpu0/percent-busy", 30);
  assert_value("ivpu0/frequency-core", 0);
  assert_int_equal(rig_opened(IVPU_CLOCK), 0);
  assert_int_equal(rig_opened("npu_busy_time_us"), 1);
}

TEST(a_sleeping_ivpu_on_an_old_kernel_sends_no_zeros) {
  rig_start("intel-meteor-lake-ivpu");
  rig_change("in " IVPU "\nfile power/runtime_status suspended\n"
             "remove npu_busy_time_us\nremove " IVPU_CLOCK);
  rig_read(1);
  rig_read(1);
  assert_absent("ivpu0/percent-busy");
  assert_absent("ivpu0/frequency-core");
  assert_value("ivpu0/gauge-up", 1);
}

TEST(ivpu_gives_no_load_across_a_restart_of_its_counter) {
  rig_start("intel-meteor-lake-ivpu");
  rig_read(1);
  rig_change("file " IVPU "/npu_busy_time_us 100000");
  rig_read(1);
  assert_absent("ivpu0/percent-busy");
  rig_change("file " IVPU "/npu_busy_time_us 1100000");
  rig_read(4);
  assert_value("ivpu0/percent-busy", 25);
}

static size_t clock_reads_in_14_seconds(void) {
  size_t reads = 0;

  rig_restart();
  for (int i = 0; i < 14; i++) {
    rig_read(1);
    reads += rig_opened(IVPU_CLOCK);
  }
  return reads;
}

TEST(ivpus_clock_pauses_only_if_it_keeps_an_idle_npu_awake) {
  rig_start("intel-meteor-lake-ivpu");
  rig_change("file " IVPU "/power/autosuspend_delay_ms 5000");
  assert_int_equal(clock_reads_in_14_seconds(), 14);
  rig_change("file " IVPU "/npu_busy_time_us 100000");
  assert_int_equal(clock_reads_in_14_seconds(), 10);
  rig_change("file " IVPU "/power/autosuspend_delay_ms 100");
  assert_int_equal(clock_reads_in_14_seconds(), 14);
}

/* Gives the APU a table of revision 3.0 that is all zeros but for column 7. */
static void set_last_column(unsigned percent) {
  enum { SIZE = 264, LAST_COLUMN = 46 + 7 * 2 };

  rig_change("hex " APU "/gpu_metrics 08010300%0*d%02x%0*d",
             2 * (LAST_COLUMN - 4), 0, percent, 2 * (SIZE - LAST_COLUMN - 1),
             0);
}

static void assert_no_xdna(void) {
  assert_absent("amd0/percent-engine_npu");
  assert_absent("amd0/percent-npu_active");
  assert_absent("amd0/frequency-engine_npu");
  assert_absent("amd0/power-engine_npu");
}

TEST(an_idle_xdna_with_its_driver_is_0) {
  rig_start("amd-strix-npu");
  set_last_column(0);
  rig_read(1);
  assert_value("amd0/percent-engine_npu", 0);
  assert_value("amd0/frequency-engine_npu", 0);
  assert_value("amd0/power-engine_npu", 0);
}

TEST(the_xdnas_energy_is_its_power_over_time) {
  rig_start("amd-strix-npu");
  rig_read(1);
  rig_read(10);
  assert_value("amd0/energy-engine_npu_total", 10.26);
}

/* A virtual machine may have the NPU, and so its driver. */
TEST(an_xdna_without_its_driver_is_sent_once_it_has_worked) {
  rig_start("amd-strix-npu");
  rig_change("remove " XDNA_BINDING);
  set_last_column(0);
  rig_read(1);
  assert_no_xdna();
  set_last_column(80);
  rig_read(1);
  rig_read(1);
  assert_value("amd0/percent-engine_npu", 80);
  assert_value("amd0/percent-npu_active", 10);
  set_last_column(0);
  rig_read(1);
  assert_value("amd0/percent-engine_npu", 0);
}

TEST(a_column_above_100_spoils_both_loads) {
  rig_start("amd-strix-npu");
  set_last_column(200);
  rig_read(1);
  assert_absent("amd0/percent-engine_npu");
  assert_absent("amd0/percent-npu_active");
}

TEST(the_xdna_is_unknown_while_the_gpu_sleeps) {
  rig_start("amd-strix-npu");
  rig_read(1);
  rig_change("file " APU "/power/runtime_status suspended");
  rig_read(1);
  assert_value("amd0/percent-busy", 0);
  assert_no_xdna();
  assert_int_equal(rig_opened("gpu_metrics"), 0);
}

TEST(an_xdna_beside_an_older_table_is_absent) {
  rig_start("amd-rembrandt");
  rig_change("device pci amdxdna /sys/devices/pci0000:00/0000:c5:00.1");
  rig_read(1);
  assert_no_xdna();
  assert_int_equal(rig_fault("amd0/percent-engine_npu"), FAULT_ABSENT);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(no_npus_is_a_value_and_count_gpus_ends_the_report),
      RIG_TEST(an_npu_that_loses_its_driver_is_down_and_not_counted),
      RIG_TEST(an_npu_is_the_main_device_only_where_there_is_no_gpu),
      RIG_TEST(an_npu_does_not_hide_that_the_gpus_driver_never_loaded),
      RIG_TEST(rknpu_reads_no_file_that_wakes_it_or_lies),
      RIG_TEST(rknpu_sends_only_the_cores_that_the_chip_has),
      RIG_TEST(rknpu_refuses_a_load_of_another_form),
      RIG_TEST(an_absurd_load_costs_only_its_own_core_and_busy),
      RIG_TEST(
          a_core_that_stays_full_while_off_is_withheld_until_its_load_falls),
      RIG_TEST(a_full_second_that_has_just_ended_is_no_stuck_job),
      RIG_TEST(a_sleeping_rknpu_has_a_load_of_0_only_if_the_file_can_be_read),
      RIG_TEST(rknpu_needs_no_root_where_proc_has_the_load),
      RIG_TEST(an_npu_does_not_take_the_gpus_zone_or_clock),
      RIG_TEST(a_gpu_does_not_take_the_npus_zone_or_cooling_device),
      RIG_TEST(a_line_for_one_device_wins_over_a_later_line_for_all_gpus),
      RIG_TEST(a_sensor_option_takes_one_or_two_names_for_up_to_16_devices),
      RIG_TEST(a_sleeping_ivpu_still_counts_the_jobs_of_the_interval),
      RIG_TEST(a_sleeping_ivpu_on_an_old_kernel_sends_no_zeros),
      RIG_TEST(ivpu_gives_no_load_across_a_restart_of_its_counter),
      RIG_TEST(ivpus_clock_pauses_only_if_it_keeps_an_idle_npu_awake),
      RIG_TEST(an_idle_xdna_with_its_driver_is_0),
      RIG_TEST(the_xdnas_energy_is_its_power_over_time),
      RIG_TEST(an_xdna_without_its_driver_is_sent_once_it_has_worked),
      RIG_TEST(a_column_above_100_spoils_both_loads),
      RIG_TEST(the_xdna_is_unknown_while_the_gpu_sleeps),
      RIG_TEST(an_xdna_beside_an_older_table_is_absent),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
