/* A Jetson's GPU: finding it, its load, clocks, power state and engines. */
#include "sources/source.h"
#include "tests/unit/rig.h"

#define GPU "/sys/bus/platform/drivers/gk20a/17000000.gpu"
#define THOR "/sys/bus/pci/devices/0000:01:00.0"
#define DEVICES "/sys/bus/platform/devices"
#define DEBUG "/sys/kernel/debug"

static void set_gated(bool gated) {
  rig_change("in " GPU "\nfile is_railgated %s\nfile gpu_powered_on %s",
             gated ? "yes" : "no", gated ? "off" : "on");
}

TEST(load_is_in_tenths_of_a_percent_however_small) {
  static const int tenths[] = {0, 7, 99, 100, 150, 1000};

  rig_start("orin-nx-r36");
  for (size_t i = 0; i < COUNT_OF(tenths); i++) {
    rig_change("file " GPU "/load %d", tenths[i]);
    rig_read(10);
    assert_value("tegra0/percent-busy", tenths[i] / 10.0);
  }
  rig_change("file " GPU "/load 1001");
  rig_read(10);
  assert_absent("tegra0/percent-busy");
}

TEST(a_gpu_is_found_once_with_no_alias_or_with_many) {
  rig_start("orin-nx-r36");
  rig_change("remove /sys/devices/platform/gpu.0");
  rig_read(10);
  assert_value("tegra0/percent-busy", 99);

  rig_change("link /sys/devices/gpu.0 " GPU "\n"
             "link /sys/devices/platform/17000000.gpu " GPU "\n"
             "link /sys/devices/platform/bus@0/gpu.0 " GPU);
  rig_read(60);
  assert_value("host/count-gpus", 1);
}

TEST(the_clock_joins_the_load_when_devfreq_appears) {
  rig_start("orin-nx-r36");
  rig_change("remove " GPU "/devfreq");
  rig_read(10);
  assert_value("tegra0/percent-busy", 99);
  assert_absent("tegra0/frequency-core");

  rig_change("file " GPU "/devfreq/17000000.gpu/cur_freq 408000000");
  rig_read(60);
  assert_value("tegra0/frequency-core", 408e6);
  assert_int_equal(rig_logged("found at"), 1);
}

/* On Orin, NVML lists the GPU but answers with errors or zeros. */
TEST(the_load_of_a_gpu_on_nvgpu_comes_from_its_file_alone) {
  const struct reader *reader;

  for (size_t i = 0; (reader = reader_at(i)); i++)
    if (name_index(reader->drivers, "gk20a") >= 0 &&
        reader->group != G_PM_SAMPLING)
      assert_int_equal(reader_sends(reader, M_BUSY), reader->primary);

  rig_start("orin-nx-r39");
  rig_change("file /sys/bus/pci/drivers/nvidia/new_id");
  rig_read(10);
  assert_value("host/count-gpus", 1);
  assert_value("tegra0/percent-busy", 90.5);
}

TEST(the_table_of_transitions_is_not_needed_for_clocks) {
  rig_start("orin-nx-r39");
  rig_change(
      "file " GPU "/devfreq/17000000.gpu/trans_stat      From  :   To\n"
      "|            : 918000000102000000011220000001173000000   time(ms)");
  rig_read(10);
  assert_value("tegra0/frequency-core", 918e6);
  assert_value("tegra0/frequency-core_limit", 918e6);
  assert_value("tegra0/frequency-core_max", 1173e6);
  assert_int_equal(rig_opened("trans_stat"), 0);
}

TEST(every_release_s_words_for_the_power_state_are_known) {
  static const struct {
    const char *word;
    double awake;
  } cases[] = {{"1", 1}, {"0", 0}, {"on", 1}, {"off", 0}, {"powering on", 1}};

  rig_start("orin-nx-r36");
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    rig_change("file " GPU "/gpu_powered_on %s", cases[i].word);
    rig_read(10);
    assert_value("tegra0/gauge-awake", cases[i].awake);
  }
}

TEST(a_gated_gpu_has_no_load_and_no_clock_whatever_its_files_say) {
  rig_start("orin-nx-r36");
  set_gated(true);
  rig_read(10);
  assert_value("tegra0/gauge-up", 1);
  assert_value("tegra0/percent-busy", 0);
  assert_value("tegra0/frequency-core", 0);
  assert_value("tegra0/frequency-gpc0", 0);
  assert_int_equal(rig_opened("17000000.gpu/load"), 0);

  /* The rest of the module is still at work. */
  assert_value("tegra0/percent-memory_busy", 0.3);
  assert_value("tegra0/power-rail_vdd_in", 9.455);
}

TEST(reads_pause_only_where_they_would_keep_an_idle_gpu_from_gating) {
  static const struct {
    int enable, delay_ms;
    double gap;
    size_t reads; /* of 15 */
  } cases[] = {
      {1, 500, 0.2, 10}, {1, 5000, 1, 10}, {1, 500, 1, 15}, {0, 500, 0.2, 15}};

  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    size_t reads = 0;

    rig_start("orin-nx-r36");
    rig_change("in " GPU "\nfile load 0\nfile railgate_enable %d\n"
               "file railgate_delay %d",
               cases[i].enable, cases[i].delay_ms);
    for (int read = 0; read < 15; read++) {
      rig_read(cases[i].gap);
      reads += rig_opened("gpu/load");
    }
    assert_int_equal(reads, cases[i].reads);
  }
}

TEST(sms_are_counted_once_and_only_on_a_running_gpu) {
  rig_start("orin-nx-r36");
  set_gated(true);
  rig_change("file " GPU "/tpc_fs_mask 0xed");
  rig_read(10);
  assert_absent("tegra0/count-shader_cores");
  assert_int_equal(rig_opened("tpc_fs_mask"), 0);

  rig_change("file " GPU "/is_railgated no\nerror " GPU "/gpu_powered_on EIO");
  rig_read(10);
  assert_int_equal(rig_opened("tpc_fs_mask"), 0);

  set_gated(false);
  rig_read(10);
  assert_value("tegra0/count-shader_cores", 12);
  for (int gated = 0; gated <= 1; gated++) {
    set_gated(gated);
    rig_read(60);
    assert_value("tegra0/count-shader_cores", 12);
    assert_int_equal(rig_opened("tpc_fs_mask"), 0);
  }
}

TEST(an_unknown_chip_has_a_load_but_no_count_of_sms) {
  rig_start("orin-nx-r36");
  rig_change("file " GPU "/of_node/compatible \"nvidia,ga10b-vgpu\\0\"");
  rig_read(10);
  assert_value("tegra0/percent-busy", 99);
  assert_absent("tegra0/count-shader_cores");
}

TEST(time_awake_is_runtime_pm_s_unless_gating_is_off) {
  rig_start("orin-nx-r36");
  rig_change("ramp " GPU "/power/runtime_active_time {5000+250}\n"
             "ramp " GPU "/power/runtime_suspended_time {9000+750}");
  rig_read(10);
  rig_read(10);
  assert_value("tegra0/percent-awake", 25);

  rig_start("orin-nx-r39");
  rig_change("ramp " GPU "/power/runtime_active_time {5000+1000}\n"
             "file " GPU "/power/runtime_suspended_time 0\n"
             "file " GPU "/gpu_powered_on off");
  rig_read(10);
  rig_read(10);
  assert_value("tegra0/percent-awake", 0);
}

TEST(thor_is_one_gpu_with_two_clocks_and_no_load_in_its_files) {
  rig_start("agx-thor-r38");
  rig_change("remove /bridges");
  rig_change("file " THOR "/gpu-nvd-0/devfreq/gpu-nvd-0/cur_freq 801000000\n"
             "file /sys/class/thermal/cooling_device0/cur_state 2");
  rig_read(10);
  assert_value("host/count-gpus", 1);
  assert_value("nvidia0/frequency-core", 315e6);
  assert_value("nvidia0/frequency-engine_video", 801e6);
  assert_value("nvidia0/percent-throttled", 100);
  assert_absent("nvidia0/percent-busy");

  rig_change("file " THOR "/power/runtime_status suspended");
  rig_read(10);
  assert_value("nvidia0/gauge-awake", 0);
  assert_value("nvidia0/frequency-core", 0);
  assert_value("nvidia0/frequency-gpc2", 0);
}

TEST(a_card_beside_thor_gets_none_of_the_module_s_sensors) {
  rig_start("agx-thor-r38");
  rig_change("device pci nvidia /sys/devices/pci0005:00/0005:01:00.0\n"
             "file power/runtime_status active");
  rig_read(10);
  assert_value("nvidia0/power-gpu", rig_number("nvidia0/power-rail_vdd_gpu"));
  assert_value("nvidia0/power-rail_vin", 19.78);
  assert_value("nvidia1/gauge-up", 1);
  assert_absent("nvidia1/power-rail_vin");
  assert_absent("nvidia1/temperature-core");
  assert_absent("nvidia1/memory-system_total");
  assert_absent("nvidia1/gauge-engine_vic_awake");
}

TEST(an_engine_with_a_load_and_a_clock_is_no_second_gpu) {
  rig_start("xavier-nx-r35");
  rig_change("in " DEVICES "/15340000.vic\nfile load 640\n"
             "file devfreq/15340000.vic/cur_freq 268800000\n"
             "link /sys/class/devfreq/15340000.vic " DEVICES
             "/15340000.vic/devfreq/15340000.vic");
  rig_read(10);
  assert_value("host/count-gpus", 1);
  assert_value("tegra0/percent-busy", 15);
  assert_value("tegra0/percent-engine_vic", 64);
  assert_value("tegra0/frequency-engine_vic", 268.8e6);
}

TEST(an_engine_s_load_is_read_only_while_it_is_fully_on) {
  static const struct {
    const char *status;
    double load;
  } cases[] = {{"suspended", 0},  {"resuming", NAN}, {"active", 40},
               {"suspending", 0}, {"error", NAN},    {"unsupported", NAN}};

  rig_start("orin-nx-video-r36");
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    rig_change("file " DEVICES "/15480000.nvdec/power/runtime_status %s",
               cases[i].status);
    rig_read(10);
    assert_value("tegra0/percent-engine_nvdec", cases[i].load);
    assert_int_equal(rig_opened("nvdec/module0/usage"), cases[i].load > 0);
  }
}

TEST(an_engine_that_is_off_sends_no_zero_for_what_it_never_gives) {
  rig_start("orin-nx-r36");
  rig_change("error " DEBUG " EACCES");
  rig_read(10);
  assert_value("tegra0/gauge-engine_nvdla0_awake", 0);
  assert_value("tegra0/frequency-engine_nvdec", 0);
  assert_absent("tegra0/frequency-engine_nvdla0");
  assert_absent("tegra0/percent-engine_nvdec");
  assert_int_equal(rig_fault("tegra0/percent-engine_nvdec"), FAULT_DENIED);
}

TEST(a_pva_has_a_load_only_from_a_new_window_of_enabled_statistics) {
  rig_start("orin-nx-r36");
  rig_change("file " DEVICES "/16000000.pva0/power/runtime_status active\n"
             "file " DEBUG "/pva0/vpu_stats 100\n| 900\n| 8000\n| 1050");
  rig_read(10);
  assert_absent("tegra0/percent-engine_pva0");
  assert_int_equal(rig_opened("vpu_stats"), 0);
  assert_int_equal(rig_logged("write Y to the PVA's stats_enabled"), 1);

  rig_change("file " DEBUG "/pva0/stats_enabled Y");
  rig_read(0.4);
  assert_int_equal(rig_opened("vpu_stats"), 0);
  rig_read(10);
  assert_value("tegra0/percent-engine_pva0", 45.25);

  rig_change("file " DEBUG "/pva0/vpu_stats 100\n| 900\n| 0\n| 0");
  rig_read(60);
  assert_absent("tegra0/percent-engine_pva0");

  rig_change("file " DEVICES "/16000000.pva0/power/runtime_status suspended");
  rig_read(10);
  assert_value("tegra0/percent-engine_pva0", 0);
  assert_int_equal(rig_opened("vpu_stats"), 0);
}

TEST(a_second_gpc_has_a_clock_only_if_it_runs) {
  rig_start("orin-nx-r36");
  rig_change("file " DEBUG "/bpmp/debug/clk/nafll_gpc1/pto_counter 0\n"
             "file " GPU "/tpc_pg_mask 240");
  for (int i = 0; i < 3; i++) {
    set_gated(i != 1);
    rig_read(10);
    assert_absent("tegra0/frequency-gpc1");
    rig_change("file " GPU "/tpc_pg_mask 0");
  }

  set_gated(false);
  rig_change("file " DEBUG "/bpmp/debug/clk/nafll_gpc1/pto_counter 611000000");
  rig_read(10);
  assert_value("tegra0/frequency-gpc1", 611e6);
  set_gated(true);
  rig_read(10);
  assert_value("tegra0/frequency-gpc1", 0);
}

TEST(a_skipped_load_is_read_only_to_decide_on_pauses) {
  for (int gating = 0; gating <= 1; gating++) {
    rig_start("orin-nx-r36");
    rig_option("Skip", "load");
    rig_change("file " GPU "/railgate_enable %d", gating);
    for (int read = 0; read < 15; read++) {
      rig_read(0.2);
      assert_int_equal(rig_opened("gpu/load"), gating);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(load_is_in_tenths_of_a_percent_however_small),
      RIG_TEST(a_gpu_is_found_once_with_no_alias_or_with_many),
      RIG_TEST(the_clock_joins_the_load_when_devfreq_appears),
      RIG_TEST(the_load_of_a_gpu_on_nvgpu_comes_from_its_file_alone),
      RIG_TEST(the_table_of_transitions_is_not_needed_for_clocks),
      RIG_TEST(every_release_s_words_for_the_power_state_are_known),
      RIG_TEST(a_gated_gpu_has_no_load_and_no_clock_whatever_its_files_say),
      RIG_TEST(reads_pause_only_where_they_would_keep_an_idle_gpu_from_gating),
      RIG_TEST(sms_are_counted_once_and_only_on_a_running_gpu),
      RIG_TEST(an_unknown_chip_has_a_load_but_no_count_of_sms),
      RIG_TEST(time_awake_is_runtime_pm_s_unless_gating_is_off),
      RIG_TEST(thor_is_one_gpu_with_two_clocks_and_no_load_in_its_files),
      RIG_TEST(a_card_beside_thor_gets_none_of_the_module_s_sensors),
      RIG_TEST(an_engine_with_a_load_and_a_clock_is_no_second_gpu),
      RIG_TEST(an_engine_s_load_is_read_only_while_it_is_fully_on),
      RIG_TEST(an_engine_that_is_off_sends_no_zero_for_what_it_never_gives),
      RIG_TEST(a_pva_has_a_load_only_from_a_new_window_of_enabled_statistics),
      RIG_TEST(a_second_gpc_has_a_clock_only_if_it_runs),
      RIG_TEST(a_skipped_load_is_read_only_to_decide_on_pauses),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
