/* count-outages_total, and the events of outages and resets. */
#include "plugin/collector/task.h"
#include "tests/unit/rig.h"

#include <errno.h>
#include <string.h>

#define ADDRESS "0000:03:00.0"
#define LINK "/sys/bus/pci/drivers/amdgpu/" ADDRESS
#define CARD "/sys/devices/pci0000:00/" ADDRESS
#define OUTAGES "amd0/count-outages_total"

static void unbind(void) { rig_change("remove " LINK); }

static void bind_again(int binding) {
  rig_change("link " LINK " " CARD "\nfile /bindings/" ADDRESS " %d", binding);
}

static void start_card(void) {
  rig_start("amd-polaris");
  rig_change("file /bindings/" ADDRESS " 100");
}

TEST(each_time_down_counts_once_however_long_it_lasts) {
  start_card();
  for (int outage = 0; outage < 3; outage++) {
    rig_read(10);
    rig_read(10);
    assert_value(OUTAGES, outage);
    unbind();
    for (int i = 0; i <= 2 * outage; i++) {
      rig_read(10);
      assert_value("amd0/gauge-up", 0);
      assert_value(OUTAGES, outage + 1);
    }
    bind_again(101 + outage);
  }
  rig_read(60); /* the search for GPUs has slowed down by now */
  assert_value("amd0/gauge-up", 1);
  assert_value(OUTAGES, 3);
  assert_int_equal(rig_raised("failure amd0/gauge-up: down"), 3);
  assert_int_equal(rig_raised("okay amd0/gauge-up"), 3);
  assert_int_equal(rig_raised("outages_total"), 0);
}

TEST(a_rebind_between_two_reports_counts_and_is_an_episode) {
  start_card();
  rig_read(10);
  for (int outage = 1; outage <= 3; outage++) {
    bind_again(100 + outage);
    rig_read(10);
    assert_value("amd0/gauge-up", 1);
    assert_value(OUTAGES, outage);
    assert_int_equal(rig_raised("warning " OUTAGES ": a brief outage"), outage);
    assert_int_equal(rig_raised("okay " OUTAGES), outage - 1);
    rig_read(10);
    assert_value(OUTAGES, outage);
    assert_int_equal(rig_raised("okay " OUTAGES), outage);
  }
  assert_int_equal(rig_logged("unbound and bound again"), 1);
}

TEST(a_binding_that_cannot_be_read_is_no_rebind) {
  start_card();
  rig_read(10);
  rig_change("error /bindings/" ADDRESS " EIO");
  rig_read(10);
  bind_again(100);
  rig_read(10);
  assert_value(OUTAGES, 0);
}

static int fail_sensors(const char *path) {
  return strstr(path, ADDRESS) && !strstr(path, "/power/") ? EIO : 0;
}

TEST(a_rebind_that_leaves_the_gpu_down_is_one_outage) {
  start_card();
  rig_read(10);
  bind_again(101);
  rig.on_read = fail_sensors;
  rig_read(10);
  assert_value("amd0/gauge-up", 0);
  rig.on_read = NULL;
  rig_read(10);
  rig_read(10);
  assert_value("amd0/gauge-up", 1);
  assert_value(OUTAGES, 1);
}

TEST(a_driver_that_is_late_at_boot_is_no_outage) {
  rig_start("nano-r32");
  rig_change("remove /sys/bus/platform/drivers/gk20a/57000000.gpu");
  rig_read(10);
  assert_value("tegra0/gauge-up", 0);
  assert_value("tegra0/count-outages_total", 0);
  rig_change("link /sys/bus/platform/drivers/gk20a/57000000.gpu "
             "/sys/devices/57000000.gpu");
  rig_read(10);
  assert_value("tegra0/gauge-up", 1);
  assert_value("tegra0/count-outages_total", 0);
}

/* The rest drive the card's primary reader by hand, with a sample a second. */
static struct task *task;
static struct shared_pause shared;
static struct outages outages;

static void start_task(void) {
  const struct reader *reader;
  const struct driver *driver;

  for (size_t i = 0; strcmp((driver = driver_at(i))->name, "amdgpu") != 0;)
    i++;
  for (size_t i = 0;
       !((reader = reader_at(i))->primary && reader_serves(reader, driver));)
    i++;
  start_card();
  shared = (struct shared_pause){0};
  outages = (struct outages){0};
  task = task_create(reader, &rig.machine, &rig.options.settings, &shared);
  task->request = (struct read_request){.gpu = {driver, ADDRESS, LINK},
                                        .present = true,
                                        .interval = 10,
                                        .sample_interval = 1,
                                        .timeout = 2};
  task_read(task);
}

static int stop_task(void **state) {
  task_destroy(task);
  return rig_stop(state);
}

static void sample(int times) {
  while (times--) {
    if (task_due(task) > rig.board->time)
      board_set_time(rig.board, task_due(task));
    task_sample(task);
  }
}

static unsigned report(void) {
  task_read(task);
  outages_move(&outages.sighted, &task->result.outages);
  outages_count(&outages, task->result.gone || task->result.down_reason);
  return outages.total;
}

TEST(seven_seconds_off_the_bus_are_one_outage_with_their_rebind) {
  start_task();
  sample(1);
  unbind();
  sample(7);
  bind_again(101);
  sample(2);
  assert_int_equal(report(), 1);
  assert_null(task->result.down_reason);
  sample(10);
  assert_int_equal(report(), 1);
}

TEST(two_outages_in_one_interval_are_two) {
  start_task();
  for (int i = 0; i < 2; i++) {
    sample(2);
    rig.on_read = fail_sensors;
    sample(2);
    rig.on_read = NULL;
  }
  sample(2);
  assert_int_equal(report(), 2);
}

TEST(an_outage_that_samples_see_before_a_report_does_is_one) {
  start_task();
  sample(8);
  rig.on_read = fail_sensors;
  sample(2);
  assert_int_equal(report(), 1);
  assert_null(task->result.down_reason); /* most samples had worked */
  sample(10);
  assert_int_equal(report(), 1);
  assert_non_null(task->result.down_reason);
  sample(3);
  rig.on_read = NULL;
  sample(7);
  assert_int_equal(report(), 1);
}

TEST(sleep_and_one_failing_sensor_are_no_outage) {
  start_task();
  sample(3);
  rig_change("error " CARD "/gpu_busy_percent EIO");
  sample(3);
  rig_change("file " CARD "/power/runtime_status suspended");
  rig.on_read = fail_sensors;
  sample(3);
  assert_int_equal(report(), 0);
}

static double delay;

static int delay_once(const char *path) {
  (void)path;
  board_set_time(rig.board, rig.board->time + delay);
  delay = 0;
  return 0;
}

static unsigned report_after_a_sample_of(double seconds) {
  rig.on_read = delay_once;
  delay = seconds;
  sample(3);
  return report();
}

TEST(a_sample_that_hangs_past_the_timeout_is_an_outage) {
  start_task();
  assert_int_equal(report_after_a_sample_of(1.9), 0);
  assert_int_equal(report_after_a_sample_of(2.1), 1);

  /* It may have waited for a lock that our own slow read held. */
  shared.slow_reads_begun++;
  assert_int_equal(report_after_a_sample_of(5), 1);
}

static void set_recoveries(int count) {
  rig_change("file /sys/kernel/debug/pvr/status Driver Status:   OK\n|\n"
             "| Device ID: 0:128\n| Firmware Status: OK\n"
             "| HWR Event Count: %d",
             count);
}

TEST(each_run_of_resets_is_an_episode) {
  rig_start("am62-ddk23.3");
  set_recoveries(7);
  rig_read(10);
  rig_read(10);
  assert_int_equal(rig_raised("resets_total"), 0);
  for (int episode = 1; episode <= 3; episode++) {
    for (int i = 1; i <= 2; i++) {
      set_recoveries(7 + 2 * episode + i);
      rig_read(10);
      assert_int_equal(rig_raised("warning powervr0/count-resets_total"),
                       episode);
      assert_int_equal(rig_raised("okay powervr0/count-resets_total"),
                       episode - 1);
    }
    rig_read(10);
    assert_int_equal(rig_raised("okay powervr0/count-resets_total"), episode);
  }
}

#define TASK_TEST(name) cmocka_unit_test_teardown(name, stop_task)

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(each_time_down_counts_once_however_long_it_lasts),
      RIG_TEST(a_rebind_between_two_reports_counts_and_is_an_episode),
      RIG_TEST(a_binding_that_cannot_be_read_is_no_rebind),
      RIG_TEST(a_rebind_that_leaves_the_gpu_down_is_one_outage),
      RIG_TEST(a_driver_that_is_late_at_boot_is_no_outage),
      TASK_TEST(seven_seconds_off_the_bus_are_one_outage_with_their_rebind),
      TASK_TEST(two_outages_in_one_interval_are_two),
      TASK_TEST(an_outage_that_samples_see_before_a_report_does_is_one),
      TASK_TEST(sleep_and_one_failing_sensor_are_no_outage),
      TASK_TEST(a_sample_that_hangs_past_the_timeout_is_an_outage),
      RIG_TEST(each_run_of_resets_is_an_episode),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
