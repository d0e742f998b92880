/* A value, in words. */
#ifndef GPU_CLI_VALUE_TEXT_H
#define GPU_CLI_VALUE_TEXT_H

#include "sources/core/context.h"

enum { IDENTIFIER_SIZE = 2 * NAME_SIZE };

/* Each text is empty where it does not apply. The origin and the reason may
 * hold text from outside. */
struct value_text {
  char identifier[IDENTIFIER_SIZE];
  const char *fault_key; /* why it is missing, as one word for JSON */
  const char *origin, *reason;
  char cure[MESSAGE_SIZE];
};

void value_describe(struct value_text *text, const struct value *value);

/* TYPE-NAME */
void value_identifier(char identifier[IDENTIFIER_SIZE],
                      const struct value *value);

/* A sentence or two, as in the reference. */
const char *metric_meaning(enum metric metric);

#endif
