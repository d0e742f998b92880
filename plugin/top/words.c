#include "plugin/top/words.h"

#include <stdio.h>
#include <string.h>

struct scale {
  const char *unit, *shown;
  double size;
  int decimals;
};

/* The first row that fits is taken: the unit must be the same, and the number
 * at least `size` unless this is the unit's last row. */
static const struct scale scales[] = {
    {"%", "%", 1, 0},
    {"Hz", " MHz", 1e6, 0},
    {"bytes", " GiB", 0x1p30, 1},
    {"bytes", " MiB", 0x1p20, 0},
    {"bytes", " KiB", 0x1p10, 0},
    {"bytes/s", " MiB/s", 0x1p20, 1},
    {"°C", " °C", 1, 1},
    {"W", " W", 1, 1},
    {"W", " mW", 1e-3, 0},
    {"V", " V", 1, 3},
    {"A", " A", 1, 3},
    {"J", " J", 1, 0},
    {"rpm", " rpm", 1, 0},
    {"1/s", "/s", 1, 0},
};

static const struct scale *scale_for(enum metric metric, double number) {
  const char *unit = kind_of(metric)->unit;
  const struct scale *found = NULL;

  for (size_t i = 0; i < COUNT_OF(scales); i++) {
    if (scales[i].unit[0] != unit[0] || strcmp(scales[i].unit, unit) != 0)
      continue;
    found = &scales[i];
    if (number >= found->size)
      break;
  }
  return found;
}

struct words quantity(enum metric metric, double number) {
  struct words words = {"?"};

  if (isnan(number))
    return words;

  const struct scale *scale = scale_for(metric, number);

  if (!scale)
    snprintf(words.text, sizeof words.text, "%.15g", number);
  else if (scale->unit[0] == '%' && number > 0 && number < 1)
    words = (struct words){"<1%"};
  else
    snprintf(words.text, sizeof words.text, "%.*f%s", scale->decimals,
             number / scale->size, scale->shown);
  return words;
}

struct words part_of_whole(enum metric metric, double part, double whole) {
  if (isnan(part) || isnan(whole))
    return quantity(metric, part);

  struct words words = quantity(metric, part);
  size_t length = scale_for(metric, part) == scale_for(metric, whole)
                      ? strcspn(words.text, " ")
                      : strlen(words.text);

  snprintf(words.text + length, sizeof words.text - length, " of %.32s",
           quantity(metric, whole).text);
  return words;
}

struct words duration(double seconds) {
  struct words words;

  if (seconds < 180)
    snprintf(words.text, sizeof words.text, "%.0f s", seconds);
  else
    snprintf(words.text, sizeof words.text, "%.0f min", seconds / 60);
  return words;
}

struct words value_name(const struct value *value) {
  struct words words;

  metric_name(words.text, value->metric, value->label);
  return words;
}

struct words identifier_of(const struct value *value) {
  struct words words;

  value_identifier(words.text, value);
  return words;
}

static void append(char text[MESSAGE_SIZE], const char *before,
                   const char *more) {
  size_t length = strlen(text);

  if (more && *more)
    snprintf(text + length, MESSAGE_SIZE - length, "%s%s", length ? before : "",
             more);
}

static bool reason_says_all(const struct cause *cause) {
  return cause->reason &&
         (cause->fault == FAULT_WITHHELD || cause->fault == FAULT_UNAVAILABLE);
}

void why_unknown(char text[MESSAGE_SIZE], const struct value *value,
                 bool with_origin) {
  const struct cause *cause = &value->cause;
  struct value_text described;

  if (value->metric == M_NONE) {
    snprintf(text, MESSAGE_SIZE, "%s", cause->reason);
    return;
  }
  if (cause->fault == FAULT_SWITCHED_OFF) {
    snprintf(text, MESSAGE_SIZE, "switched off; try --collect %s",
             cause->reason);
    return;
  }
  text[0] = '\0';
  const char *origin = with_origin ? cause->origin : NULL;

  if (cause->fault == FAULT_ABSENT && !origin && !cause->reason)
    append(text, "", "this machine does not give it");
  else if (!reason_says_all(cause))
    append(text, "", fault_text(cause->fault));
  append(text, ": ", origin);
  append(text, ": ", cause->reason);
  value_describe(&described, value);
  append(text, "; cure: ", described.cure);
}
