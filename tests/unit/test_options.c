/* What the options take, and how they refuse the rest. */
#include "tests/unit/rig.h"

#include <string.h>

static void check_refusal(const char *const *words, const char *expected) {
  char error_text[MESSAGE_SIZE];
  size_t count = 0;

  while (words[count + 1])
    count++;
  assert_false(
      options_set(&rig.options, words[0], words + 1, count, error_text));
  if (!starts_with(error_text, words[0]) || !strstr(error_text, expected) ||
      (count && !strstr(error_text, words[count])))
    fail_msg("%s", error_text);
}

TEST(wrong_values_are_refused) {
  rig_start(NULL);
  check_refusal(NAMES("Root", "/no/such/place"), "a directory that exists");
  check_refusal(NAMES("Root", "/dev/null"), "a directory that exists");
  check_refusal(NAMES("Timeout", "0"), "from 0.01");
  check_refusal(NAMES("Timeout", "2s"), "seconds");
  check_refusal(NAMES("Timeout", "1", "2"), "seconds");
  check_refusal(NAMES("SampleInterval"), "seconds");
  check_refusal(NAMES("SampleInterval", "true"), "seconds");
  check_refusal(NAMES("IgnoreSelected", "maybe"), "true or false");
  check_refusal(NAMES("Device", ""), "bus addresses");
  check_refusal(NAMES("Device", "0"), "instances");
  check_refusal(NAMES("Alias", "0", "left"), "or instance");
  check_refusal(NAMES("Device", "/amd[/"), "regular expressions");
  check_refusal(NAMES("Collect"), "\"load\"");
  check_refusal(NAMES("Skip", "fan", "health"), "\"load\"");
  check_refusal(NAMES("Clock", "../../x"), "/sys/kernel/debug/clk");
  check_refusal(NAMES("BridgeDir", "bridges"), "absolute");
  check_refusal(NAMES("TopProcesses", "2.5"), "whole number");
  check_refusal(NAMES("TopProcesses", "33"), "1 to 32");
  check_refusal(NAMES("ProcessesBy", "pid"), "\"cgroup\"");
  check_refusal(NAMES("Devise", "amd0"), "there are Root, Device,");
}

TEST(an_alias_is_a_plain_name_that_no_other_has) {
  rig_start(NULL);
  rig_option("Alias", "0000:03:00.0", "left");
  check_refusal(NAMES("Alias", "0000:04:00.0", "left"), "only once");
  check_refusal(NAMES("Alias", "0000:03:00.0", "right"), "only once");
  check_refusal(NAMES("Alias", "0000:04:00.0", "Right GPU"), "[a-z0-9_]");
  check_refusal(NAMES("Alias", "0000:04:00.0", "host"), "other than");
  check_refusal(NAMES("Alias", "0000:04:00.0"), "then a name");
}

TEST(letter_case_does_not_matter_and_the_last_line_wins) {
  rig_start(NULL);
  rig_option("skip", "FAN", "Power");
  rig_option("COLLECT", "power");
  rig_option("ignoreselected", "Yes");
  rig_option("processesby", "CGroup");
  assert_false(rig.options.settings.groups & group_bit(G_FAN));
  assert_true(rig.options.settings.groups & group_bit(G_POWER));
  assert_true(rig.options.ignore_selected);
  assert_int_equal(rig.options.settings.processes_by, BY_CGROUP);
}

TEST(expressions_that_harm_the_c_library_are_refused) {
  rig_start(NULL);
  for (const char *const *text =
           NAMES("/(|)(\\1\\1)*/", "/(a)\\1/", "/((a{15}){15}){15}/",
                 "/a++++++++++++/", "/(a*)*/", "/(^a|b)+/", "/\\b\\b\\b/",
                 "/[]]{129}/", "/[[:digit:]]{1,129}/");
       *text; text++)
    check_refusal(NAMES("Device", *text), "when repeats are written out");
}

TEST(ordinary_expressions_match) {
  static const char *const cases[][3] = {
      {"/^amd[0-3]$|^nvidia[0-9]+$|^left$/", "nvidia12", "amd4"},
      {"/^0000:([[:xdigit:]]{2}[:.]){2}0$/", "0000:0a:00.0", "0000:0a:00.1"},
      {"/^(amd|intel)([0-9]*)?$/", "intel", "mali0"},
      {"/\\.gpu\\b/", "17000000.gpu", "17000000.gpu2d"},
      {"/^[*({]+.{0,63}$/", "{x", "x"},
  };

  rig_start(NULL);
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    rig_option("Device", cases[i][0]);
    assert_true(selector_matches(rig.options.selector[i], cases[i][1]));
    assert_false(selector_matches(rig.options.selector[i], cases[i][2]));
  }
  for (size_t i = COUNT_OF(cases); i < PATTERNS_MAX; i++)
    rig_option("Device", "/amd/");
  check_refusal(NAMES("Device", "/amd/"), "At most 16");
}

TEST(a_number_may_be_typed_in_any_usual_way) {
  rig_start(NULL);
  rig_option("Timeout", ".25");
  rig_option("SampleInterval", "+3.");
  assert_true(rig.options.timeout == 0.25 && rig.options.sample_interval == 3);
  check_refusal(NAMES("Timeout", "1.5."), "seconds");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(expressions_that_harm_the_c_library_are_refused),
      RIG_TEST(ordinary_expressions_match),
      RIG_TEST(a_number_may_be_typed_in_any_usual_way),
      RIG_TEST(wrong_values_are_refused),
      RIG_TEST(an_alias_is_a_plain_name_that_no_other_has),
      RIG_TEST(letter_case_does_not_matter_and_the_last_line_wins),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
