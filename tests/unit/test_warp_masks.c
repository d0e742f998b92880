/* The reader of the group warp_masks. Its bridge's answers come from the board;
 * tests/system/test_warp_masks.py runs the real bridge. */
#include "tests/unit/rig.h"

#define GPU "/sys/devices/platform/17000000.gv11b"
#define ANSWERS "/bridges/warp-masks/17000000.gv11b"
#define ACTIVE "tegra0/percent-shader_active_estimate"
#define OCCUPANCY "tegra0/percent-shader_occupancy_estimate"

static void set_answer(const char *request, int active) {
  rig_change("file " ANSWERS "/%s percent-shader_active_estimate %d\n"
             "| percent-shader_occupancy_estimate %g",
             request, active, active / 2.0);
}

static void start(void) {
  rig_start("xavier-warp-masks");
  set_answer("read", 0);
}

static void report(int load, int active) {
  rig_change("file " GPU "/load %d", load);
  set_answer("sample", active);
  rig_read(10);
}

static void set_trace(int traced, int active) {
  rig_change(
      "file /bridges/cuda-trace/17000000.gv11b/read percent-busy_traced %d\n"
      "| percent-shader_active_estimate %d",
      traced, active);
}

TEST(a_burst_is_asked_for_only_while_the_gpu_is_awake_and_busy) {
  start();
  report(1, 10);
  assert_value(ACTIVE, 10);
  report(0, 10);
  assert_value(ACTIVE, 0);

  rig_change("file " GPU "/is_railgated yes");
  report(990, 10);
  assert_value(ACTIVE, 0);
  assert_int_equal(rig_opened("/load"), 0);
}

TEST(without_the_load_nothing_is_known) {
  start();
  report(1001, 50);
  assert_int_equal(rig_fault(ACTIVE), FAULT_RANGE);
  rig_change("error " GPU "/load EIO");
  rig_read(10);
  assert_int_equal(rig_fault(OCCUPANCY), FAULT_IO);
  report(990, 50);
  assert_value(OCCUPANCY, 25);
}

TEST(masks_that_stay_empty_on_a_busy_gpu_are_withheld) {
  start();
  report(499, 0);
  assert_value(ACTIVE, 0);
  report(500, 0);
  assert_int_equal(rig_fault(ACTIVE), FAULT_WITHHELD);
  assert_int_equal(rig_fault(OCCUPANCY), FAULT_WITHHELD);
  assert_int_equal(rig_logged("no warp was seen"), 1);
}

/* The excess is 70 x (1 - (255/256)^n), which passes 20 when n is 86. */
/* After n bursts, a moving mean has reached 1 - (255/256)^n of its value. Here
 * 70 - 30 / 2 times that exceeds 5 from n = 25. */
TEST(masks_that_keep_ended_warps_are_no_longer_read) {
  start();
  for (int burst = 1; burst <= 25; burst++) {
    report(300, 100);
    assert_value(ACTIVE, 100);
  }
  report(300, 10);
  assert_absent(ACTIVE);
  report(0, 0);
  assert_absent(ACTIVE);
  assert_int_equal(rig_logged("more work than the GPU had"), 1);
}

/* 16 - 1 / 2 times that share exceeds 5 from n = 100. */
TEST(one_stale_mask_in_six_is_noticed_at_a_low_load) {
  start();
  for (int burst = 1; burst <= 100; burst++)
    report(10, 17);
  assert_value(ACTIVE, 17);
  report(10, 17);
  assert_absent(ACTIVE);
}

TEST(single_bursts_may_show_more_than_the_load) {
  start();
  for (int burst = 0; burst < 400; burst++) {
    report(300, burst % 10 < 3 ? 100 : 0);
    assert_value(ACTIVE, burst % 10 < 3 ? 100 : 0);
  }
}

TEST(the_masks_outrank_a_trace_and_neither_withholds_the_others_value) {
  start();
  rig_option("Collect", "cuda_trace");
  set_trace(99, 40);
  report(990, 50);
  assert_value(ACTIVE, 50);

  set_trace(0, 0); /* the application is not traced */
  report(990, 50);
  assert_value(ACTIVE, 50);

  rig_change("file " ANSWERS "/sample ! a bus error");
  set_trace(99, 40);
  rig_read(10);
  assert_value(ACTIVE, 40);
  set_trace(99, 0);
  rig_read(10);
  assert_value(ACTIVE, 0);
  set_trace(0, 40);
  rig_read(10);
  assert_absent(ACTIVE);
}

TEST(an_unknown_release_or_chip_is_refused_with_one_line) {
  static const char *const cases[][2] = {
      {"file /etc/nv_tegra_release # R39 (release), REVISION: 2.0",
       "not been checked against this release"},
      {"remove /etc/nv_tegra_release", "needs /etc/nv_tegra_release"},
      {"file " GPU "/of_node/compatible \"nvidia,gv11b-vgpu\\0\"",
       "does not know this chip"},
  };

  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    start();
    rig_change("%s", cases[i][0]);
    report(990, 50);
    report(0, 0);
    assert_absent(ACTIVE);
    assert_value("tegra0/percent-busy", 0);
    assert_int_equal(rig_logged(cases[i][1]), 1);
    rig_stop(NULL);
  }
}

TEST(the_release_is_known_even_if_the_inventory_is_skipped) {
  start();
  rig_option("Skip", "info");
  report(990, 50);
  assert_value(ACTIVE, 50);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_burst_is_asked_for_only_while_the_gpu_is_awake_and_busy),
      RIG_TEST(without_the_load_nothing_is_known),
      RIG_TEST(masks_that_stay_empty_on_a_busy_gpu_are_withheld),
      RIG_TEST(masks_that_keep_ended_warps_are_no_longer_read),
      RIG_TEST(one_stale_mask_in_six_is_noticed_at_a_low_load),
      RIG_TEST(single_bursts_may_show_more_than_the_load),
      RIG_TEST(
          the_masks_outrank_a_trace_and_neither_withholds_the_others_value),
      RIG_TEST(an_unknown_release_or_chip_is_refused_with_one_line),
      RIG_TEST(the_release_is_known_even_if_the_inventory_is_skipped),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
