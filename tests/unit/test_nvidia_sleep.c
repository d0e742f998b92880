/* NVML's samples pause only on a GPU that can sleep. */
#include "tests/unit/rig.h"

#define DEVICE "/sys/bus/pci/devices/0000:01:00.0"
#define POWER "/proc/driver/nvidia/gpus/0000:01:00.0/power"
#define SAMPLE "/bridges/nvml/0000:01:00.0/sample"

static void start_idle(const char *board) {
  rig_start(board);
  rig_change("file " DEVICE "/power/control auto\nfile " SAMPLE
             " percent-busy 0");
}

/* Ten idle samples begin a pause, which lasts for the timer and 1 s more. */
static int seconds_paused(void) {
  int paused = 0;

  for (int second = 0; second < 27; second++) {
    rig_read(1);
    paused += rig_fault("nvidia0/percent-busy") == FAULT_PAUSED;
  }
  return paused;
}

TEST(a_card_pauses_only_if_its_driver_has_enabled_runtime_d3) {
  static const struct {
    const char *status;
    int suspended_ms, paused;
  } cases[] = {{"Enabled (fine-grained)", 0, 16},
               {"Enabled (coarse-grained)", 0, 16},
               {"Disabled by default", 900, 0},
               {"Disabled", 900, 0},
               {"Not supported", 900, 0},
               {"?", 0, 0},
               {"?", 900, 16}};

  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    start_idle("nvidia-pc");
    rig_change("file " POWER " Runtime D3 status:          %s\n"
               "| Tegra iGPU Rail-Gating:     Disabled\n"
               "file " DEVICE "/power/runtime_suspended_time %d",
               cases[i].status, cases[i].suspended_ms);
    assert_int_equal(seconds_paused(), cases[i].paused);
  }
}

TEST(thor_pauses_briefly_and_only_while_it_can_be_gated) {
  static const struct {
    const char *second_line;
    int cuda_users, paused;
  } cases[] = {{"Tegra iGPU Rail-Gating:     Enabled", 0, 3},
               {"Tegra iGPU Rail-Gating:     Enabled", 2, 0},
               {"Tegra iGPU Rail-Gating:     Disabled", 0, 0},
               {"Video Memory:               Active", 0, 16}, /* driver 580 */
               {"Video Memory:               Active", 2, 0}};

  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    start_idle("agx-thor-r38");
    rig_change("file " POWER
               " Runtime D3 status:          Enabled (fine-grained)\n| %s\n"
               "file /sys/module/nvidia_uvm/refcnt %d",
               cases[i].second_line, cases[i].cuda_users);
    assert_int_equal(seconds_paused(), cases[i].paused);
  }
}

TEST(a_busy_card_does_not_pause_when_its_load_is_skipped) {
  start_idle("nvidia-pc");
  rig_option("Skip", "load");
  rig_change("file " SAMPLE " percent-busy 100");
  for (int second = 0; second < 15; second++) {
    rig_read(1);
    assert_value("nvidia0/temperature-core", 57);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_card_pauses_only_if_its_driver_has_enabled_runtime_d3),
      RIG_TEST(thor_pauses_briefly_and_only_while_it_can_be_gated),
      RIG_TEST(a_busy_card_does_not_pause_when_its_load_is_skipped),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
