/* When gpu_busy_percent is believed, and what is sent when it is not. */
#include "tests/amd/card.h"

#define APU "/sys/devices/pci0000:00/0000:00:08.1/0000:03:00.0"
#define CLIENT "/proc/900/fdinfo/5"

static void raven_at(int busy, int megahertz) {
  rig_change("in " APU "\nfile gpu_busy_percent %d\n"
             "file hwmon/hwmon1/freq1_input %d000000",
             busy, megahertz);
  rig_read(10);
}

/* Its levels are 200, 400 and 1000 MHz. */
static void start_raven_with_hidden_clients(void) {
  rig_start("amd-raven-stuck-100");
  rig_change("remove /proc");
}

static void set_client(int milliseconds_per_second) {
  rig_change("ramp " CLIENT
             " pos: 0\n| drm-driver: amdgpu\n| drm-client-id: 7\n"
             "| drm-pdev: 0000:03:00.0\n| drm-engine-gfx: {1+%d000000} ns",
             milliseconds_per_second);
}

TEST(a_100_at_an_idle_clock_is_withheld_from_the_first_report) {
  start_raven_with_hidden_clients();
  for (int megahertz = 200; megahertz <= 400; megahertz += 200) {
    raven_at(100, megahertz);
    assert_no_amd("percent-busy");
    assert_no_amd("percent-busy_peak");
    assert_amd("gauge-busy_suspect", 1);
  }
  assert_int_equal(rig_logged("has only said 100"), 1);
}

TEST(a_high_clock_confirms_100_only_while_it_lasts) {
  start_raven_with_hidden_clients();
  rig_option("Skip", "clocks");
  raven_at(100, 1000);
  assert_amd("percent-busy", 100);
  assert_amd("percent-busy_peak", 100);
  assert_amd("gauge-busy_suspect", 0);
  raven_at(100, 200);
  assert_no_amd("percent-busy");
}

TEST(a_forced_clock_confirms_nothing) {
  start_raven_with_hidden_clients();
  rig_change("file " APU "/power_dpm_force_performance_level high");
  raven_at(100, 1000);
  assert_no_amd("percent-busy");
  rig_change("file " APU "/power_dpm_force_performance_level auto");
  raven_at(100, 1000);
  assert_amd("percent-busy", 100);
}

TEST(a_file_that_has_varied_is_believed_until_2_minutes_at_the_lowest_clock) {
  start_raven_with_hidden_clients();
  raven_at(30, 400);
  assert_amd("percent-busy", 30);
  for (int i = 0; i < 20; i++) {
    raven_at(100, 400); /* held back by its power limit */
    assert_amd("percent-busy", 100);
  }
  for (int seconds = 0; seconds <= 150; seconds += 10) {
    raven_at(100, 200);
    assert_amd("percent-busy", seconds <= 120 ? 100 : NAN);
    assert_amd("gauge-busy_suspect", seconds > 120);
  }
}

TEST(the_clients_time_replaces_a_stuck_100) {
  rig_start("amd-raven-stuck-100");
  set_client(250);
  raven_at(100, 400);
  raven_at(100, 400);
  assert_amd("percent-busy", 25);
  assert_amd("gauge-busy_suspect", 1);
  assert_no_amd("memory-used_estimate");
}

TEST(a_raven_whose_sensor_works_does_not_read_proc) {
  rig_start("amd-raven-stuck-100");
  raven_at(12, 400);
  raven_at(12, 400);
  assert_amd("percent-busy", 12);
  assert_int_equal(rig_opened("/proc"), 0);
}

TEST(every_way_of_having_no_sensor_leads_to_the_clients) {
  for (const char *const *lack =
           NAMES("remove gpu_busy_percent", "error gpu_busy_percent EINVAL");
       *lack; lack++) {
    rig_start("amd-bc250");
    rig_change("in " APU "\nfile device 0x9830\nremove gpu_metrics\n%s", *lack);
    rig_read(10);
    rig_read(10);
    assert_amd("percent-busy", 60);
  }
}

TEST(the_clients_time_is_not_the_load_while_rocm_runs) {
  rig_start("amd-bc250");
  rig_change("in /sys/class/kfd/kfd\ndir proc\nfile topology/nodes/1/gpu_id 7\n"
             "file topology/nodes/1/properties simd_count 48\n| simd_per_cu 2\n"
             "| location_id 768\n| domain 0");
  rig_read(10);
  rig_read(10);
  assert_amd("percent-busy", 60);
  rig_change("file /sys/class/kfd/kfd/proc/950/vram_7 0");
  rig_read(10);
  assert_int_equal(rig_fault("amd0/percent-busy"), FAULT_WITHHELD);
}

TEST(rdna_4_at_100_with_idle_memory_is_suspect_after_5_minutes) {
  card_start(
      "file device 0x7550\nfile gpu_busy_percent 100\nfile mem_busy_percent 0");
  for (int seconds = 10; seconds <= 320; seconds += 10) {
    rig_read(10);
    assert_amd("percent-busy", 100);
    assert_amd("gauge-busy_suspect", seconds >= 300);
  }
  card_change("file mem_busy_percent 2");
  assert_amd("gauge-busy_suspect", 0);
}

TEST(skipping_the_load_does_not_pause_a_busy_card) {
  rig_start("amd-navi31");
  rig_option("Skip", "load");
  rig_change("in " CARD "\nfile power/control auto\nfile gpu_busy_percent 100\n"
             "file power/autosuspend_delay_ms 15000\nfile "
             "power/runtime_suspended_time 900");
  for (int i = 0; i < 25; i++) {
    rig_read(10);
    assert_int_equal(rig_fault("amd0/temperature-core"), FAULT_NONE);
    assert_no_amd("percent-busy");
  }
}

TEST(a_card_found_asleep_sends_no_0_for_a_file_that_it_lacks) {
  card_start("file power/runtime_status suspended\nfile " HWMON
             "freq1_input 300000000");
  assert_amd("frequency-core", 0);
  assert_no_amd("percent-busy");
  assert_no_amd("percent-memory_busy");
}

TEST(einval_means_never_only_from_a_file_that_has_never_answered) {
  card_start(
      "error mem_busy_percent EINVAL\nerror gpu_busy_percent EBUSY\nfile " HWMON
      "temp1_input 48000");
  assert_int_equal(rig_fault("amd0/percent-memory_busy"), FAULT_ABSENT);
  assert_int_equal(rig_fault("amd0/percent-busy"), FAULT_BUSY);
  card_change("file power/runtime_status suspended");
  rig_read(60);
  assert_no_amd("percent-memory_busy");
  card_change("file power/runtime_status active\nfile mem_busy_percent 4");
  assert_amd("percent-memory_busy", 4);
  card_change("error mem_busy_percent EINVAL");
  assert_int_equal(rig_fault("amd0/percent-memory_busy"), FAULT_BUSY);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_100_at_an_idle_clock_is_withheld_from_the_first_report),
      RIG_TEST(a_high_clock_confirms_100_only_while_it_lasts),
      RIG_TEST(a_forced_clock_confirms_nothing),
      RIG_TEST(
          a_file_that_has_varied_is_believed_until_2_minutes_at_the_lowest_clock),
      RIG_TEST(the_clients_time_replaces_a_stuck_100),
      RIG_TEST(a_raven_whose_sensor_works_does_not_read_proc),
      RIG_TEST(every_way_of_having_no_sensor_leads_to_the_clients),
      RIG_TEST(the_clients_time_is_not_the_load_while_rocm_runs),
      RIG_TEST(rdna_4_at_100_with_idle_memory_is_suspect_after_5_minutes),
      RIG_TEST(skipping_the_load_does_not_pause_a_busy_card),
      RIG_TEST(a_card_found_asleep_sends_no_0_for_a_file_that_it_lacks),
      RIG_TEST(einval_means_never_only_from_a_file_that_has_never_answered),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
