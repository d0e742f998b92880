/* A bad file costs its own value, is logged once, and is tried again. */
#include "tests/unit/rig.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define CARD "/sys/devices/pci0000:00/0000:03:00.0"
#define HWMON CARD "/hwmon/hwmon2"

static size_t known_values(void) {
  size_t count = 0;

  for (size_t i = 0; i < rig.values; i++)
    count += isnan(rig.value[i].number) ? 0 : 1;
  return count;
}

static void check_content(const char *content, enum fault fault) {
  rig_start("amd-navi23");
  rig_read(10);

  size_t all = known_values();

  rig_change("file " HWMON "/temp2_input \"%s\"", content);
  for (int i = 0; i < 3; i++) {
    rig_read(10);
    assert_absent("amd0/temperature-junction");
    assert_int_equal(rig_fault("amd0/temperature-junction"), fault);
    assert_int_equal(known_values(), all - 1);
    assert_value("amd0/gauge-up", 1);
  }
  assert_int_equal(rig_logged("warning"), 1);

  rig_change("file " HWMON "/temp2_input 75000");
  rig_read(10);
  assert_value("amd0/temperature-junction", 75);
  assert_int_equal(rig_logged("temp2_input: answers again"), 1);
}

TEST(empty_truncated_and_non_numeric_contents_are_malformed) {
  static const char *const contents[] = {
      "",          "\\n",          "74",
      "hot\\n",    "74000 C\\n",   "0x10\\n",
      "nan\\n",    "inf\\n",       "7e4\\n",
      "74,000\\n", "-\\n",         "7\\x004\\n",
      "\\xff\\n",  "74000\\n1\\n", "99999999999999999999999\\n"};

  for (size_t i = 0; i < COUNT_OF(contents); i++)
    check_content(contents[i], FAULT_MALFORMED);
}

TEST(sentinels_are_out_of_range) {
  check_content("-273150\\n", FAULT_RANGE);
  check_content("65535000\\n", FAULT_RANGE);
  check_content("18446744073709551615\\n", FAULT_RANGE);
}

TEST(a_huge_file_is_refused) {
  static char huge[100000];

  memset(huge, '1', sizeof huge - 1);
  check_content(huge, FAULT_TOO_LARGE);
  assert_int_equal(rig_logged("the limit is 4 KiB"), 1);
}

TEST(padding_and_line_ends_do_not_matter) {
  static const char *const contents[] = {"74000\\n\\0\\0\\0", "74000\\r\\n",
                                         "  74000 \\n", "74000\\n\\n"};

  rig_start("amd-navi23");
  for (size_t i = 0; i < COUNT_OF(contents); i++) {
    rig_change("file " HWMON "/temp2_input \"%s\"", contents[i]);
    rig_read(10);
    assert_value("amd0/temperature-junction", 74);
  }
}

TEST(a_load_out_of_range_takes_what_is_made_from_it) {
  rig_start("orin-nano-r36");
  rig_change("file /sys/devices/platform/gpu.0/load 1001");
  rig_read(10);
  assert_absent("tegra0/percent-busy");
  assert_absent("tegra0/percent-busy_peak");
  assert_absent("tegra0/percent-busy_at_limit_estimate");
  assert_value("tegra0/frequency-core", 510e6);
}

TEST(a_file_that_the_chip_never_supports_is_as_good_as_absent) {
  rig_start("amd-navi23");
  rig_change("error " HWMON "/temp2_input EOPNOTSUPP");
  do
    rig_read(10);
  while (rig_searched());
  assert_int_equal(rig_fault("amd0/temperature-junction"), FAULT_ABSENT);
  assert_int_equal(rig_opened("temp2_input") + rig_logged("temp2_input"), 0);
  rig_change("error " HWMON "/temp1_input EOPNOTSUPP");
  rig_read(10);
  assert_int_equal(rig_fault("amd0/temperature-core"), FAULT_BUSY);
}

static int shortage;

static int run_short(const char *path) {
  return strstr(path, "/temp") ? shortage : 0;
}

TEST(a_shortage_does_not_make_an_absent_file_a_lost_one) {
  static const int errors[] = {ENOMEM, EMFILE, ENFILE};

  for (size_t i = 0; i < COUNT_OF(errors); i++) {
    rig_start("orin-nano-r36");
    rig_change("remove /sys/class/thermal/thermal_zone0/temp");
    rig.on_read = run_short;
    shortage = errors[i];
    rig_read(10);
    shortage = 0;
    rig_read(0.5); /* before the next search */
    assert_value("tegra0/temperature-core", 53.343);
    assert_int_equal(rig_fault("tegra0/temperature-zone_cpu_thermal"),
                     FAULT_ABSENT);
  }
}

TEST(a_flapping_file_takes_three_lines) {
  rig_start("amd-navi23");
  for (int i = 0; i < 20; i++) {
    rig_change(i % 2 ? "mend %s" : "error %s EIO", HWMON "/temp2_input");
    rig_read(10);
    assert_value("amd0/temperature-junction", i % 2 ? 74 : NAN);
  }
  assert_int_equal(rig_logged("temp2_input"), 3);
}

TEST(a_gpu_whose_every_sensor_fails_is_down) {
  rig_start("amd-navi23");
  rig_read(10);
  rig_change("error " HWMON " EPERM\nerror " CARD "/gpu_busy_percent EPERM");
  rig_read(10);
  assert_value("amd0/gauge-up", 1);
  rig_change("error " CARD "/mem_busy_percent EPERM");
  rig_read(10);
  assert_value("amd0/gauge-up", 0);
  assert_value("amd0/memory-used", 2147483648);
  assert_int_equal(rig_logged("root"), 0);
}

TEST(a_sleeper_whose_state_turns_unreadable_is_left_alone) {
  rig_start("amd-navi23");
  rig_change("file " CARD "/power/runtime_status suspended");
  rig_read(10);
  rig_change("error " CARD "/power/runtime_status EIO");
  rig_read(10);
  assert_int_equal(rig_opened("gpu_busy_percent"), 0);
  assert_absent("amd0/percent-busy");
  assert_absent("amd0/gauge-awake");
}

TEST(a_skipped_group_is_neither_read_nor_sent) {
  rig_start("amd-navi23");
  rig_option("Skip", "temperature", "Power");
  rig_read(10);
  assert_absent("amd0/temperature-core");
  assert_absent("amd0/power-gpu");
  assert_int_equal(rig_opened("temp1_input") + rig_opened("power1_average"), 0);
  assert_value("amd0/percent-busy", 42);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(empty_truncated_and_non_numeric_contents_are_malformed),
      RIG_TEST(sentinels_are_out_of_range),
      RIG_TEST(a_huge_file_is_refused),
      RIG_TEST(padding_and_line_ends_do_not_matter),
      RIG_TEST(a_load_out_of_range_takes_what_is_made_from_it),
      RIG_TEST(a_file_that_the_chip_never_supports_is_as_good_as_absent),
      RIG_TEST(a_shortage_does_not_make_an_absent_file_a_lost_one),
      RIG_TEST(a_flapping_file_takes_three_lines),
      RIG_TEST(a_gpu_whose_every_sensor_fails_is_down),
      RIG_TEST(a_sleeper_whose_state_turns_unreadable_is_left_alone),
      RIG_TEST(a_skipped_group_is_neither_read_nor_sent),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
