/* gpu_metrics between reports: the reader's task, on the board's clock. */
#include "plugin/collector/task.h"
#include "tests/amd/card.h"

#include <string.h>

static struct task *task;

static int stop(void **state) {
  task_destroy(task);
  task = NULL;
  return rig_stop(state);
}

static void set_table(void) { rig_change("in " CARD "\n%s", table_file()); }

static void start(const char *statements) {
  static struct shared_pause shared_pause;
  size_t i = 0;

  rig_start(NULL);
  rig_change("device pci amdgpu " CARD "\nfile gpu_busy_percent 99\n%s",
             statements);
  set_table();
  while (strcmp(reader_at(i)->name, "amdgpu") != 0)
    i++;
  task = task_create(reader_at(i), &rig.machine, &rig.options.settings,
                     &shared_pause);
  task->request =
      (struct read_request){.gpu = {driver_at(0), "0000:03:00.0", CARD},
                            .present = true,
                            .interval = 10,
                            .sample_interval = 1};
  task_read(task);
  rig.reads.size = 0;
}

static void sample_at(double time) {
  board_set_time(rig.board, time);
  task_sample(task);
}

static void report_at(double time) {
  board_set_time(rig.board, time);
  task_read(task);
}

TEST(status_bits_in_3_samples_of_10_are_30_percent) {
  table_begin(13);
  table_set("indep_status", 0);
  start("");
  for (int second = 0; second < 10; second++) {
    table_set("indep_status", second >= 2 && second < 5);
    set_table();
    sample_at(second + 0.5);
  }
  report_at(10);
  assert_true(values_number(&task->result.values, M_THROTTLED) == 30);
  assert_true(
      values_find(&task->result.values, M_THROTTLED_NOW, "power")->number == 1);
}

TEST(the_table_is_never_read_twice_in_an_instant) {
  table_begin(22);
  table_set("indep_status", 0);
  start("");
  sample_at(9.99);
  report_at(10);
  assert_int_equal(rig_opened("gpu_metrics"), 1);
  sample_at(10.5);
  report_at(20);
  assert_int_equal(rig_opened("gpu_metrics"), 3);
}

TEST(a_table_with_no_status_bits_is_not_sampled) {
  table_begin(16);
  start("");
  sample_at(5);
  report_at(10);
  assert_int_equal(rig_opened("gpu_metrics"), 1);
}

static double raven_busy(const int *busy, const int *megahertz) {
  table_begin(10);
  start("file device 0x15d8\nfile gpu_busy_percent 100\nfile " HWMON
        "freq1_input 200000000\n"
        "file pp_dpm_sclk 0: 200Mhz *\n| 1: 1000Mhz");
  for (int i = 0; i < 4; i++) {
    rig_change("in " CARD "\nfile gpu_busy_percent %d\nfile " HWMON
               "freq1_input %d000000",
               busy[i], megahertz[i]);
    sample_at(i + 0.5);
  }
  report_at(10);
  return values_number(&task->result.values, M_BUSY);
}

TEST(one_sample_at_an_idle_clock_spoils_a_ravens_100) {
  assert_true(isnan(
      raven_busy((int[]){100, 100, 100, 100}, (int[]){1000, 1000, 200, 1000})));
}

TEST(earlier_samples_of_100_count_once_the_file_has_varied) {
  assert_true(raven_busy((int[]){100, 100, 100, 20},
                         (int[]){400, 400, 400, 400}) == 80);
}

TEST(strix_says_once_why_it_has_no_share) {
  table_begin(30);
  table_set("spl", 1868);
  card_start(table_file());
  rig_read(10);
  assert_int_equal(rig_fault("amd0/percent-throttled"), FAULT_WITHHELD);
  assert_int_equal(rig_logged("no percent-throttled"), 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_teardown(status_bits_in_3_samples_of_10_are_30_percent,
                                stop),
      cmocka_unit_test_teardown(the_table_is_never_read_twice_in_an_instant,
                                stop),
      cmocka_unit_test_teardown(a_table_with_no_status_bits_is_not_sampled,
                                stop),
      cmocka_unit_test_teardown(one_sample_at_an_idle_clock_spoils_a_ravens_100,
                                stop),
      cmocka_unit_test_teardown(
          earlier_samples_of_100_count_once_the_file_has_varied, stop),
      RIG_TEST(strix_says_once_why_it_has_no_share),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
