/* Numbers, labels and names. */
#include "sources/util/label.h"
#include "tests/unit/rig.h"

#include <stdio.h>
#include <string.h>

TEST(numbers_are_whole_or_not_at_all) {
  static const char *const wrong[] = {"",
                                      " ",
                                      "-",
                                      "+1",
                                      "1.",
                                      ".5",
                                      "1 2",
                                      "1e3",
                                      "--1",
                                      "0x1",
                                      "18446744073709551616"};

  assert_true(parse_number(" -12.50\r\n") == -12.5);
  assert_true(parse_number("18446744073709551615") == 0x1p64);
  assert_false(signbit(parse_number("-0")));
  for (size_t i = 0; i < COUNT_OF(wrong); i++)
    assert_true(isnan(parse_number(wrong[i])));
}

TEST(a_failed_take_leaves_the_cursor) {
  const char *line = "  idle: 0x7ffe rest";
  const char *cursor = line;
  uint64_t number;
  char word[4];

  assert_false(take_u64(&cursor, &number) || take_text(&cursor, "busy:") ||
               take_word(&cursor, word, sizeof word));
  assert_ptr_equal(cursor, line);
  assert_true(take_text(&cursor, "idle:") && take_hex(&cursor, &number));
  assert_int_equal(number, 0x7ffe);
  assert_string_equal(cursor, " rest");
}

TEST(texts_that_fold_alike_get_different_labels) {
  static struct labels labels;
  const char *lengthy = "a label that is much longer than a name may be";

  assert_string_equal(labels_add(&labels, "VDD-IN"), "vdd_in");
  assert_string_equal(labels_add(&labels, "vdd_in_2"), "vdd_in_2");
  assert_string_equal(labels_add(&labels, "vdd.in"), "vdd_in_3");
  assert_string_equal(labels_add(&labels, "\n\"/\xff"), "____");
  assert_string_equal(labels_add(&labels, ""), "_");
  while (labels_add(&labels, lengthy))
    ;
  assert_int_equal(labels.count, LABELS_MAX);
  for (size_t i = 0; i < labels.count; i++) {
    assert_true(label_is_plain(labels.label[i]));
    for (size_t j = 0; j < i; j++)
      assert_string_not_equal(labels.label[i], labels.label[j]);
  }
}

TEST(every_name_fits_with_the_longest_label_and_reads_back) {
  char label[LABEL_SIZE] = "";

  memset(label, 'x', LABEL_SIZE - 1);
  for (enum metric m = M_NONE + 1; m < METRIC_COUNT; m++) {
    char name[NAME_SIZE];
    char identifier[2 * NAME_SIZE];
    char found[LONG_LABEL_SIZE];

    metric_name(name, m, label);
    snprintf(identifier, sizeof identifier, "%s-%s", kind_of(m)->type, name);
    if (!label_is_plain(name) || !metric_matches(m, identifier, found))
      fail_msg("%s", identifier);
    assert_string_equal(found, strchr(catalogue[m].name, '*') ? label : "");
  }
}

TEST(an_identifier_from_outside_must_be_plain) {
  char label[LONG_LABEL_SIZE];

  assert_false(metric_matches(M_ENGINE, "percent-engine_A\\", label));
  assert_false(metric_matches(M_ENGINE, "percent-engine_", label));
  assert_false(metric_matches(M_BUSY, "percent-busy_peak", label));
  assert_false(metric_matches(M_BUSY, "gauge-busy", label));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(numbers_are_whole_or_not_at_all),
      cmocka_unit_test(a_failed_take_leaves_the_cursor),
      cmocka_unit_test(texts_that_fold_alike_get_different_labels),
      cmocka_unit_test(every_name_fits_with_the_longest_label_and_reads_back),
      cmocka_unit_test(an_identifier_from_outside_must_be_plain),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
