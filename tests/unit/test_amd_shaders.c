/* KFD's occupancy, and when the two AMD bridges are asked and believed. */
#include "tests/unit/rig.h"

#include "sources/amd/kfd_topology.h"

#include <errno.h>
#include <string.h>

#define CARD "/sys/devices/pci0000:00/0000:03:00.0"
#define KFD "/sys/devices/virtual/kfd/kfd"
#define WAVES KFD "/proc/2001/stats_4660/cu_occupancy"
#define BURST "/bridges/amdgpu-status/0000:03:00.0/sample"
#define COUNTERS "/bridges/rocprofiler/0000:03:00.0/read"

#define ESTIMATE "amd0/percent-shader_occupancy_estimate"
#define CORES "amd0/count-shader_cores"
#define SHADERS "amd0/percent-block_shaders"

static void start(void) { rig_start("amd-mi210-shaders"); }

static void add_node(int node, int gpu_id, int location) {
  rig_change("in " KFD "/topology/nodes/%d\nfile gpu_id %d\n"
             "file properties simd_count 416\n| simd_per_cu 4\n"
             "| location_id %d\n| domain 0",
             node, gpu_id, location);
}

TEST(occupancy_is_not_passed_off_as_cores_in_use) {
  start();
  rig_read(10);
  assert_value(ESTIMATE, 100.0 * (20 + 6) / 104);
  assert_absent("amd0/percent-shader_active");
  assert_absent("amd0/percent-shader_active_estimate");
  assert_absent("amd0/percent-shader_occupancy");
}

TEST(nothing_is_read_until_asked_for) {
  rig_start("amd-navi23");
  rig_change("dir " CARD "/drm/renderD129\n"
             "file " BURST " percent-block_shaders 60");
  rig_read(10);
  assert_absent(SHADERS);
  assert_null(strstr(rig.reads.data, "kfd"));
  assert_int_equal(rig_opened(":00.0/drm"), 0);
}

TEST(partitions_add_up_and_another_gpu_does_not) {
  start();
  add_node(2, 77, 0x301);
  add_node(3, 88, 0x400);
  rig_change("file " KFD "/proc/2001/stats_77/cu_occupancy 52\n"
             "file " KFD "/proc/2001/stats_88/cu_occupancy 100");
  rig_read(10);
  assert_value(CORES, 208);
  assert_value(ESTIMATE, 100.0 * (20 + 6 + 52) / 208);
}

TEST(a_ninth_partition_is_refused_and_said) {
  start();
  for (int i = 1; i <= KFD_NODES_MAX; i++)
    add_node(1 + i, 70 + i, 0x300 + i % 8);
  rig_read(10);
  assert_absent(CORES);
  assert_absent(ESTIMATE);
  assert_int_equal(rig_logged("the limit is 8 partitions"), 1);
}

TEST(a_node_is_matched_by_its_whole_address) {
  assert_true(kfd_node_is_at(2, 0xc108, "0002:c1:01.0"));
  assert_false(kfd_node_is_at(0, 0xc108, "0002:c1:01.0"));
  assert_false(kfd_node_is_at(2, 0xc100, "0002:c1:01.0"));
  assert_true(kfd_node_is_at(0, 0x302, "0000:03:00.2"));
  assert_false(kfd_node_is_at(0, 0x303, "0000:03:00.2"));
  assert_false(kfd_node_is_at(0, 0, "gpu"));
}

TEST(rounding_up_cannot_overfill_the_gpu) {
  start();
  rig_change("file " WAVES " 99");
  rig_read(10);
  assert_value(ESTIMATE, 100);
}

TEST(a_count_beyond_the_gpu_is_refused) {
  start();
  rig_change("file " WAVES " 105");
  rig_read(10);
  assert_int_equal(rig_fault(ESTIMATE), FAULT_MALFORMED);
  assert_value(CORES, 104);
}

static int end_process(const char *path) {
  if (!strstr(path, "/2001/"))
    return 0;
  return strstr(path, "cu_occupancy") ? ENODEV : ENOENT;
}

TEST(a_process_that_ends_in_mid_read_holds_nothing) {
  start();
  rig.on_read = end_process;
  rig_read(10);
  assert_value(ESTIMATE, 100.0 * 6 / 104);
  assert_int_equal(rig_logged("kfd"), 0);
}

TEST(a_chip_without_wave_counts_is_absent_and_told_once) {
  start();
  for (int pid = 3000; pid < 3005; pid++) {
    rig_change("remove " KFD "/proc\ndir " KFD "/proc");
    rig_read(10);
    rig_change("file " KFD "/proc/%d/stats_4660/evicted_ms 0", pid);
    rig_read(10);
    assert_int_equal(rig_fault(ESTIMATE), FAULT_ABSENT);
  }
  assert_int_equal(rig_logged("does not count this chip's waves"), 1);
}

TEST(too_many_processes_are_refused_and_said) {
  start();
  for (int pid = 3000; pid < 3000 + 1022; pid++)
    rig_change("dir " KFD "/proc/%d", pid);
  rig_read(10);
  assert_value(ESTIMATE, 25);
  rig_change("dir " KFD "/proc/9999");
  rig_read(10);
  assert_absent(ESTIMATE);
  assert_int_equal(rig_logged("the limit is 1024 processes"), 1);
}

static void read_at(int busy) {
  rig_change("file " CARD "/gpu_busy_percent %d", busy);
  rig_read(10);
}

TEST(work_that_kfd_cannot_see_is_not_zero_occupancy) {
  start();
  rig_change("remove " KFD "/proc/2002\nfile " WAVES " 0");
  read_at(30); /* a sample can fall between a process's kernels */
  assert_value(ESTIMATE, 0);
  read_at(99);
  assert_int_equal(rig_fault(ESTIMATE), FAULT_WITHHELD);

  rig_change("remove " KFD "/proc/2001");
  read_at(30);
  assert_int_equal(rig_fault(ESTIMATE), FAULT_WITHHELD);
  read_at(0);
  assert_value(ESTIMATE, 0);
  assert_int_equal(rig_logged("work that KFD cannot see"), 1);
}

static unsigned questions;
static struct machine plain;

static int count_question(struct machine *m, struct channel *channel,
                          const char *request, struct buffer *answer) {
  questions += rig_is_bridge_request(channel, request);
  return plain.ask(m, channel, request, answer);
}

static void start_bridge(const char *group) {
  start();
  rig_option("Collect", group);
  rig_change("file " BURST " percent-block_shaders 60\n"
             "file " COUNTERS " percent-shader_active 12");
  plain = rig.machine;
  rig.machine.ask = count_question;
  questions = 0;
}

TEST(an_idle_gpu_has_no_register_read_after_the_first_burst) {
  start_bridge("amd_blocks");
  read_at(0);
  questions = 0;
  read_at(0);
  assert_value(ESTIMATE, 0);
  assert_int_equal(rig_opened("cu_occupancy"), 0);
  assert_value(SHADERS, 0);
  assert_int_equal(questions, 0);
  read_at(1);
  assert_value(SHADERS, 60);
  assert_int_equal(questions, 1);
}

TEST(a_chip_without_a_load_file_always_gets_one) {
  start_bridge("amd_blocks");
  rig_change("remove " CARD "/gpu_busy_percent");
  rig_read(10);
  assert_value(SHADERS, 60);
}

TEST(a_sleeping_gpu_is_left_alone_by_every_route) {
  start_bridge("amd_blocks");
  rig_option("Collect", "rocprofiler");
  rig_change("file " CARD "/power/runtime_status suspended");
  for (int i = 0; i < 3; i++) {
    rig_read(10);
    assert_int_equal(rig_opened("cu_occupancy"), 0);
    assert_int_equal(rig_opened("gpu_busy_percent"), 0);
  }
  assert_int_equal(questions, 0);
  assert_absent(SHADERS); /* no burst has shown that it can be read */
  assert_value(ESTIMATE, 0);
}

TEST(sleep_counts_as_0_only_for_counters_that_the_chip_has) {
  start_bridge("rocprofiler");
  rig_read(10);
  rig_change("file " CARD "/power/runtime_status suspended");
  rig_read(10);
  rig_read(10);
  assert_value("amd0/percent-shader_active", 0);
  assert_absent("amd0/percent-tensor_active");
}

TEST(idle_counts_as_0_only_for_blocks_that_a_burst_can_read) {
  start_bridge("amd_blocks");
  read_at(50);
  read_at(0);
  assert_value(SHADERS, 0);
  assert_absent("amd0/percent-block_rlc");
  rig_change("file " CARD "/power/runtime_status suspended");
  rig_read(10);
  assert_value(SHADERS, 0);
  assert_absent("amd0/percent-block_rlc");
  rig_change("file " CARD "/power/runtime_status active");

  rig_change("remove " BURST);
  read_at(50);
  read_at(0);
  assert_absent(SHADERS);
  rig_change("file " BURST " percent-block_shaders 3");
  read_at(0);
  assert_value(SHADERS, 3);
}

TEST(an_idle_chip_without_wave_counts_has_no_occupancy_of_0) {
  start();
  rig_change("in " KFD "\nremove proc\ndir proc\n"
             "file topology/nodes/1/properties simd_count 24\n| simd_per_cu 2\n"
             "| gfx_target_version 110003\n| location_id 768\n| domain 0");
  read_at(0);
  assert_absent(ESTIMATE);
  assert_value(CORES, 12);
}

TEST(an_idle_card_is_given_time_to_fall_asleep) {
  int rests = 0;

  start_bridge("rocprofiler");
  rig_change("file " CARD "/power/control auto\n"
             "file " CARD "/power/autosuspend_delay_ms 60000");
  for (int i = 0; i < 16; i++) {
    unsigned before = questions;

    read_at(0);
    if (rig_fault("amd0/percent-busy") == FAULT_PAUSED) {
      rests++;
      assert_int_equal(questions, before);
      assert_int_equal(rig_opened("gpu_busy_percent"), 0);
    }
  }
  assert_true(rests > 0 && questions > 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(occupancy_is_not_passed_off_as_cores_in_use),
      RIG_TEST(nothing_is_read_until_asked_for),
      RIG_TEST(partitions_add_up_and_another_gpu_does_not),
      RIG_TEST(a_ninth_partition_is_refused_and_said),
      cmocka_unit_test(a_node_is_matched_by_its_whole_address),
      RIG_TEST(rounding_up_cannot_overfill_the_gpu),
      RIG_TEST(a_count_beyond_the_gpu_is_refused),
      RIG_TEST(a_process_that_ends_in_mid_read_holds_nothing),
      RIG_TEST(a_chip_without_wave_counts_is_absent_and_told_once),
      RIG_TEST(too_many_processes_are_refused_and_said),
      RIG_TEST(work_that_kfd_cannot_see_is_not_zero_occupancy),
      RIG_TEST(an_idle_gpu_has_no_register_read_after_the_first_burst),
      RIG_TEST(a_chip_without_a_load_file_always_gets_one),
      RIG_TEST(a_sleeping_gpu_is_left_alone_by_every_route),
      RIG_TEST(sleep_counts_as_0_only_for_counters_that_the_chip_has),
      RIG_TEST(idle_counts_as_0_only_for_blocks_that_a_burst_can_read),
      RIG_TEST(an_idle_chip_without_wave_counts_has_no_occupancy_of_0),
      RIG_TEST(an_idle_card_is_given_time_to_fall_asleep),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
