/* Vivante under galcore: load, the false 100 % and memory. */
#include "tests/unit/rig.h"

#include <string.h>

#define GC "/sys/kernel/debug/gc"
#define CLK "/sys/kernel/debug/clk"
#define DRIVER_DIR "/sys/bus/platform/drivers/galcore"
#define POWER_MANAGEMENT "/sys/module/galcore/parameters/powerManagement"
#define BUSY "vivante0/percent-busy"
#define SUSPECT "vivante0/gauge-busy_suspect"
#define CLOCK "vivante0/frequency-core"
#define LOAD_0 "vivante0/percent-core0_load"
#define LOAD_1 "vivante0/percent-core1_load"

#define RESETTING "imx6q-galcore5.0"
#define CUMULATIVE "imx8mp-galcore6.4"
#define SLOW_CORE "imx8mn-galcore6.4"

/* The driver. It draws 60 frames a second, each followed by Suspend, and with
 * no work is Off. A read of `load` or `clk` holds the core On for a while. */
static struct {
  bool resets, power_management;
  double share;
  double time, start; /* of the last accounting, and of the last reset */
  double on, off, suspend;
  unsigned wakes;
} driver;

static double work_until(double time) {
  double frames = floor(time * 60);

  return (frames * driver.share + fmin(time * 60 - frames, driver.share)) / 60;
}

static void account(void) {
  double now = rig.board->time;
  double on = driver.power_management
                  ? work_until(now) - work_until(driver.time)
                  : now - driver.time;

  driver.on += on;
  *(driver.share > 0 ? &driver.suspend : &driver.off) += now - driver.time - on;
  driver.time = now;
}

static void show_idle(void) {
  account();
  if (!driver.resets) {
    rig_change("ramp " GC "/idle On: {%.0f+0,} ns\n| Off: {%.0f+0,} ns\n"
               "| Idle: 0 ns\n| Suspend: {%.0f+0,} ns",
               driver.on * 1e9, driver.off * 1e9, driver.suspend * 1e9);
    return;
  }
  rig_change("file " GC "/idle Start:   %.0f ns\n| End:     %.0f ns\n"
             "| On:      %.0f ns\n| Off:     %.0f ns\n| Idle:    0 ns\n"
             "| Suspend: %.0f ns",
             (3600 + driver.start) * 1e9, (3600 + driver.time) * 1e9,
             driver.on * 1e9, driver.off * 1e9, driver.suspend * 1e9);
  driver.on = driver.off = driver.suspend = 0;
  driver.start = driver.time;
}

static int play_driver(const char *path) {
  const char *const *harmless = NAMES(GC "/info", GC "/meminfo", GC "/version");

  if (strcmp(path, GC "/idle") == 0) {
    show_idle();
  } else if (starts_with(path, GC "/") && name_index(harmless, path) < 0) {
    account();
    driver.wakes++;
    driver.on += 0.1;
    driver.time += 0.1;
    board_set_time(rig.board, driver.time);
  }
  return 0;
}

/* It has been saturated for the hour before. The first read follows. */
static void simulate(const char *board, double share) {
  rig_start(board);
  memset(&driver, 0, sizeof driver);
  driver.resets = strcmp(board, RESETTING) == 0;
  driver.power_management = true;
  driver.share = share;
  driver.on = 3600;
  driver.start = -3600;
  rig.on_read = play_driver;
  rig_read(10);
}

static void for_both_forms(void (*check)(const char *board)) {
  check(RESETTING);
  check(CUMULATIVE);
}

static void check_known_loads(const char *board) {
  for (int percent = 0; percent < 100; percent += 33) {
    simulate(board, percent / 100.0);
    assert_absent(BUSY);
    assert_absent(SUSPECT);
    for (int i = 0; i < 10; i++) {
      rig_read(10.007);
      assert_true(fabs(rig_number(BUSY) - percent) < 0.1);
      assert_value(SUSPECT, 0);
      assert_int_equal(rig_opened("gc/idle"), 1);
    }
    assert_int_equal(driver.wakes, 0);
  }
}

TEST(a_known_load_comes_out_and_nothing_wakes_the_core) {
  for_both_forms(check_known_loads);
}

static void check_false_100(const char *board) {
  simulate(board, 0.3);
  driver.power_management = false;
  rig_change("file " POWER_MANAGEMENT " 0");
  for (int i = 0; i < 5; i++) {
    rig_read(i < 3 ? 10 : 3000);
    assert_int_equal(rig_fault(BUSY), FAULT_WITHHELD);
    assert_absent(BUSY);
    assert_value(SUSPECT, 1);
    assert_value("vivante0/gauge-up", 1);
  }
  assert_int_equal(rig_logged("power management"), 1);
  assert_int_equal(
      rig_raised("warning vivante0/gauge-busy_suspect: no percent-busy"), 1);

  rig_change("error " POWER_MANAGEMENT " EIO");
  rig_read(10);
  assert_absent(BUSY);

  /* A program can switch it on, and the parameter does not show that. */
  rig_change("file " POWER_MANAGEMENT " 0");
  driver.power_management = true;
  rig_read(10);
  assert_value(BUSY, 30);
  assert_value(SUSPECT, 0);
  assert_int_equal(rig_raised("okay " SUSPECT), 1);

  for (size_t episode = 2; episode <= 3; episode++) {
    driver.power_management = false;
    rig_read(10);
    assert_int_equal(rig_raised("warning " SUSPECT), episode);
    driver.power_management = true;
    rig_read(10);
    assert_int_equal(rig_raised("okay " SUSPECT), episode);
  }
}

TEST(a_proven_false_100_is_withheld_and_each_episode_is_told) {
  for_both_forms(check_false_100);
}

static void check_suspect_100(const char *board) {
  simulate(board, 0.3);
  for (int run = 0; run < 2; run++) {
    driver.power_management = false;
    for (int seconds = 10; seconds <= 320; seconds += 10) {
      rig_read(10);
      assert_value(BUSY, 100);
      assert_value(SUSPECT, seconds >= 300);
    }
    driver.power_management = true;
    rig_read(10);
    assert_value(SUSPECT, 0);
  }
  assert_int_equal(rig_raised("warning"), 0);
  assert_int_equal(rig_logged("100 % busy for 5 minutes"), 1);
}

TEST(an_unproven_100_is_sent_and_suspect_after_5_minutes) {
  for_both_forms(check_suspect_100);
}

static void read_after_another_reader(double seconds_before) {
  board_set_time(rig.board, rig.board->time + 10 - seconds_before);
  show_idle();
  rig_read(10);
}

TEST(another_reader_shortens_the_window_until_it_is_no_good) {
  simulate(RESETTING, 0.3);
  read_after_another_reader(8);
  assert_value(BUSY, 30);
  read_after_another_reader(1);
  assert_int_equal(rig_fault(BUSY), FAULT_WITHHELD);
  assert_int_equal(rig_logged("another program reads gc/idle"), 1);

  simulate(CUMULATIVE, 0.3);
  read_after_another_reader(1);
  assert_value(BUSY, 30);
}

static void read_totals(const char *on, const char *off, const char *suspend) {
  rig_change("file " GC "/idle On: %s ns\n| Off: %s ns\n| Idle: 0 ns\n"
             "| Suspend: %s ns",
             on, off, suspend);
  rig_read(10);
}

TEST(totals_have_commas_and_give_a_load_by_their_growth) {
  rig_start(CUMULATIVE);
  read_totals("100,000,000,000", "900,000,000,000", "50,000,000,000");
  assert_absent(BUSY);
  read_totals("102,000,000,000", "905,000,000,000", "53,000,000,000");
  assert_value(BUSY, 20);
  read_totals("102,000,000,001", "905,000,000,000", "53,000,000,003");
  assert_value(BUSY, 25);
  read_totals("102,000,000,001", "905,000,000,000", "53,000,000,003");
  assert_absent(BUSY);
  read_totals("102,000,000,01", "905,000,000,000", "53,000,000,003");
  assert_int_equal(rig_fault(BUSY), FAULT_MALFORMED);
}

TEST(a_total_that_falls_is_a_new_baseline) {
  rig_start(CUMULATIVE);
  read_totals("100", "900", "50");
  read_totals("110", "5", "60");
  assert_absent(BUSY);
  read_totals("111", "7", "61");
  assert_value(BUSY, 25);
}

TEST(memory_goes_by_heading_and_whole_label) {
  rig_start("imx8qm-galcore6.2");
  rig_read(10);
  assert_value("vivante0/memory-used", 64 << 20);
  assert_value("vivante0/memory-free", 192 << 20);
  assert_value("vivante0/memory-pool_virtual", 4 << 20);

  rig_change("file " GC "/meminfo VIDEO MEMORY:\n"
             "| POOL SYSTEM0:\n| Free : 70 B\n| Used : 30 B\n| Total : 100 B\n"
             "| POOL SYSTEM1:\n| Free : 90 B\n| Used : 10 B\n| Total : 100 B\n"
             "| POOL VIRTUAL:\n| Used : 500 B\n| MaxUsed : 500 B");
  rig_read(10);
  assert_value("vivante0/memory-used", 40);
  assert_value("vivante0/percent-memory_used", 20);
  assert_value("vivante0/memory-pool_virtual", 500);
}

TEST(a_total_of_0_is_no_reserved_pool) {
  rig_start("stm32mp157-no-debugfs");
  rig_read(10);
  assert_absent("vivante0/memory-total");
  assert_absent("vivante0/percent-memory_used");
  assert_value("vivante0/memory-pool_virtual", 4 << 20);
}

TEST(without_root_the_rest_is_still_sent) {
  rig_start("imx8qm-galcore6.2");
  rig_change("error /sys/kernel/debug EACCES");
  rig_read(10);
  rig_read(10);
  assert_int_equal(rig_fault(BUSY), FAULT_DENIED);
  assert_value("vivante0/gauge-up", 1);
  assert_value(CLOCK, 650e6);
  assert_value("vivante0/temperature-core", 61);
  assert_int_equal(rig_logged("running as root would give"), 1);
}

TEST(load_is_read_only_if_asked_for) {
  rig_start(SLOW_CORE);
  rig_option("Skip", "gc_load");
  rig_read(10);
  assert_int_equal(rig_opened("gc/load"), 0);
}

TEST(the_time_for_which_load_holds_the_core_on_is_not_busy) {
  simulate(SLOW_CORE, 0);
  rig_read(1);
  assert_int_equal(driver.wakes, 2);
  assert_value(BUSY, 0);
}

TEST(only_a_core_too_slow_to_overflow_has_a_load) {
  rig_start(CUMULATIVE);
  rig_read(10);
  assert_int_equal(rig_opened("gc/load"), 0);
  assert_int_equal(rig_logged("gc/load overflows"), 1);

  rig_change("file " CLK "/gpu3d_root_clk/clk_rate 400000000");
  rig_read(10);
  assert_value(LOAD_0, 20);
  assert_int_equal(rig_fault(LOAD_1), FAULT_WITHHELD);

  rig_change("file " CLK "/gpu3d_root_clk/clk_rate 430000000\n"
             "file " CLK "/npu_root_clk/clk_rate 400000000\n"
             "file " GC "/load core : 0\n| load : 20%%\n| core : 1\n"
             "| load : 14%%\n| core : 2\n| load : 5%%");
  rig_read(10);
  assert_absent(LOAD_0);
  assert_value(LOAD_1, 14);
  assert_label_absent("vivante0/percent-core2_load");
}

TEST(load_is_left_unread_where_no_figure_could_be_trusted) {
  static const char *const changes[] = {
      "file " GC "/version 6.4.9.436021 built at builder",
      "file " GC "/version 6.4.19.789101 built at builder",
      "file " GC "/info gpu      : 0\n| model    :  600",
      "remove " CLK "/gpu_core_root_clk",
      "in " DRIVER_DIR
      "/40000000.gpu\nfile meminfo x\nfile version 6.4.11.p2.1",
  };

  for (size_t i = 0; i < COUNT_OF(changes); i++) {
    rig_start(SLOW_CORE);
    rig_change("%s", changes[i]);
    rig_read(10);
    assert_int_equal(rig_opened("/load"), 0);
    assert_int_equal(rig_logged("no percent-core*_load"), 1);
  }
}

TEST(a_core_without_a_counter_is_asked_once) {
  rig_start(SLOW_CORE);
  rig_change("file " GC "/load The current HW doesn't support use AHB register "
             "to read cycle counter.");
  for (int i = 0; i < 20; i++) {
    rig_read(10);
    assert_int_equal(rig_opened("gc/load"), i == 0);
    assert_absent(LOAD_0);
  }
  assert_int_equal(rig_logged("no cycle counter"), 1);
}

TEST(more_idle_cycles_than_cycles_is_no_load) {
  rig_start(SLOW_CORE);
  rig_change("file " GC "/load core      : 0\n| load      : 107%%");
  rig_read(10);
  assert_int_equal(rig_fault(LOAD_0), FAULT_RANGE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_known_load_comes_out_and_nothing_wakes_the_core),
      RIG_TEST(a_proven_false_100_is_withheld_and_each_episode_is_told),
      RIG_TEST(an_unproven_100_is_sent_and_suspect_after_5_minutes),
      RIG_TEST(another_reader_shortens_the_window_until_it_is_no_good),
      RIG_TEST(totals_have_commas_and_give_a_load_by_their_growth),
      RIG_TEST(a_total_that_falls_is_a_new_baseline),
      RIG_TEST(memory_goes_by_heading_and_whole_label),
      RIG_TEST(a_total_of_0_is_no_reserved_pool),
      RIG_TEST(without_root_the_rest_is_still_sent),
      RIG_TEST(load_is_read_only_if_asked_for),
      RIG_TEST(the_time_for_which_load_holds_the_core_on_is_not_busy),
      RIG_TEST(only_a_core_too_slow_to_overflow_has_a_load),
      RIG_TEST(load_is_left_unread_where_no_figure_could_be_trusted),
      RIG_TEST(a_core_without_a_counter_is_asked_once),
      RIG_TEST(more_idle_cycles_than_cycles_is_no_load),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
