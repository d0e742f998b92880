/* Values in words, for a screen with little room. */
#ifndef GPU_TOP_WORDS_H
#define GPU_TOP_WORDS_H

#include "plugin/cli/value_text.h"

/* A short text that can be returned. Its `text` lasts to the end of the
 * statement, unless the struct is kept. */
struct words {
  char text[IDENTIFIER_SIZE];
};

/* A number in the metric's unit, such as "714 MHz" or "2.3 GiB". NAN is "?". */
struct words quantity(enum metric metric, double number);

/* "714 of 1173 MHz". Just the part, if the whole is NAN. */
struct words part_of_whole(enum metric metric, double part, double whole);

/* "25 s" or "4 min". */
struct words duration(double seconds);

/* The value's NAME, and its TYPE-NAME. */
struct words value_name(const struct value *value);
struct words identifier_of(const struct value *value);

/* Why a value is unknown, and the cure if there is one. The file that it should
 * have come from is named only `with_origin`. A value of M_NONE has nothing but
 * a reason. */
void why_unknown(char text[MESSAGE_SIZE], const struct value *value,
                 bool with_origin);

#endif
