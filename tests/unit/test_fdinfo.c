/* DRM fdinfo: its keys, and its counters over time. */
#include "tests/unit/clients.h"

#include "sources/clients/fdinfo.h"

#include <string.h>

#define MSM "rb5-msm"
#define BUSY "adreno0/percent-busy"

static struct fdinfo info;

static const char *parse(const char *keys) {
  char text[1024];

  snprintf(text, sizeof text, "pos:\t0\n%s", keys);
  return fdinfo_parse(text, &info);
}

TEST(a_capacity_is_not_an_engine) {
  assert_null(parse("drm-engine-capacity-video: 2\ndrm-engine-video: 7 ns\n"));
  assert_int_equal(info.engines, 1);
  assert_string_equal(info.engine[0].name, "video");
  assert_true(info.engine[0].capacity == 2 && info.engine[0].nanoseconds == 7);
}

TEST(total_cycles_are_not_a_region) {
  assert_null(parse("drm-total-cycles-rcs: 9\n"));
  assert_int_equal(info.regions, 0);
  assert_true(info.engine[0].total_cycles == 9);
}

TEST(a_name_that_begins_another_is_an_engine_of_its_own) {
  assert_null(parse("drm-engine-enc_1: 5 ns\ndrm-engine-enc: 9 ns\n"));
  assert_int_equal(info.engines, 2);
  assert_true(info.engine[0].nanoseconds == 5);
  assert_true(info.engine[1].nanoseconds == 9);
}

TEST(any_white_space_may_follow_the_colon) {
  assert_null(parse("drm-engine-gfx:123 ns\ndrm-memory-gtt: \t8 KiB\n"));
  assert_true(info.engine[0].nanoseconds == 123);
  assert_true(fdinfo_memory(&info) == 8192);
}

TEST(a_size_has_its_own_unit_at_each_read) {
  assert_null(parse("drm-total-memory: 1000\n"));
  assert_true(fdinfo_memory(&info) == 1000);
  assert_null(parse("drm-total-memory: 4 KiB\n"));
  assert_true(fdinfo_memory(&info) == 4096);
  assert_null(parse("drm-total-memory: 2 MiB\n"));
  assert_true(fdinfo_memory(&info) == 2097152);
}

TEST(a_clock_has_decimal_units) {
  assert_null(parse(
      "drm-maxfreq-a: 7 Hz\ndrm-maxfreq-b: 7 KHz\ndrm-maxfreq-c: 7 MHz\n"));
  assert_true(info.engine[0].max_hz == 7);
  assert_true(info.engine[1].max_hz == 7000);
  assert_true(info.engine[2].max_hz == 7000000);
}

TEST(an_alias_counts_once) {
  assert_null(parse("drm-resident-vram: 8 KiB\ndrm-memory-vram: 8 KiB\n"));
  assert_true(fdinfo_memory(&info) == 8192);
}

TEST(a_bad_value_is_refused) {
  const char *const *bad = NAMES(
      "drm-engine-gfx: 5\n", "drm-engine-gfx: -5 ns\n", "drm-engine-: 5 ns\n",
      "drm-engine-gfx: 5 n", "drm-engine-gfx: 18446744073709551616 ns\n",
      "drm-engine-capacity-gfx: 0\n", "drm-total-vram: 1 GiB\n",
      "drm-client-id: x\n");

  for (; *bad; bad++)
    assert_non_null(parse(*bad));
}

static void engines(unsigned pid, int first, int count) {
  char keys[1024] = "";

  for (int i = first; i < first + count; i++)
    sprintf(strchr(keys, '\0'), "drm-engine-e%d: 0 ns\\n", i);
  client_on(pid, 3, pid, keys);
}

TEST(too_many_engines_are_refused_with_the_limit) {
  start_without_clients("intel-n100-i915");
  engines(100, 0, 17);
  rig_read(1);
  assert_int_equal(rig_logged("the limit is 16 engines"), 1);
  engines(100, 0, 16);
  rig_read(1);
  rig_read(1);
  assert_value("intel0/percent-busy", 0);
  engines(101, 16, 1);
  rig_read(1);
  assert_absent("intel0/percent-busy");
  assert_int_equal(rig_logged("the limit of 16 engines"), 1);
}

/* One client on msm, whose counter has been read once. */
static void start_at(double seconds) {
  start_without_clients(MSM);
  client(100, seconds);
  rig_read(1);
}

static void read_at(double seconds) {
  client(100, seconds);
  rig_read(1);
}

TEST(the_first_scan_is_a_baseline) {
  start_at(500);
  assert_absent(BUSY);
  read_at(500);
  assert_value(BUSY, 0);
}

TEST(a_counter_that_steps_back_is_held) {
  start_at(1.0);
  read_at(0.9);
  assert_value(BUSY, 0);
  read_at(1.2);
  assert_value(BUSY, 20);
}

TEST(a_counter_that_wraps_starts_afresh) {
  start_at(768);
  read_at(1);
  assert_absent(BUSY);
  read_at(1.5);
  assert_value(BUSY, 50);
}

TEST(a_long_job_counted_late_stops_at_100) {
  start_at(1);
  read_at(2.5);
  assert_value(BUSY, 100);
}

TEST(a_client_that_leaves_takes_nothing_from_the_rest) {
  start_at(10);
  client(200, 5);
  rig_read(1);
  rig_change("remove /proc/100");
  client(200, 5.25);
  rig_read(1);
  assert_value(BUSY, 25);
}

TEST(a_new_process_counts_from_zero) {
  start_at(10);
  client(200, 0.25);
  read_at(10.5);
  assert_value(BUSY, 75);
}

TEST(a_shared_client_counts_once) {
  start_without_clients(MSM);
  for (int round = 0; round < 2; round++) {
    const char *keys = round ? "drm-engine-gpu: 300000000 ns\\n"
                               "drm-total-memory: 4 KiB"
                             : "drm-engine-gpu: 0 ns";

    client_on(100, 3, 7, keys);
    client_on(100, 4, 7, keys);
    client_on(101, 3, 7, keys);
    rig_read(1);
  }
  assert_value(BUSY, 30);
  assert_value("adreno0/memory-used_estimate", 4096);
}

TEST(one_id_on_two_devices_is_two_clients) {
  start_without_clients("intel-n100-i915");
  rig_change("device pci i915 /sys/devices/pci0000:00/0000:03:00.0\n"
             "dir drm/renderD129");

  /* The second is in a container, which has its GPU as renderD128. */
  rig_change("file /devices/200/3 226:129");
  client_on(100, 3, 7, "drm-pdev: 0000:00:02.0\\ndrm-engine-render: 0 ns");
  client_on(200, 3, 7, "drm-pdev: 0000:03:00.0\\ndrm-engine-render: 0 ns");
  rig_read(1);
  client_on(100, 3, 7,
            "drm-pdev: 0000:00:02.0\\ndrm-engine-render: 100000000 ns");
  client_on(200, 3, 7,
            "drm-pdev: 0000:03:00.0\\ndrm-engine-render: 400000000 ns");
  rig_read(1);
  assert_value("intel0/percent-busy", 10);
  assert_value("intel1/percent-busy", 40);
}

static void read_growth(const char *before, const char *after) {
  client_on(100, 3, 7, before);
  rig_read(1);
  client_on(100, 3, 7, after);
  rig_read(1);
}

TEST(time_is_divided_by_capacity) {
  start_without_clients("intel-n100-i915");
  read_growth("drm-engine-video: 0 ns\\ndrm-engine-capacity-video: 2",
              "drm-engine-video: 1500000000 ns\\ndrm-engine-capacity-video: 2");
  assert_value("intel0/percent-busy", 75);
}

TEST(cycles_tell_the_share_of_full_speed) {
  start_without_clients(MSM);
  read_growth("drm-engine-gpu: 0 ns\\ndrm-cycles-gpu: 0\\n"
              "drm-maxfreq-gpu: 800 MHz",
              "drm-engine-gpu: 1000000000 ns\\ndrm-cycles-gpu: 400000000\\n"
              "drm-maxfreq-gpu: 800 MHz");
  assert_value(BUSY, 100);
  assert_value("adreno0/percent-busy_at_max", 50);
}

TEST(an_engine_that_amdgpu_begins_to_list_counts_from_zero) {
  start_without_clients("amd-processes");
  rig_change("remove /sys/class/kfd\nfile /proc/100/cgroup 0::/vlc.service");
  read_growth("drm-memory-vram: 8 KiB",
              "drm-memory-vram: 8 KiB\\ndrm-engine-dec: 40 ns");
  assert_value("amd0/percent-process_vlc", 100 * 40e-9);
}

TEST(a_descriptor_without_figures_is_no_client) {
  start_at(1);
  rig_change("link /proc/200/fd/3 /dev/dri/renderD128\n"
             "file /proc/200/fdinfo/3 \"pos:\\t0\\nflags:\\t012000000\\n\"");
  read_at(1.5);
  assert_value(BUSY, 50);
}

TEST(a_kernel_without_figures_gives_no_load) {
  start_without_clients(MSM);
  rig_change("link /proc/200/fd/3 /dev/dri/renderD128\n"
             "file /proc/200/fdinfo/3 pos:\t0");
  rig_read(1);
  rig_read(1);
  assert_absent(BUSY);
  assert_int_equal(rig_logged("only in later kernels"), 1);
}

TEST(no_clients_are_a_load_of_0_only_on_a_kernel_that_times_jobs) {
  static const struct {
    const char *board, *busy, *too_old, *first;
  } cases[] = {
      {MSM, BUSY, "5.19.17", "6.0.0-rc1"},
      {"intel-n100-i915", "intel0/percent-busy", "5.15.0-91-generic", "5.19.0"},
      {"amd-raven-stuck-100", "amd0/percent-busy", "4.19.94", "6.1.0"}};

  for (size_t i = 0; i < COUNT_OF(cases); i++)
    for (int is_old = 0; is_old < 2; is_old++) {
      start_without_clients(cases[i].board);
      rig_change("file /proc/sys/kernel/osrelease %s",
                 is_old ? cases[i].too_old : cases[i].first);
      for (int report = 0; report < 3; report++)
        rig_read(10);
      assert_value(cases[i].busy, is_old ? NAN : 0);
    }
}

TEST(sleep_is_a_load_of_0_only_if_the_clients_could_be_read) {
  for (int is_root = 0; is_root < 2; is_root++) {
    start_without_clients("intel-arc-xe");
    rig_change("in /sys/bus/pci/drivers/xe/0000:03:00.0\n"
               "file power/runtime_status suspended\n"
               "file power/runtime_active_time 5000\n"
               "ramp power/runtime_suspended_time {9000+1000}");
    if (!is_root)
      rig_change("error /proc/2/fd EACCES");
    rig_read(10);
    rig_read(10);
    assert_value("intel0/percent-busy", is_root ? 0 : NAN);
  }
}

TEST(a_card_that_only_its_clients_show_to_be_busy_is_not_paused) {
  rig_start(NULL);
  rig_change("device pci amdgpu /sys/devices/0000:03:00.0\n"
             "file device 0x6660\ndir drm/renderD128\n"
             "file power/control auto\nfile power/autosuspend_delay_ms 5000\n"
             "file power/runtime_status active\n"
             "file hwmon/hwmon1/temp1_input 80000");
  for (int second = 0; second < 30; second++) {
    client(100, second);
    rig_read(1);
    assert_value("amd0/temperature-core", 80);
  }

  bool paused = false;

  for (int second = 0; second < 15; second++) {
    rig_read(1);
    paused |= rig_fault("amd0/temperature-core") == FAULT_PAUSED;
  }
  assert_true(paused);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_capacity_is_not_an_engine),
      RIG_TEST(total_cycles_are_not_a_region),
      RIG_TEST(a_name_that_begins_another_is_an_engine_of_its_own),
      RIG_TEST(any_white_space_may_follow_the_colon),
      RIG_TEST(a_size_has_its_own_unit_at_each_read),
      RIG_TEST(a_clock_has_decimal_units),
      RIG_TEST(an_alias_counts_once),
      RIG_TEST(a_bad_value_is_refused),
      RIG_TEST(too_many_engines_are_refused_with_the_limit),
      RIG_TEST(the_first_scan_is_a_baseline),
      RIG_TEST(a_counter_that_steps_back_is_held),
      RIG_TEST(a_counter_that_wraps_starts_afresh),
      RIG_TEST(a_long_job_counted_late_stops_at_100),
      RIG_TEST(a_client_that_leaves_takes_nothing_from_the_rest),
      RIG_TEST(a_new_process_counts_from_zero),
      RIG_TEST(a_shared_client_counts_once),
      RIG_TEST(one_id_on_two_devices_is_two_clients),
      RIG_TEST(time_is_divided_by_capacity),
      RIG_TEST(cycles_tell_the_share_of_full_speed),
      RIG_TEST(an_engine_that_amdgpu_begins_to_list_counts_from_zero),
      RIG_TEST(a_descriptor_without_figures_is_no_client),
      RIG_TEST(a_kernel_without_figures_gives_no_load),
      RIG_TEST(no_clients_are_a_load_of_0_only_on_a_kernel_that_times_jobs),
      RIG_TEST(sleep_is_a_load_of_0_only_if_the_clients_could_be_read),
      RIG_TEST(a_card_that_only_its_clients_show_to_be_busy_is_not_paused),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
