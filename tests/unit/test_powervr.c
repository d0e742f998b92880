/* PowerVR's loads, health and memory, from the files of each DDK release. */
#include "tests/unit/rig.h"

#include "sources/powervr/formats.h"

#include <string.h>

#define PVR "/sys/kernel/debug/pvr"
#define UTILISATION PVR "/gpu00/utilisation_stats"
#define BUSY "powervr0/percent-busy"
#define ENGINE "powervr0/percent-engine_"
#define UP "powervr0/gauge-up"
#define RECOVERIES "powervr0/count-lockup_recoveries_total"
#define RESETS "powervr0/count-resets_total"

/* Leaves the board with a window begun, so that the next read has a load. */
static void start(const char *board) {
  rig_start(board);
  rig_read(10);
}

/* `lines` are a board's quoted text: their newlines are escaped. */
static void read_status(const char *firmware, const char *lines) {
  rig_change("file " PVR "/status \"Driver Status:   OK\\n\\n"
             "Device ID: 0:128\\nFirmware Status: %s\\n"
             "HWR Event Count: 1\\n%s\"",
             firmware, lines);
  rig_read(10);
}

TEST(the_first_load_is_discarded_and_the_totals_are_not) {
  start("am62-ddk23.3");
  assert_absent(BUSY);
  assert_absent(ENGINE "3d");
  assert_value(RECOVERIES, 1);
  assert_value(UP, 1);
  rig_read(10);
  assert_value(BUSY, 95);
}

static void read_recoveries(const char *lockups, const char *overruns) {
  rig_change("file " PVR "/status \"Driver Status:   OK\\n\\n"
             "Device ID: 0:128\\nFirmware Status: OK\\nHWR Event Count: %s\\n"
             "CRR Event Count: %s\\nFWF Event Count: 0\\n\"",
             lockups, overruns);
  rig_read(10);
}

TEST(resets_count_from_the_start_and_never_fall) {
  rig_start("am62-ddk23.3");
  read_recoveries("5", "2");
  assert_value(RESETS, 0);
  read_recoveries("6", "4");
  assert_value(RESETS, 1 + 2);
  read_recoveries("garbled", "garbled");
  assert_absent(RESETS);
  read_recoveries("7", "4");
  assert_value(RESETS, 1 + 2 + 1);

  /* The driver was loaded again, and has had one lock-up since. */
  read_recoveries("1", "0");
  assert_value(RESETS, 1 + 2 + 1 + 1);
}

TEST(a_reset_in_the_firmwares_first_interval_counts) {
  start("emulated-ddk-unused");
  assert_value(RESETS, 0);
  read_recoveries("1", "0");
  assert_value(RESETS, 1);
}

TEST(status_is_read_once_an_interval_for_all_gpus_and_searches) {
  rig_start("powervr-two-gpus");
  for (int i = 0; i < 20; i++) {
    rig_read(10);
    assert_int_equal(rig_opened("pvr/status"), 1);
  }
}

TEST(a_dash_is_no_load_and_leaves_the_totals) {
  start("am62-ddk23.3");
  read_status("OK", "GPU Utilisation: -\\n");
  assert_absent(BUSY);
  assert_value(RECOVERIES, 1);
  assert_value(UP, 1);
  assert_int_equal(rig_opened("utilisation_stats"), 0);

  /* That read may not have begun a window. */
  for (int i = 0; i < 2; i++) {
    read_status("OK", "GPU Utilisation: 40%\\n");
    assert_value(BUSY, i ? 40 : NAN);
  }
}

TEST(a_load_over_100_is_no_load) {
  start("am62-ddk23.3");
  read_status("OK", "GPU Utilisation: 212%\\nGEOM  Utilisation: 101% \\n"
                    "3D    Utilisation: 100% \\n");
  assert_absent(BUSY);
  assert_absent(ENGINE "geom");
  assert_value(ENGINE "3d", 100);
  assert_value(UP, 1);
}

static double delay;

/* As when the read waits for the driver's power lock. */
static int delay_status(const char *path) {
  if (strcmp(path, PVR "/status") == 0)
    board_set_time(rig.board, rig.board->time + delay);
  return 0;
}

TEST(a_window_much_longer_or_shorter_than_the_interval_is_discarded) {
  static const struct {
    double delay, busy;
  } reads[] = {{1, 95}, {0, 95}, {9.999, NAN}, {0, NAN}, {0, 95}};

  start("rcar-m3n-ge7800");
  read_status("OK", "GPU Utilisation: 95%\\n");
  rig.on_read = delay_status;
  for (size_t i = 0; i < COUNT_OF(reads); i++) {
    delay = reads[i].delay;
    rig_read(10);
    assert_value(BUSY, reads[i].busy);
  }
}

TEST(the_window_after_a_failed_read_is_discarded) {
  start("powervr-two-gpus");
  rig_change("error " PVR "/status EIO");
  rig_read(10);
  assert_int_equal(rig_fault(BUSY), FAULT_IO);
  assert_int_equal(rig_fault("powervr1/percent-busy"), FAULT_IO);
  assert_value("powervr1/memory-used_by_all_gpus", 52.5e6);
  rig_change("mend " PVR "/status");
  rig_read(10);
  assert_absent(BUSY);
  assert_value(UP, 1);
  rig_read(10);
  assert_value(BUSY, 20);
  assert_int_equal(rig_logged("status: cannot be read"), 1);
}

TEST(an_interval_that_overflows_the_driver_gives_no_load) {
  start("am62-ddk23.3");
  rig_read(4290);
  assert_value(BUSY, 95);
  rig_read(4300);
  assert_absent(BUSY);
  assert_int_equal(rig_logged("overflows after 71 minutes"), 1);
}

TEST(firmware_that_is_down_has_totals_and_no_load) {
  const char *const *states =
      NAMES("DEAD (Asserted)", "NOT RESPONDING (KCCB stalled)",
            "FAULT (Idling)", "DEAD");

  for (; *states; states++) {
    start("am62-utilisation-stats");
    for (int i = 0; i < 2; i++) {
      read_status(*states, "FWF Event Count: 0\\n");
      assert_value(UP, 0);
      assert_value(RECOVERIES, 1);
      assert_absent(BUSY);
      assert_int_equal(rig_opened("utilisation_stats"), 0);
    }
    assert_int_equal(rig_logged(*states), 1);

    read_status("OK", "FWF Event Count: 0\\n");
    assert_value(UP, 1);
    assert_absent(BUSY);
    rig_read(10);
    assert_value(BUSY, 37);
  }
}

TEST(only_not_responding_is_out_of_date_on_a_sleeping_gpu) {
  start("am62-ddk23.3");
  rig_change("file /sys/bus/platform/drivers/pvrsrvkm/fd00000.gpu/power/"
             "runtime_status suspended");
  read_status("NOT RESPONDING (KCCB stalled)", "");
  assert_value(UP, 1);
  assert_absent(BUSY);
  read_status("DEAD (Asserted)", "");
  assert_value(UP, 0);
}

TEST(a_guest_in_a_virtual_machine_is_up_and_never_has_a_load) {
  start("am62-utilisation-stats");
  read_status("OK", "WGP Error Count: 0\\nTRP Error Count: 0\\n");
  assert_value(UP, 1);
  assert_int_equal(rig_fault(BUSY), FAULT_WITHHELD);
  assert_int_equal(rig_logged("virtual machine"), 1);
  assert_int_equal(rig_opened("utilisation_stats"), 0);
}

TEST(a_ray_row_is_sent_if_it_is_last_or_has_shown_work) {
  static const struct {
    const char *status;
    double ray;
  } reads[] = {
      {"GPU Utilisation: 9%\\nRAY: 0%\\n", 0},
      {"GPU Utilisation: 9%\\nRAY: 0%\\nGEOM2: 9%\\n", NAN},
      {"GPU Utilisation: 9%\\nRAY: 7%\\nGEOM2: 9%\\n", 7},
      {"GPU Utilisation: 9%\\nRAY: 0%\\nGEOM2: 9%\\n", 0},
  };

  start("am62-ddk23.3");
  for (size_t i = 0; i < COUNT_OF(reads); i++) {
    read_status("OK", reads[i].status);
    assert_value(ENGINE "ray", reads[i].ray);
  }
}

TEST(a_bad_driver_is_down_and_an_undefined_firmware_is_not) {
  start("am62-ddk23.3");
  read_status("UNDEFINED", "");
  assert_value(UP, 1);
  assert_absent(BUSY);
  rig_change("file " PVR "/status Driver Status:   BAD\n| Firmware Status: OK");
  rig_read(10);
  assert_value(UP, 0);
}

TEST(a_gpu_that_no_program_has_used_is_up_and_is_not_asked_for_a_load) {
  start("am62-utilisation-stats");
  read_status("OK", "WGP Error Count: 0\\nAPM Event Count: 0\\n");
  assert_value(UP, 1);
  assert_absent(BUSY);
  assert_int_equal(rig_opened("utilisation_stats"), 0);
}

TEST(a_data_master_adds_up_its_virtual_machines) {
  start("am62-ddk23.3");
  read_status("OK", "GPU Utilisation: 50%\\nDM Utilisation:  VM0  VM1  VM2\\n"
                    "  3D:  10%  35%    - \\n CDM:    -    -    - \\n");
  assert_value(ENGINE "3d", 45);
  assert_absent(ENGINE "cdm");
  assert_label_absent(ENGINE "dm");
}

TEST(either_half_of_utilisation_stats_may_be_invalid) {
  start("am62-utilisation-stats");
  rig_change("file " UTILISATION " \"GPU Utilisation: 41%%\\n"
             "  Measured over 10000412345 ns\\nDM Utilisation: -\"");
  rig_read(10);
  assert_value(BUSY, 41);
  assert_absent(ENGINE "3d");

  rig_change("file " UTILISATION " GPU Utilisation: -\n| \n"
             "| DM Utilisation:  VM0\n|            3D:  35%% \n"
             "|   Measured over 31251288 GPU timer ticks");
  rig_read(10);
  assert_absent(BUSY);
  assert_value(ENGINE "3d", 35);

  rig_change("file " UTILISATION " \"GPU Utilisation: 41%%\\n  Measured ov\"");
  rig_read(10);
  assert_int_equal(rig_fault(BUSY), FAULT_MALFORMED);
}

TEST(a_window_that_another_reader_has_cut_is_withheld) {
  start("am62-utilisation-stats");
  rig_change("file " UTILISATION " GPU Utilisation: 100%%\n"
             "|   Measured over 1000000 ns");
  rig_read(10);
  rig_read(10);
  assert_int_equal(rig_fault(BUSY), FAULT_WITHHELD);
  assert_int_equal(rig_logged("another program reads"), 1);
}

TEST(totals_are_unsigned_and_a_saturated_one_is_unknown) {
  start("am62-ddk23.3");
  read_status("OK", "Server Errors:   -1+\\nAPM Event Count: -2147483648\\n");
  assert_absent("powervr0/count-driver_errors_total");
  assert_value("powervr0/count-power_down_requests_total", 2147483648.0);
}

TEST(memory_is_never_a_partial_sum) {
  start("am62-ddk23.3");
  rig_change("file " PVR "/driver_stats MemoryUsageAllocPTMemoryUMA 5\n"
             "| MemoryUsageAllocPTMemoryLMA 0\n"
             "| MemoryUsageAllocGPUMemLMA 0\n"
             "| MemoryUsageAllocGPUMemUMAMax 900");
  rig_read(10);
  assert_int_equal(rig_fault("powervr0/memory-used"), FAULT_MALFORMED);
  assert_value(BUSY, 95);
}

TEST(memory_is_the_sum_of_the_kinds_that_are_listed) {
  start("am62-ddk23.3");
  rig_change("file " PVR "/driver_stats MemoryUsageAllocPTMemoryUMA 5\n"
             "| MemoryUsageAllocGPUMemUMA -2147479552");
  rig_read(10);
  assert_value("powervr0/memory-used", 5 + 2147487744.0);

  rig_change("file " PVR "/driver_stats MemoryUsageAllocPTMemoryUMA five\n"
             "| MemoryUsageAllocGPUMemUMA 100");
  rig_read(10);
  assert_int_equal(rig_fault("powervr0/memory-used"), FAULT_MALFORMED);
}

TEST(one_dead_gpu_leaves_the_other_up) {
  start("powervr-two-gpus");
  read_status("DEAD (Asserted)", "\\nDevice ID: 1:129\\nFirmware Status: OK\\n"
                                 "GPU Utilisation: 20%\\n");
  assert_value(UP, 1);
  assert_value(BUSY, 20);
  assert_value("powervr1/gauge-up", 0);
}

TEST(a_gpu_never_takes_the_lines_of_another) {
  start("powervr-two-gpus");
  read_status("OK", "GPU Utilisation: 70%\\n");
  assert_absent(BUSY);
  assert_absent(RECOVERIES);
  assert_value("powervr1/percent-busy", 70);

  rig_change("file " PVR "/status Driver Status:   OK\n"
             "| Firmware Status: OK\n| GPU Utilisation: 70%%\n"
             "| Firmware Status: OK\n| GPU Utilisation: 20%%");
  rig_read(10);
  assert_absent(BUSY);
  assert_absent("powervr1/percent-busy");
  assert_int_equal(rig_logged("does not say which is which"), 2);
}

TEST(one_of_several_gpus_says_that_it_needs_its_drm_node) {
  rig_start("powervr-two-gpus");
  rig_change("remove /sys/bus/platform/drivers/pvrsrvkm/18000000.gpu/drm");
  rig_read(10);
  assert_absent(RECOVERIES);
  assert_int_equal(rig_logged("by its DRM node"), 1);
}

TEST(without_root_the_rest_is_still_sent) {
  rig_start("spacemit-k3-ddk24.2");
  rig_change("error /sys/kernel/debug EACCES");
  rig_read(10);
  rig_read(10);
  assert_value(UP, 1);
  assert_value("powervr0/percent-awake", 75);
  assert_value("powervr0/temperature-core", 55);
  assert_int_equal(rig_fault(BUSY), FAULT_DENIED);
  assert_int_equal(rig_logged("running as root would give"), 1);
}

TEST(devfreq_is_found_by_its_class_too) {
  rig_start("am62-ddk23.3");
  rig_change("file /sys/class/devfreq/f300000.ddr/cur_freq 1600000000\n"
             "file /sys/class/devfreq/fd00000.gpu/cur_freq 500000000");
  rig_read(10);
  assert_value("powervr0/frequency-core", 500e6);
}

TEST(skipped_groups_are_not_read) {
  rig_start("am62-utilisation-stats");
  rig_option("Skip", "load", "engines", "memory");
  rig_read(10);
  assert_int_equal(rig_opened("_stats"), 0);
  assert_value(RECOVERIES, 1);
}

TEST(the_mainline_driver_says_once_that_it_has_no_load) {
  rig_start("am62-mainline");
  for (int i = 0; i < 5; i++)
    rig_read(3000);
  assert_absent(BUSY);
  assert_value("powervr0/percent-awake", 100);
  assert_int_equal(rig_logged("exposes no load"), 1);
}

TEST(pvrscope_is_not_asked_about_one_of_several_gpus) {
  rig_start("powervr-two-gpus");
  rig_option("Collect", "pvrscope");
  rig_change("file /bridges/pvrscope/18000000.gpu/read "
             "percent-shader_pixel 80");
  rig_read(10);
  assert_absent("powervr0/percent-shader_pixel");
  assert_int_equal(rig_logged("which of several GPUs"), 2);
}

static const char *parse_repeated(const char *line, int times) {
  static struct pvr_status status;
  char text[1024] = "Driver Status:   OK\nFirmware Status: OK\n"
                    "GPU Utilisation: 1%\n";
  char *end = text + strlen(text);

  while (times--)
    end = stpcpy(end, line);
  return pvr_parse_status(text, &status);
}

TEST(the_limits_are_named) {
  assert_null(parse_repeated("Firmware Status: OK\n", 15));
  assert_string_equal(parse_repeated("Firmware Status: OK\n", 16),
                      "more than 16 devices");
  assert_null(parse_repeated("3D: 1%\n", 16));
  assert_string_equal(parse_repeated("3D: 1%\n", 17),
                      "more than 16 data masters");
}

TEST(control_bytes_do_not_reach_the_log) {
  start("am62-ddk23.3");
  read_status("DEAD \\x1b[2J", "");
  assert_int_equal(rig_logged("\x1b"), 0);
  assert_int_equal(rig_fault(BUSY), FAULT_MALFORMED);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(the_first_load_is_discarded_and_the_totals_are_not),
      RIG_TEST(resets_count_from_the_start_and_never_fall),
      RIG_TEST(a_reset_in_the_firmwares_first_interval_counts),
      RIG_TEST(status_is_read_once_an_interval_for_all_gpus_and_searches),
      RIG_TEST(a_dash_is_no_load_and_leaves_the_totals),
      RIG_TEST(a_load_over_100_is_no_load),
      RIG_TEST(a_window_much_longer_or_shorter_than_the_interval_is_discarded),
      RIG_TEST(the_window_after_a_failed_read_is_discarded),
      RIG_TEST(an_interval_that_overflows_the_driver_gives_no_load),
      RIG_TEST(firmware_that_is_down_has_totals_and_no_load),
      RIG_TEST(only_not_responding_is_out_of_date_on_a_sleeping_gpu),
      RIG_TEST(a_guest_in_a_virtual_machine_is_up_and_never_has_a_load),
      RIG_TEST(a_ray_row_is_sent_if_it_is_last_or_has_shown_work),
      RIG_TEST(a_bad_driver_is_down_and_an_undefined_firmware_is_not),
      RIG_TEST(
          a_gpu_that_no_program_has_used_is_up_and_is_not_asked_for_a_load),
      RIG_TEST(a_data_master_adds_up_its_virtual_machines),
      RIG_TEST(either_half_of_utilisation_stats_may_be_invalid),
      RIG_TEST(a_window_that_another_reader_has_cut_is_withheld),
      RIG_TEST(totals_are_unsigned_and_a_saturated_one_is_unknown),
      RIG_TEST(memory_is_never_a_partial_sum),
      RIG_TEST(memory_is_the_sum_of_the_kinds_that_are_listed),
      RIG_TEST(one_dead_gpu_leaves_the_other_up),
      RIG_TEST(a_gpu_never_takes_the_lines_of_another),
      RIG_TEST(one_of_several_gpus_says_that_it_needs_its_drm_node),
      RIG_TEST(without_root_the_rest_is_still_sent),
      RIG_TEST(devfreq_is_found_by_its_class_too),
      RIG_TEST(skipped_groups_are_not_read),
      RIG_TEST(the_mainline_driver_says_once_that_it_has_no_load),
      RIG_TEST(pvrscope_is_not_asked_about_one_of_several_gpus),
      RIG_TEST(the_limits_are_named),
      RIG_TEST(control_bytes_do_not_reach_the_log),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
