/* Vivante under etnaviv: the idle register, and sampling it on a simulated GPU
 * whose cores a read resumes. Hours pass on the board's clock. */
#include "plugin/collector/task.h"
#include "tests/unit/rig.h"

#include <errno.h>
#include <string.h>

#define BOARD "imx8mp-etnaviv"
#define CORES "/sys/bus/platform/drivers/etnaviv-gpu/"
#define CORE_3D CORES "38000000.gpu"
#define GPU_FILE "/sys/kernel/debug/dri/1/gpu"
#define BUSY "vivante0/percent-busy"

/* Only the 3D core has work. */
static struct {
  double period, work; /* `work` seconds of each period are busy */
  double until;        /* when the load ends */
  double timer;
  double touched;
  double idle_core_awake; /* seconds, so far */
  unsigned reads, wakes;
  int error;
} gpu;

static struct task *task;
static struct shared_pause shared_pause;

static double last_work(double now) {
  double end = fmin(now, gpu.until);
  double into = fmod(end, gpu.period);

  return into < gpu.work ? end : end - into + gpu.work;
}

static bool is_awake(bool is_3d, double now) {
  return now - fmax(gpu.touched, is_3d ? last_work(now) : -1e9) < gpu.timer;
}

static int play_gpu(const char *path) {
  double now = rig.board->time;

  if (strstr(path, "runtime_status"))
    rig_change("file %s %s", path,
               is_awake(starts_with(path, CORE_3D), now) ? "active"
                                                         : "suspended");
  if (strcmp(path, GPU_FILE) != 0)
    return 0;
  if (gpu.error)
    return gpu.error;
  gpu.reads++;
  gpu.wakes += !is_awake(true, now);
  gpu.idle_core_awake += fmin(gpu.timer, now - gpu.touched);
  gpu.touched = now;
  rig_change("file %s 38000000.gpu Status:\n| model: 0x7000\n| idle: %s", path,
             last_work(now) == now ? "0x7ffffff2" : "0x7ffffffe");
  return 0;
}

static int stop(void **state) {
  task_destroy(task);
  task = NULL;
  return rig_stop(state);
}

static void simulate(double sample_interval, double period, double share,
                     double timer) {
  const struct reader *reader;

  stop(NULL);
  rig_start(BOARD);
  rig_change("file " CORE_3D "/power/autosuspend_delay_ms %.0f", timer * 1000);
  rig.on_read = play_gpu;
  memset(&gpu, 0, sizeof gpu);
  gpu.period = period;
  gpu.work = period * share;
  gpu.until = INFINITY;
  gpu.timer = timer;
  for (size_t i = 0; (reader = reader_at(i)); i++)
    if (strcmp(reader->name, "etnaviv") == 0)
      break;
  task =
      task_create(reader, &rig.machine, &rig.options.settings, &shared_pause);
  task->request =
      (struct read_request){.gpu = {driver_at(0), "38000000.gpu", CORE_3D},
                            .present = true,
                            .interval = 10,
                            .sample_interval = sample_interval};
  task_read(task);
}

static double next_busy(void) {
  return values_number(rig_run_interval(task), M_BUSY);
}

/* The manual's bound on the standard error is 50 / sqrt(samples). */
static void check_load_of_30(double sample_interval, double samples,
                             double period) {
  const double reports = 120;
  double sum = 0;
  double squares = 0;

  simulate(sample_interval, period, 0.3, 0.2);
  for (int i = 0; i < reports; i++) {
    double error = next_busy() - 30;

    sum += error;
    squares += error * error;
  }
  assert_true(sqrt(squares / reports) < 50 / sqrt(samples));
  assert_true(fabs(sum / reports) < 3 * 50 / sqrt(samples * reports));
  assert_int_equal(gpu.wakes, 0);
}

TEST(a_known_load_comes_out_within_the_sampling_error) {
  static const double periods[] = {1.0 / 60, 1, 7};

  for (size_t i = 0; i < COUNT_OF(periods); i++) {
    check_load_of_30(1, 10, periods[i]);
    check_load_of_30(0.1, 20, periods[i]);
  }
}

TEST(an_idle_gpu_falls_asleep_and_is_then_left_alone) {
  static const double timers[] = {0.2, 5};

  for (size_t i = 0; i < COUNT_OF(timers); i++) {
    simulate(0.1, 1.0 / 60, 0.3, timers[i]);
    gpu.until = 10;
    for (int report = 0; report < 3; report++)
      next_busy();
    assert_true(gpu.reads > 0);
    gpu.reads = 0;
    for (int report = 0; report < 10; report++)
      assert_true(next_busy() == 0);
    assert_int_equal(gpu.reads + gpu.wakes, 0);
  }
}

static double idle_core_awake_share(double sample_interval) {
  simulate(sample_interval, 1.0 / 60, 0.9, 0.2);
  for (int i = 0; i < 30; i++)
    next_busy();
  return gpu.idle_core_awake / 300;
}

TEST(an_idle_core_beside_a_busy_one_sleeps_most_of_the_time) {
  assert_in_range(100 * idle_core_awake_share(1), 18, 20);
  assert_in_range(100 * idle_core_awake_share(0.1), 36, 40);
}

TEST(samples_of_sleep_alone_are_no_load) {
  simulate(1, 10, 0.3, 0.2);
  gpu.error = EACCES;
  assert_true(isnan(next_busy()));
  assert_int_equal(values_find(&task->result.values, M_BUSY, "")->cause.fault,
                   FAULT_DENIED);
  gpu.until = 3;
  assert_true(isnan(next_busy()));
}

TEST(each_model_has_its_mask) {
  static const struct {
    const char *lines;
    double busy;
  } cases[] = {
      {"model: 0x1000\n| idle: 0x7ffffffe\n| FE is not idle\n| DMA is running",
       0},
      {"model: 0x9200\n| idle: 0x7fffffff\n| DMA seems to be stuck", 0},
      {"model: 0x7000\n| idle: 0x7fffbffe\n| MC is not idle", 0},
      {"model: 0x7000\n| idle: 0xffffffff\n| AXI low power mode", 0},
      {"model: 0x7000\n| idle: 0x7ffffff2", 100},
      {"model: 0x8000\n| idle: 0x7ffdfffe", 100},
      {"model: 0x7000\n| idle: 0x000000fe", 100},
      {"model: 0x600\n| idle: 0x000000fe", 0},
      {"model: 0x300\n| idle: 0x000000fe\n| VG is not idle", 0},
      {"model: 0x600\n| idle: 0x000000f2", 100},
      {"idle: 0x000000fe\n| FE is not idle", 0},
      {"idle: 0x000000fa\n| FE is not idle\n| PE is not idle", 100},
      {"model: 0x7000\n| axi: 0x00000000", NAN},
      {"model: 0x7000\n| 38008000.gpu Status:\n| idle: 0x7fffffff", NAN},
      {"model: 0x7000\n| idle: 0x7fffffzz", NAN},
  };

  rig_start(BOARD);
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    rig_change("file " GPU_FILE " 38000000.gpu Status:\n| %s", cases[i].lines);
    rig_read(10);
    assert_value(BUSY, cases[i].busy);
    assert_value("vivante0/percent-engine_38000000_gpu", cases[i].busy);
    assert_absent("vivante0/percent-engine_38500000_npu");
    assert_value("vivante0/gauge-up", 1);
  }
}

#define SHADERS "vivante0/percent-block_shaders"
#define NPU "vivante0/percent-block_npu_"

static void set_idle_registers(unsigned gpu_3d, unsigned npu) {
  rig_change("file " GPU_FILE " 38000000.gpu Status:\n| model: 0x7000\n"
             "| idle: %#x\n| 38500000.npu Status:\n| model: 0x8000\n"
             "| idle: %#x",
             gpu_3d, npu);
}

TEST(each_unit_is_its_own_bit_of_its_own_core) {
  static const struct {
    unsigned gpu_3d, npu;
    double shaders, npu_busy, neural, tensor, npu_shaders;
  } cases[] = {
      {0x7ffffff6, 0x7ffffffe, 100, 0, 0, 0, 0},
      {0x7ffffffa, 0x7ffffffe, 0, 0, 0, 0, 0},
      {0x7ffffffe, 0x7ffdfffe, 0, 100, 100, 0, 0},
      {0x7ffffffe, 0x7ffbfffe, 0, 100, 0, 100, 0},
      {0x7ffffffe, 0x7ffffff6, 0, 100, 0, 0, 100},
      {0x7ff9fffe, 0x7ffffffe, 0, 0, 0, 0, 0},
  };

  rig_start(BOARD);
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    set_idle_registers(cases[i].gpu_3d, cases[i].npu);
    rig_read(10);
    assert_value(SHADERS, cases[i].shaders);
    assert_value("vivante0/percent-engine_npu", cases[i].npu_busy);
    assert_value(NPU "neural", cases[i].neural);
    assert_value(NPU "tensor", cases[i].tensor);
    assert_value(NPU "shaders", cases[i].npu_shaders);
    assert_int_equal(rig_opened("/gpu"), 1);
  }
}

TEST(a_2d_core_has_no_shaders_and_an_old_kernel_names_them) {
  rig_start(BOARD);
  rig_change("file " GPU_FILE " 38000000.gpu Status:\n| model: 0x320\n"
             "| major_features: 0xe02c2ee9\n| idle: 0x7ffffff8");
  rig_read(10);
  assert_value(BUSY, 100);
  assert_absent(SHADERS);
  rig_change("file " GPU_FILE " 38000000.gpu Status:\n| idle: 0xf6\n"
             "| SH is not idle");
  rig_read(10);
  assert_value(SHADERS, 100);
}

static void set_jobs(int of_3d_core) {
  rig_change("file " CORE_3D "/power/runtime_usage %d\n"
             "file " CORE_3D "/power/control auto",
             of_3d_core);
}

static void check_units_are_read_for_jobs_only(void) {
  set_jobs(1);
  rig_read(10);
  rig_read(10);
  assert_value(SHADERS, 100);
  assert_int_equal(rig_opened("/gpu"), 1);
  set_jobs(0);
  rig_read(10);
  assert_value(SHADERS, 0);
  assert_int_equal(rig_opened("/gpu"), 0);

  /* The zeros would be all that is left of the series. */
  set_jobs(1);
  rig_change("error " GPU_FILE " EIO");
  rig_read(10);
  set_jobs(0);
  rig_read(10);
  assert_absent(SHADERS);
}

TEST(with_a_usage_count_a_single_core_gives_its_units) {
  rig_start(BOARD);
  rig_change("remove " CORES "38008000.gpu\nremove " CORES "38500000.npu");
  check_units_are_read_for_jobs_only();
  assert_absent(NPU "neural");
}

TEST(with_usage_counts_the_units_of_several_cores_must_be_asked_for) {
  rig_start(BOARD);
  rig_change("file " CORES "38008000.gpu/power/runtime_usage 0\n"
             "file " CORES "38500000.npu/power/runtime_usage 0");
  set_jobs(1);
  rig_read(10);
  rig_read(10);
  assert_absent(SHADERS);
  assert_int_equal(rig_opened("/gpu"), 0);

  rig_restart();
  rig_option("Collect", "idle_register");
  check_units_are_read_for_jobs_only();
}

TEST(the_clock_allows_for_heat_once) {
  static const struct {
    const char *features;
    int state;
    double clock;
  } cases[] = {
      {"minor_features2: 0xca110080", 0, 1e9},
      {"minor_features2: 0xca110080", 2, 1e9 / 4},
      {"minor_features2: 0xca110080", 6, 1e9 / 64},
      {"minor_features2: 0xca110080", 7, NAN},
      {"minor_features2: 0xca114080", 2, 1e9}, /* the rate itself is lowered */
      {"features", 0, 1e9},
      {"features", 2, NAN},
  };

  rig_start(BOARD);
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    rig_change("file /sys/class/thermal/cooling_device0/cur_state %d\n"
               "file " GPU_FILE " 38000000.gpu Status:\n| model: 0x7000\n"
               "| %s\n| idle: 0x7fffffff",
               cases[i].state, cases[i].features);
    rig_read(10);
    assert_value("vivante0/frequency-core", cases[i].clock);
  }
  assert_int_equal(rig_logged("the core is throttled"), 1);
}

TEST(time_powered_is_not_a_load) {
  rig_start(BOARD);
  rig_change("error /sys/kernel/debug EACCES");
  rig_read(10);
  rig_read(10);
  assert_value("vivante0/percent-awake", 100);
  assert_value("vivante0/percent-awake_38500000_npu", 20);
  assert_int_equal(rig_fault(BUSY), FAULT_DENIED);
  assert_value("vivante0/gauge-up", 1);
}

TEST(a_sleeping_gpu_has_memory_and_temperature) {
  rig_start(BOARD);
  rig_change("file " CORE_3D "/power/runtime_status suspended");
  rig_read(10);
  assert_int_equal(rig_opened("/gpu"), 0);
  assert_value(BUSY, 0);
  assert_value("vivante0/percent-engine_38500000_npu", 0);
  assert_value("vivante0/frequency-core", 0);
  assert_value("vivante0/memory-used", 8294400 + 4096);
  assert_value("vivante0/temperature-zone_soc_thermal", 70);
}

TEST(the_files_are_found_by_the_name_of_their_node_too) {
  rig_start(BOARD);
  rig_change("remove /sys/bus/platform/drivers/etnaviv\n"
             "in /sys/kernel/debug/dri\n"
             "file 0/name msm dev=30000000.display\nfile 0/gpu\n"
             "file 1/name etnaviv dev=etnaviv unique=etnaviv");
  rig_read(10);
  assert_value(BUSY, 100);
  assert_value("vivante0/memory-used", 8294400 + 4096);
  assert_int_equal(rig_opened("dri/0/gpu"), 0);
}

TEST(skipped_groups_are_not_read) {
  rig_start(BOARD);
  rig_option("Skip", "load", "engines", "memory");
  rig_read(10);
  assert_int_equal(rig_opened("/gpu") + rig_opened("/gem"), 0);
  assert_value("vivante0/gauge-awake", 1);
}

TEST(a_change_of_driver_keeps_the_instance) {
  rig_start(BOARD);
  rig_read(10);
  assert_value("host/count-gpus", 1);
  rig_change("remove /sys/bus/platform/drivers/etnaviv-gpu\n"
             "device platform galcore /sys/devices/platform/40000000.gpu\n"
             "ramp /sys/kernel/debug/gc/idle On: {0+1} ns\n| Off: {0+3} ns\n"
             "| Idle: 0 ns\n| Suspend: 0 ns");
  for (int i = 0; i < 3; i++)
    rig_read(10);
  assert_value("host/count-gpus", 1);
  assert_value(BUSY, 25);
}

#define SIMULATION(name) cmocka_unit_test_teardown(name, stop)

int main(void) {
  const struct CMUnitTest tests[] = {
      SIMULATION(a_known_load_comes_out_within_the_sampling_error),
      SIMULATION(an_idle_gpu_falls_asleep_and_is_then_left_alone),
      SIMULATION(an_idle_core_beside_a_busy_one_sleeps_most_of_the_time),
      SIMULATION(samples_of_sleep_alone_are_no_load),
      RIG_TEST(each_model_has_its_mask),
      RIG_TEST(each_unit_is_its_own_bit_of_its_own_core),
      RIG_TEST(a_2d_core_has_no_shaders_and_an_old_kernel_names_them),
      RIG_TEST(with_a_usage_count_a_single_core_gives_its_units),
      RIG_TEST(with_usage_counts_the_units_of_several_cores_must_be_asked_for),
      RIG_TEST(the_clock_allows_for_heat_once),
      RIG_TEST(time_powered_is_not_a_load),
      RIG_TEST(a_sleeping_gpu_has_memory_and_temperature),
      RIG_TEST(the_files_are_found_by_the_name_of_their_node_too),
      RIG_TEST(skipped_groups_are_not_read),
      RIG_TEST(a_change_of_driver_keeps_the_instance),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
