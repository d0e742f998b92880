#include "plugin/check/apply.h"

#include "plugin/check/choices.h"

#include <stdlib.h>
#include <string.h>

/* The plugin lists its options in the message that refuses an unknown one. */
static const char *plugin_options(void) {
  static const char before_list[] = "there are ";
  static char message[MESSAGE_SIZE];
  static struct options unchanged;

  options_set(&unchanged, "", NULL, 0, message);
  return strstr(message, before_list) + strlen(before_list);
}

bool is_plugin_option(const char *key) {
  return is_choice(key, plugin_options());
}

/* options_set() may change the options before it finds a fault, since the
 * plugin does not start after one. */
static bool set_or_undo(struct options *options, const char *key,
                        char *const *values, size_t count,
                        char error_text[MESSAGE_SIZE]) {
  static struct options before;

  before = *options;
  if (options_set(options, key, (const char *const *)values, count, error_text))
    return true;
  while (options->selectors > before.selectors)
    free(options->selector[--options->selectors]);
  *options = before;
  return false;
}

static void report_unknown_option(const struct item *line,
                                  struct findings *findings) {
  struct finding *finding =
      add_finding(findings, FINDING_FATAL, line->place,
                  "%.64s: <Plugin gpu> has no such option", line->key);

  if (item_is(line, "Interval"))
    set_cure(finding, "move it into a <LoadPlugin gpu> block, which takes the "
                      "place of the line LoadPlugin gpu");
  else if (item_is(line, "Include"))
    set_cure(finding, "move it out of the block, and give the included file a "
                      "<Plugin gpu> of its own");
  else
    set_cure_from_choices(finding, line->key, plugin_options());
}

/* One group at a time, so that each wrong one is named. */
static bool apply_groups(struct options *options, const struct item *line,
                         struct findings *findings) {
  char error_text[MESSAGE_SIZE];
  char choices[MESSAGE_SIZE] = "";
  bool valid = true;

  for (enum group g = G_HEALTH + 1; g < GROUP_COUNT; g++)
    add_choice(choices, groups[g].name);
  for (size_t i = 0; i < line->values; i++) {
    if (set_or_undo(options, line->key, &line->value[i], 1, error_text))
      continue;
    valid = false;

    struct finding *finding =
        add_finding(findings, FINDING_FATAL, line->place,
                    "%s \"%.200s\": no such group can be switched", line->key,
                    line->value[i]);

    if (strpbrk(line->value[i], " ,"))
      set_cure(finding, "give each group its own quotes");
    else
      set_cure_from_choices(finding, line->value[i], choices);
  }
  return valid;
}

bool apply_line(struct options *options, const struct item *line,
                struct findings *findings) {
  char error_text[MESSAGE_SIZE];

  if (!is_plugin_option(line->key)) {
    report_unknown_option(line, findings);
    return false;
  }
  if (line->inner > 0 || line->values > OPTION_VALUES_MAX) {
    set_cure(add_finding(findings, FINDING_FATAL, line->place,
                         "%s: the plugin takes no block, and at most %d values",
                         line->key, OPTION_VALUES_MAX),
             "write it as one or more plain lines");
    return false;
  }
  if (item_is(line, "Collect") || item_is(line, "Skip"))
    return apply_groups(options, line, findings);
  if (set_or_undo(options, line->key, line->value, line->values, error_text))
    return true;

  set_cure(add_finding(findings, FINDING_FATAL, line->place, "%s", error_text),
           line->needs_quotes
               ? "put text in double quotes, and write a fraction as 0.5; "
                 "collectd splits a bare value at punctuation"
               : "correct the value, or remove the line");
  return false;
}
