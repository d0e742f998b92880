/* Sampling and resting, on a simulated card whose reads restart its 5 s idle
 * timer. Hours pass on the board's clock. */
#include "plugin/collector/task.h"
#include "tests/unit/rig.h"

#include <string.h>

#define CARD "/sys/bus/pci/drivers/amdgpu/0000:03:00.0"

static struct {
  double period, work, phase; /* `work` seconds of each period are busy */
  double until;               /* when the load ends */
  bool held_awake;            /* as by a display */
  double touched;
  unsigned wakes, touches;
} card;

static struct task *task;
static struct shared_pause shared_pause;

static double last_work(double now) {
  double end = now < card.until ? now : card.until;
  double into = fmod(end + card.phase, card.period);

  return into < card.work ? end : end - into + card.work;
}

static bool is_asleep(double now) {
  return !card.held_awake && now - fmax(card.touched, last_work(now)) > 5;
}

static int play_card(const char *path) {
  double now = rig.board->time;

  if (strstr(path, "runtime_status")) {
    rig_change("file %s %s", path, is_asleep(now) ? "suspended" : "active");
  } else if (strstr(path, "_percent") || strstr(path, "_input")) {
    card.wakes += is_asleep(now);
    card.touches++;
    card.touched = now;
    if (strstr(path, "gpu_busy"))
      rig_change("file %s %d", path, last_work(now) == now ? 100 : 0);
  }
  return 0;
}

static int stop(void **state) {
  task_destroy(task);
  task = NULL;
  return rig_stop(state);
}

static void start(double interval, double period, double work, double phase) {
  const struct reader *reader;

  stop(NULL);
  rig_start(NULL);
  rig_change("in " CARD "\nfile power/autosuspend_delay_ms 5000\n"
             "file hwmon/hwmon0/freq1_input 500000000\n"
             "file hwmon/hwmon0/temp1_input 40000");
  rig.on_read = play_card;
  memset(&card, 0, sizeof card);
  card.period = period;
  card.work = work;
  card.phase = phase;
  card.until = INFINITY;

  for (size_t i = 0; (reader = reader_at(i)); i++)
    if (reader->primary && name_index(reader->drivers, "amdgpu") >= 0)
      break;
  task =
      task_create(reader, &rig.machine, &rig.options.settings, &shared_pause);
  task->request =
      (struct read_request){.gpu = {driver_at(0), "0000:03:00.0", CARD},
                            .present = true,
                            .interval = interval,
                            .sample_interval = 1};
  board_set_time(rig.board, phase / 1000); /* seeds the sampler */
  task_read(task);
}

static const struct values *next_report(void) {
  double end = rig.board->time + task->request.interval;

  assert_true(end < 86400); /* or a test waits for what never comes */
  return rig_run_interval(task);
}

static void check_load_of_30(double period, double work) {
  for (int step = 0; step < 10; step++) {
    double sum = 0;
    double peak = 0;
    int known = 0;

    start(10, period, work, period * step / 10);
    for (int i = 0; i < 180; i++) {
      const struct values *values = next_report();
      double busy = values_number(values, M_BUSY);

      sum += isnan(busy) ? 0 : busy;
      known += !isnan(busy);
      peak = fmax(peak, values_number(values, M_BUSY_PEAK));
    }
    assert_in_range(known, 175, 180);
    assert_float_equal((float)(sum / known), 30, 5);
    assert_true(peak == 100);
    assert_int_equal(card.wakes, 0);
  }
}

TEST(three_seconds_in_ten_read_30_at_any_phase) { check_load_of_30(10, 3); }

TEST(a_load_at_the_sampling_rate_reads_30_at_any_phase) {
  check_load_of_30(1, 0.3);
}

TEST(a_load_at_a_frame_rate_reads_30_at_any_phase) {
  check_load_of_30(1.0 / 30, 0.01);
}

TEST(an_idle_gpu_is_asleep_within_20_seconds_and_is_not_woken) {
  static const double intervals[] = {0.5, 1, 2, 5, 10, 60};

  for (size_t i = 0; i < COUNT_OF(intervals); i++) {
    const struct values *values = NULL;

    start(intervals[i], 10, 3, (double)i);
    card.until = 63;
    while (rig.board->time < 300)
      values = next_report();
    assert_true(card.touched + 5 < last_work(300) + 20);
    assert_int_equal(card.wakes, 0);
    assert_null(task->result.down_reason);
    assert_true(values_number(values, M_BUSY) == 0);
    assert_true(values_number(values, M_CLOCK_CORE) == 0);
    assert_true(values_number(values, M_AWAKE_SHARE) == 0);
    assert_true(isnan(values_number(values, M_TEMPERATURE_CORE)));
  }
}

/* Reports with a load, up to the next rest. The rest itself has no value. */
static unsigned idle_run(void) {
  unsigned run = 0;

  while (isnan(values_number(&task->result.values, M_BUSY)))
    next_report();
  for (; values_number(&task->result.values, M_BUSY) == 0; next_report())
    run++;
  assert_null(task->result.down_reason);
  return run;
}

TEST(rests_that_end_awake_grow_rarer_until_the_gpu_sleeps) {
  static const unsigned runs[] = {10, 20, 40, 80, 160, 300, 300};

  start(1, 10, 0, 5);
  card.until = 0;
  card.held_awake = true;
  for (size_t i = 0; i < COUNT_OF(runs); i++)
    assert_int_equal(idle_run(), runs[i]);

  card.held_awake = false;
  while (values_number(next_report(), M_AWAKE) == 1)
    ;
  card.held_awake = true;
  next_report();
  assert_int_equal(idle_run(), 10);
}

TEST(a_gpu_that_may_not_sleep_is_never_rested) {
  start(1, 10, 0, 5);
  card.until = 0;
  card.held_awake = true;
  rig_change("file " CARD "/power/control on");
  task->request.discovery++;
  for (int i = 0; i < 50; i++)
    assert_true(values_number(next_report(), M_TEMPERATURE_CORE) == 40);
}

TEST(every_slot_has_one_sample_and_missed_ones_are_not_made_up) {
  struct slots slots;

  slots_start(&slots, 100, 0.5, 1);
  for (int i = 0; i < 1000; i++) {
    assert_int_equal((int)((slots.due - 100) / 0.5), i);
    slots_advance(&slots, slots.due);
  }
  slots_advance(&slots, 5000);
  assert_true(slots.due >= 5000 && slots.due < 5000.5);
}

#define PACE_TEST(name) cmocka_unit_test_teardown(name, stop)

int main(void) {
  const struct CMUnitTest tests[] = {
      PACE_TEST(three_seconds_in_ten_read_30_at_any_phase),
      PACE_TEST(a_load_at_the_sampling_rate_reads_30_at_any_phase),
      PACE_TEST(a_load_at_a_frame_rate_reads_30_at_any_phase),
      PACE_TEST(an_idle_gpu_is_asleep_within_20_seconds_and_is_not_woken),
      PACE_TEST(rests_that_end_awake_grow_rarer_until_the_gpu_sleeps),
      PACE_TEST(a_gpu_that_may_not_sleep_is_never_rested),
      PACE_TEST(every_slot_has_one_sample_and_missed_ones_are_not_made_up),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
