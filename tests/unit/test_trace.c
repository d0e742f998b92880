/* From traced kernels to an estimate, and that held against busy. */
#include "sources/nvidia/trace/timeline.h"
#include "tests/unit/rig.h"

#include <string.h>

#define ACTIVE "tegra0/percent-shader_active_estimate"
#define OCCUPANCY "tegra0/percent-shader_occupancy_estimate"
#define AT(ms) MILLISECONDS(100000 + (ms))
#define assert_near(number, expected)                                          \
  assert_true(fabs((number) - (expected)) < 1e-4)

static const struct trace_gpu xavier = {6, 7, 2048, 32, 65536, 98304, 0};
static const struct trace_gpu orin = {8, 8, 1536, 16, 65536, 167936, 1024};

static struct timeline line;
static struct trace_message message;

static void begin(void) {
  line.processes = 0;
  timeline_begin(&line, AT(0));
}

static struct trace_kernel kernel(uint64_t start, uint64_t end,
                                  uint32_t blocks) {
  return (struct trace_kernel){start, end, blocks, 32, 16, 0};
}

/* At the time `now`, a process tells of the first kernels in `message`. */
static void tell(uint64_t process, size_t kernels, uint64_t complete_until,
                 uint64_t now) {
  message.header =
      (struct trace_header){TRACE_MAGIC, xavier, process, complete_until};
  timeline_add(&line, &message, kernels, now);
}

static void ran(uint64_t process, uint64_t start, uint64_t end,
                uint32_t blocks) {
  message.kernel[0] = kernel(start, end, blocks);
  tell(process, 1, TRACE_ENDED, end);
}

static double warps_per_sm(const struct trace_gpu *gpu, uint32_t threads,
                           uint32_t registers, uint32_t shared) {
  struct trace_kernel grid = {0, 0, UINT32_MAX, threads, registers, shared};

  return (double)footprint_of(&grid, gpu).warps / WHOLE_GPU *
         gpu->threads_per_sm / 32;
}

TEST(the_tightest_limit_decides_how_many_blocks_fit) {
  assert_near(warps_per_sm(&xavier, 1, 16, 0), 32);
  assert_near(warps_per_sm(&orin, 1, 16, 0), 16);
  assert_near(warps_per_sm(&xavier, 737, 16, 0), 2 * 24);
  /* 33 registers take 1280 for a warp, and 12 of those fit each of 4 files. */
  assert_near(warps_per_sm(&xavier, 160, 33, 0), 9 * 5);
  /* 19584 bytes take 19712, of which five are just too many. */
  assert_near(warps_per_sm(&xavier, 32, 16, 19584), 4);
  /* With the reserved 1024, 32512 bytes fit five times, and one more do not. */
  assert_near(warps_per_sm(&orin, 32, 16, 32512), 5);
  assert_near(warps_per_sm(&orin, 32, 16, 32513), 4);
  assert_near(warps_per_sm(&orin, 64, UINT32_MAX, UINT32_MAX), 2);
}

TEST(kernels_of_one_process_add_up_to_at_most_the_gpu_in_any_order) {
  begin();
  ran(1, AT(400), AT(800), 5);
  ran(1, AT(0), AT(500), 2);
  ran(1, AT(100), AT(200), 1);

  struct estimate estimate = timeline_take(&line, AT(1000));

  assert_near(estimate.active, (300 * 2 + 100 * 3 + 100 * 6 + 300 * 5) / 60.0);
  assert_near(estimate.occupancy, (400 * 5 + 500 * 2 + 100) / 3840.0);
  assert_near(estimate.traced, 80);
}

TEST(processes_share_the_time_in_which_both_have_kernels) {
  begin();
  ran(1, AT(0), AT(600), 1);
  ran(2, AT(400), AT(1000), 600);
  assert_near(timeline_take(&line, AT(1000)).active,
              (400 * 1 + 200 * 3.5 + 400 * 6) / 60);
}

TEST(a_long_kernel_is_unknown_until_it_ends_and_then_counts_for_its_part) {
  begin();
  tell(1, 0, AT(100), AT(950));
  assert_true(isnan(timeline_take(&line, AT(1000)).active));
  tell(1, 0, AT(100), AT(1950));
  assert_true(isnan(timeline_take(&line, AT(2000)).active));
  ran(1, AT(100), AT(2400), 3);
  assert_near(timeline_take(&line, AT(3000)).active, 0.4 * 50);
  assert_near(timeline_take(&line, AT(4000)).active, 0);
}

TEST(the_time_after_the_last_record_is_not_idle) {
  begin();
  message.kernel[0] = kernel(AT(0), AT(600), 3);
  tell(1, 1, AT(600), AT(990));
  assert_near(timeline_take(&line, AT(1000)).active, 50);
}

TEST(a_silent_process_is_not_waited_for) {
  begin();
  tell(1, 0, AT(100), AT(100));
  ran(2, AT(0), AT(5000), 6);
  assert_near(timeline_take(&line, AT(10000)).active, 50);
}

TEST(a_loss_costs_one_interval) {
  begin();
  message.header =
      (struct trace_header){TRACE_MAGIC, xavier, 1, TRACE_ENDED, AT(300)};
  timeline_add(&line, &message, 0, AT(400));
  assert_true(isnan(timeline_take(&line, AT(1000)).active));
  timeline_add(&line, &message, 0, AT(1400));
  assert_near(timeline_take(&line, AT(2000)).active, 0);
}

/* Kernels of 3 blocks for 40 of every 100 microseconds, 100 ms to a message. */
static void run_many(unsigned messages, bool held_back) {
  for (unsigned m = 0; m < messages; m++) {
    for (unsigned k = 0; k < 1000; k++) {
      uint64_t start = AT(100 * m) + k * 100000;

      message.kernel[k] = kernel(start, start + 40000, 3);
    }
    tell(1, 1000, held_back ? AT(0) : AT(100 * m + 100), AT(100 * m + 100));
  }
}

TEST(an_interval_may_hold_more_kernels_than_the_timeline) {
  begin();
  run_many(140, false);
  assert_near(timeline_take(&line, AT(14000)).active, 0.4 * 50);

  begin();
  run_many(140, false);
  ran(2, AT(0), AT(14000), 6);
  assert_non_null(
      strstr(timeline_take(&line, AT(14000)).trouble, "came after"));
}

TEST(past_a_limit_there_is_no_estimate_until_the_next_interval) {
  begin();
  run_many(140, true);
  assert_non_null(strstr(timeline_take(&line, AT(14000)).trouble, "131072"));
  for (uint64_t process = 1; process <= TIMELINE_PROCESSES + 1; process++)
    ran(process, AT(14000), AT(14500), 6);
  assert_non_null(strstr(timeline_take(&line, AT(15000)).trouble, "256"));
  ran(1000, AT(15000), AT(15500), 6);
  assert_near(timeline_take(&line, AT(16000)).active, 50);
}

#define SIZE_OF_ONE (sizeof message.header + sizeof *message.kernel)

static void compose(void) {
  message.header = (struct trace_header){TRACE_MAGIC, xavier, 1, AT(10)};
  message.kernel[0] = kernel(AT(0), AT(10), 1);
}

static bool parses(size_t size) {
  static struct trace_message parsed;
  size_t kernels;

  return trace_parse(&message, size, AT(10), &parsed, &kernels);
}

#define assert_refused(change)                                                 \
  (compose(), message.change, assert_false(parses(SIZE_OF_ONE)))

TEST(what_cannot_be_is_refused) {
  compose();
  for (size_t size = 0; size <= SIZE_OF_ONE; size++)
    assert_int_equal(parses(size),
                     size == sizeof message.header || size == SIZE_OF_ONE);
  assert_refused(header.magic++);
  assert_refused(header.gpu.sms = 0);
  assert_refused(header.gpu.sms = UINT32_MAX);
  assert_refused(header.gpu.threads_per_sm = 31);
  assert_refused(header.complete_until = AT(1000));
  assert_refused(header.lost_at = AT(1000));
  assert_refused(kernel[0].start = AT(11));
  assert_refused(kernel[0].end = AT(1000));
  assert_refused(kernel[0].blocks = 0);
  assert_refused(kernel[0].threads_per_block = 0);
}

static void start_jetson(void) {
  rig_start(NULL);
  rig_change("device platform gk20a /sys/devices/platform/17000000.gv11b\n"
             "file is_railgated no\nfile railgate_enable 0");
}

static void report(int load, int traced, int active) {
  rig_change(
      "file /sys/devices/platform/17000000.gv11b/load %d\n"
      "file /bridges/cuda-trace/17000000.gv11b/read percent-busy_traced %d\n"
      "| percent-shader_active_estimate %d\n"
      "| percent-shader_occupancy_estimate %d\n",
      load, traced, active, active / 2);
  rig_read(10);
}

TEST(tracing_is_off_until_asked_for) {
  start_jetson();
  report(990, 100, 50);
  assert_absent(ACTIVE);
}

TEST(the_estimate_is_held_against_busy) {
  start_jetson();
  rig_option("Collect", "cuda_trace");
  report(400, 100, 60);
  assert_value(ACTIVE, 40);
  assert_value(OCCUPANCY, 30);
  report(800, 59, 20);
  assert_value(ACTIVE, 20);
  report(0, 0, 0);
  assert_value(ACTIVE, 0);

  report(800, 58, 20);
  assert_absent(ACTIVE);
  assert_absent(OCCUPANCY);
  assert_int_equal(rig_fault(ACTIVE), FAULT_WITHHELD);
  assert_value("tegra0/percent-busy_traced", 58);
  report(20, 0, 0);
  assert_absent(ACTIVE);
  report(5000, 100, 20);
  assert_absent("tegra0/percent-busy");
  assert_absent(ACTIVE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_tightest_limit_decides_how_many_blocks_fit),
      cmocka_unit_test(
          kernels_of_one_process_add_up_to_at_most_the_gpu_in_any_order),
      cmocka_unit_test(processes_share_the_time_in_which_both_have_kernels),
      cmocka_unit_test(
          a_long_kernel_is_unknown_until_it_ends_and_then_counts_for_its_part),
      cmocka_unit_test(the_time_after_the_last_record_is_not_idle),
      cmocka_unit_test(a_silent_process_is_not_waited_for),
      cmocka_unit_test(a_loss_costs_one_interval),
      cmocka_unit_test(an_interval_may_hold_more_kernels_than_the_timeline),
      cmocka_unit_test(
          past_a_limit_there_is_no_estimate_until_the_next_interval),
      cmocka_unit_test(what_cannot_be_is_refused),
      RIG_TEST(tracing_is_off_until_asked_for),
      RIG_TEST(the_estimate_is_held_against_busy),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
