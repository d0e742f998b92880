#include "sources/linux/log_pattern.h"

#include <string.h>

/* A PCI address has colons of its own, and a colon may follow it. */
static size_t device_length(const char *text) {
  size_t length = strcspn(text, " )");

  return length > 0 && text[length - 1] == ':' ? length - 1 : length;
}

/* How many characters of the text one character of a pattern covers. */
static size_t span(char symbol, const char *text) {
  switch (symbol) {
  case '@':
    return device_length(text);
  case '#':
    return strspn(text, "0123456789");
  case '%':
    return strcspn(text, " ");
  case ' ':
    return strspn(text, " ");
  default:
    return *text == symbol;
  }
}

bool log_pattern_matches(const char *pattern, const char *text,
                         struct log_match *match) {
  const char *optional = NULL; /* where the text was at the last { */

  match->device = NULL;
  for (; *pattern; pattern++) {
    if (*pattern == '{' || *pattern == '}') {
      optional = *pattern == '{' ? text : NULL;
      continue;
    }

    size_t length = span(*pattern, text);

    if (*pattern == '@') {
      match->device = text;
      match->device_length = length;
    }
    if (length > 0 || *pattern == '%') {
      text += length;
    } else if (optional) {
      text = optional;
      optional = NULL;
      pattern += strcspn(pattern, "}");
    } else {
      return false;
    }
  }
  match->end = text;
  return true;
}
