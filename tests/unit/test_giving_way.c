/* The command's collector, while collectd starts and stops beside it. */
#include "plugin/collector/means.h"
#include "tests/unit/rig.h"

static bool daemon_is_up;

static bool is_running(void) { return daemon_is_up; }

static void fill_in_nothing(const struct gpu *gpu, struct values *values) {
  (void)gpu;
  (void)values;
}

/* For long enough that the searches for GPUs have become rare. */
TEST(an_exclusive_reader_gives_way_in_every_report_and_returns_at_once) {
  static const struct daemon daemon = {is_running, fill_in_nothing};

  rig_start("amd-hawaii");
  rig.options.settings.daemon = &daemon;
  daemon_is_up = true;
  rig_read(1);
  for (int i = 0; i < 50; i++) {
    rig_read(1);
    assert_int_equal(rig_fault("amd0/power-gpu"), FAULT_LEFT_TO_DAEMON);
    assert_int_equal(rig_opened("power1_average"), 0);
  }
  daemon_is_up = false;
  rig_read(1);
  rig_read(1); /* a slow reader's values come a report late */
  assert_value("amd0/power-gpu", 187.25);
}

static struct value mean_of(const struct value *samples, size_t count) {
  struct means means = {0};
  struct values values = {0};

  for (size_t i = 0; i < count; i++) {
    values.count = 0;
    values_put(&values, &samples[i]);
    means_add(&means, &values);
  }
  values.count = 0;
  means_take(&means, &values, false);

  struct value mean = *values_find(&values, M_BUSY, "");

  means_free(&means);
  values_free(&values);
  return mean;
}

/* collectd started during the interval. The samples after that are only those
 * of sleep, so their mean would be too low. */
TEST(a_sample_left_to_collectd_spoils_the_mean) {
  struct value samples[] = {{M_BUSY, .number = 90},
                            {M_BUSY, .number = 0, .cause.fault = FAULT_ASLEEP},
                            {M_BUSY, .number = 0, .cause.fault = FAULT_ASLEEP},
                            {M_BUSY, .number = NAN, .cause.fault = FAULT_IO}};

  assert_true(mean_of(samples, COUNT_OF(samples)).number == 30);
  samples[3].cause.fault = FAULT_LEFT_TO_DAEMON;

  struct value mean = mean_of(samples, COUNT_OF(samples));

  assert_true(isnan(mean.number));
  assert_int_equal(mean.cause.fault, FAULT_LEFT_TO_DAEMON);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(
          an_exclusive_reader_gives_way_in_every_report_and_returns_at_once),
      cmocka_unit_test(a_sample_left_to_collectd_spoils_the_mean)};

  return cmocka_run_group_tests(tests, NULL, NULL);
}
