/* Where a Mali's load comes from, and when it is flagged. */
#include "tests/unit/clients.h"

#define POWER "/sys/devices/platform/fde60000.gpu/power"
#define BUSY "mali0/percent-busy"
#define SUSPECT "mali0/gauge-busy_suspect"

TEST(the_kernels_own_references_are_not_jobs) {
  static const struct {
    int count;
    const char *control;
    int delay;
    double busy;
  } cases[] = {
      {0, "auto", 50, 0}, {1, "auto", 50, 100},  {1, "on", 50, 0},
      {1, "auto", -1, 0}, {2, "on", -1, 0},      {3, "on", -1, 100},
      {1, "?", 50, NAN},  {-1, "auto", 50, NAN},
  };

  rig_start("rk3568-panfrost-6.1");
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    rig_change("in " POWER "\nfile runtime_usage %d\nfile control %s\n"
               "file autosuspend_delay_ms %d",
               cases[i].count, cases[i].control, cases[i].delay);
    rig_read(10);
    assert_value(BUSY, cases[i].busy);
  }
}

TEST(a_usage_count_that_stands_still_for_5_minutes_is_suspect) {
  rig_start("rk3568-panfrost-6.1");
  for (int seconds = 0; seconds <= 300; seconds += 10) {
    rig_read(10);
    assert_value(BUSY, 100);
    assert_value(SUSPECT, seconds == 300);
  }
  rig_change("file " POWER "/runtime_usage 3");
  rig_read(10);
  assert_value(SUSPECT, 0);
}

TEST(no_clients_is_not_a_load_of_0_if_the_driver_may_not_time_jobs) {
  rig_start("rk3568-panfrost-6.1");
  rig_change("remove " POWER "/runtime_usage");
  rig_read(10);
  rig_read(10);
  assert_absent(BUSY);
  client(100, 0);
  rig_read(10);
  rig_change("remove /proc/100");
  rig_read(10);
  rig_read(10);
  assert_value(BUSY, 0);
}

TEST(the_interval_in_which_a_client_left_is_suspect) {
  start_without_clients("rk3588-panthor");
  client(100, 0);
  client(101, 0);
  rig_read(10);
  client(100, 2);
  rig_change("remove /proc/101");
  rig_read(10);
  assert_value(BUSY, 20);
  assert_value(SUSPECT, 1);
  client(100, 5);
  rig_read(10);
  assert_value(BUSY, 30);
  assert_value(SUSPECT, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(the_kernels_own_references_are_not_jobs),
      RIG_TEST(a_usage_count_that_stands_still_for_5_minutes_is_suspect),
      RIG_TEST(no_clients_is_not_a_load_of_0_if_the_driver_may_not_time_jobs),
      RIG_TEST(the_interval_in_which_a_client_left_is_suspect),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
