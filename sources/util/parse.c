#include "sources/util/parse.h"

#include <math.h>
#include <string.h>

static const char *skip_blanks(const char *c) {
  while (*c == ' ' || *c == '\t')
    c++;
  return c;
}

static unsigned digit_value(char c) {
  if (c >= '0' && c <= '9')
    return (unsigned)(c - '0');
  if (c >= 'a' && c <= 'f')
    return (unsigned)(c - 'a') + 10;
  if (c >= 'A' && c <= 'F')
    return (unsigned)(c - 'A') + 10;
  return 16;
}

/* Returns the end of the digits; NULL if there are none or too many. */
static const char *digits(const char *c, unsigned base, uint64_t *number) {
  uint64_t sum = 0;

  if (digit_value(*c) >= base)
    return NULL;
  for (; digit_value(*c) < base; c++)
    if (__builtin_mul_overflow(sum, base, &sum) ||
        __builtin_add_overflow(sum, digit_value(*c), &sum))
      return NULL;
  *number = sum;
  return c;
}

static bool advance(const char **cursor, const char *end) {
  if (end)
    *cursor = end;
  return end != NULL;
}

bool take_text(const char **cursor, const char *literal) {
  const char *c = skip_blanks(*cursor);

  return starts_with(c, literal) && advance(cursor, c + strlen(literal));
}

bool take_u64(const char **cursor, uint64_t *number) {
  return advance(cursor, digits(skip_blanks(*cursor), 10, number));
}

bool take_hex(const char **cursor, uint64_t *number) {
  const char *c = skip_blanks(*cursor);

  return advance(cursor, digits(starts_with(c, "0x") ? c + 2 : c, 16, number));
}

bool take_number(const char **cursor, double *number) {
  const char *c = skip_blanks(*cursor);
  bool negative = *c == '-';
  uint64_t whole;
  double fraction = 0;
  double scale = 1;

  c = digits(c + negative, 10, &whole);
  if (!c)
    return false;
  if (c[0] == '.' && digit_value(c[1]) < 10)
    for (c++; digit_value(*c) < 10; c++)
      if (scale < 1e15) {
        fraction = fraction * 10 + digit_value(*c);
        scale *= 10;
      }

  double magnitude = (double)whole + fraction / scale;

  *number = negative ? 0 - magnitude : magnitude;
  return advance(cursor, c);
}

bool take_word(const char **cursor, char *word, size_t size) {
  const char *c = skip_blanks(*cursor);
  size_t length = strcspn(c, " \t\r\n");

  if (length == 0 || length >= size)
    return false;
  memcpy(word, c, length);
  word[length] = '\0';
  return advance(cursor, c + length);
}

bool at_end(const char *cursor) {
  return cursor[strspn(cursor, " \t\r\n")] == '\0';
}

double parse_number(const char *text) {
  double number;

  return take_number(&text, &number) && at_end(text) ? number : NAN;
}

char *next_line(char **text) {
  char *line = *text;

  if (!*line)
    return NULL;

  char *end = strchrnul(line, '\n');

  *text = *end ? end + 1 : end;
  if (end > line && end[-1] == '\r')
    end--;
  *end = '\0';
  return line;
}

bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

int name_index(const char *const *names, const char *name) {
  for (int i = 0; names && names[i]; i++)
    if (strcmp(names[i], name) == 0)
      return i;
  return -1;
}

uint64_t text_hash(const char *text) {
  uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */

  for (; *text; text++)
    hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
  return hash;
}

bool text_copy(char *to, size_t size, const char *from) {
  size_t length = strnlen(from, size - 1);

  memcpy(to, from, length);
  to[length] = '\0';
  return from[length] == '\0';
}
