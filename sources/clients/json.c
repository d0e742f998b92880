#include "sources/clients/json.h"

#include "sources/util/parse.h"

#include <string.h>

static const char *skip_space(const char *c) {
  return c + strspn(c, " \t\r\n");
}

/* Returns the closing quote, or the end of the text. */
static const char *string_end(const char *c) {
  for (; *c && *c != '"'; c++)
    c += *c == '\\' && c[1];
  return c;
}

const char *json_member(const char *object, const char *key) {
  size_t depth = 1;

  if (!object || *(object = skip_space(object)) != '{')
    return NULL;
  for (const char *c = object + 1; *c && depth > 0; c++) {
    if (*c == '{' || *c == '[') {
      depth++;
    } else if (*c == '}' || *c == ']') {
      depth--;
    } else if (*c == '"') {
      const char *text = c + 1;

      c = string_end(text);
      if (!*c)
        break;

      const char *colon = skip_space(c + 1);

      if (depth == 1 && *colon == ':' && starts_with(text, key) &&
          text + strlen(key) == c)
        return skip_space(colon + 1);
    }
  }
  return NULL;
}

bool json_string(const char *object, const char *key,
                 char text[JSON_STRING_SIZE]) {
  const char *value = json_member(object, key);

  if (!value || *value++ != '"')
    return false;

  size_t length = strcspn(value, "\"\\");

  if (length == 0 || length >= JSON_STRING_SIZE || value[length] != '"')
    return false;
  text_copy(text, length + 1, value);
  return true;
}
