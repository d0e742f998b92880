/* Jetsons seen in part: from a container, or in a copy made by hand. */
#include "tests/unit/rig.h"

#define DRIVER_DIR "/sys/bus/platform/drivers/gk20a"
#define NANO DRIVER_DIR "/57000000.gpu"
#define DEVFREQ "/sys/class/devfreq"
#define DEBUG "/sys/kernel/debug"

static void start_with(const char *address) {
  rig_start(NULL);
  rig_change("in " DRIVER_DIR "/%s\nfile load 150\nfile is_railgated no\n"
             "file tpc_fs_mask 0x7",
             address);
}

TEST(without_the_device_tree_a_chip_is_known_by_its_address) {
  static const struct {
    const char *address;
    double sms;
  } cases[] = {{"57000000.gpu", 3},   {"17000000.gp10b", 3},
               {"17000000.gv11b", 6}, {"17000000.ga10b", 6},
               {"17000000.gpu", 6},   {"18000000.gpu", NAN}};

  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    start_with(cases[i].address);
    rig_read(10);
    assert_value("tegra0/count-shader_cores", cases[i].sms);
  }
}

TEST(without_gpu_powered_on_only_a_load_shows_that_the_gpu_runs) {
  start_with("57000000.gpu");
  rig_change("file " NANO "/load 0");
  rig_read(10);
  assert_int_equal(rig_opened("tpc_fs_mask"), 0);

  rig_change("in " NANO "\nfile load 1\nerror is_railgated EIO");
  rig_read(10);
  assert_int_equal(rig_opened("tpc_fs_mask"), 0);

  rig_change("mend " NANO "/is_railgated");
  rig_read(10);
  assert_value("tegra0/count-shader_cores", 3);
}

TEST(thor_s_clocks_may_be_in_their_class_alone) {
  rig_start(NULL);
  rig_change("device pci nvidia /sys/devices/pci0000:00/0000:01:00.0\n"
             "device pci nvidia /sys/devices/pci0005:00/0005:01:00.0\n"
             "file " DEVFREQ "/gpu-gpc-0/cur_freq 315000000\n"
             "file " DEVFREQ "/gpu-nvd-0/cur_freq 801000000\n"
             "file " DEVFREQ "/bwmgr/cur_freq 2750000000");
  rig_read(10);
  assert_value("nvidia0/frequency-core", 315e6);
  assert_value("nvidia0/frequency-engine_video", 801e6);
  assert_value("nvidia0/frequency-memory", 2750e6);
  assert_absent("nvidia1/frequency-core");
  assert_absent("nvidia1/frequency-memory");
}

TEST(an_engine_may_be_in_the_devfreq_class_alone) {
  start_with("17000000.gpu");
  rig_change("in " DEVFREQ "/15480000.nvdec\nfile cur_freq 115200000\n"
             "file device/power/runtime_status active\n"
             "file " DEBUG "/tegra-host1x/actmon/nvdec/module0/usage 400");
  rig_read(10);
  assert_value("tegra0/frequency-engine_nvdec", 115.2e6);
  assert_value("tegra0/percent-engine_nvdec", 40);
}

TEST(without_runtime_pm_an_engine_is_on_while_its_clock_has_users) {
  start_with("17000000.gpu");
  rig_change("in " DEBUG "\nfile bpmp/debug/clk/nvenc/rate 499200000\n"
             "file tegra-host1x/actmon/nvenc/module0/usage 10");
  for (int users = 0; users <= 2; users++) {
    rig_change("file " DEBUG "/clk/nvenc/clk_enable_count %d", users);
    rig_read(10);
    assert_value("tegra0/gauge-engine_nvenc_awake", users > 0);
    assert_value("tegra0/frequency-engine_nvenc", users ? 499.2e6 : 0);
    assert_value("tegra0/percent-engine_nvenc", users ? 1 : 0);
    assert_int_equal(rig_opened("usage"), users > 0);
  }
}

TEST(a_clock_adds_no_engine_to_those_on_the_bus) {
  rig_start("xavier-nx-r35");
  rig_change("file " DEBUG "/clk/ofa/clk_enable_count 0\n"
             "file " DEBUG "/clk/vic/clk_enable_count 0");
  rig_read(10);
  assert_label_absent("tegra0/gauge-engine_ofa_awake");
  assert_value("tegra0/gauge-engine_vic_awake", 1);
}

TEST(the_memory_clock_may_be_the_kernel_s_alone) {
  start_with("57000000.gpu");
  rig_change("file " DEBUG "/clk/emc/clk_rate 1600000000");
  rig_read(10);
  assert_value("tegra0/frequency-memory", 1600e6);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(without_the_device_tree_a_chip_is_known_by_its_address),
      RIG_TEST(without_gpu_powered_on_only_a_load_shows_that_the_gpu_runs),
      RIG_TEST(thor_s_clocks_may_be_in_their_class_alone),
      RIG_TEST(an_engine_may_be_in_the_devfreq_class_alone),
      RIG_TEST(without_runtime_pm_an_engine_is_on_while_its_clock_has_users),
      RIG_TEST(a_clock_adds_no_engine_to_those_on_the_bus),
      RIG_TEST(the_memory_clock_may_be_the_kernel_s_alone),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
