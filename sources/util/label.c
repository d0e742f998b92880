#include "sources/util/label.h"

#include "sources/util/parse.h"

#include <stdio.h>
#include <string.h>

static bool is_plain(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_';
}

bool label_is_plain(const char *text) {
  const char *c = text;

  while (is_plain(*c))
    c++;
  return c > text && !*c;
}

static void fold(char *label, size_t size, const char *text) {
  size_t i = 0;

  for (; text[i] && i < size - 1; i++) {
    if (text[i] >= 'A' && text[i] <= 'Z')
      label[i] = (char)(text[i] - 'A' + 'a');
    else if (is_plain(text[i]))
      label[i] = text[i];
    else
      label[i] = '_';
  }
  if (i == 0)
    label[i++] = '_';
  label[i] = '\0';
}

void label_fold(char label[LABEL_SIZE], const char *text) {
  fold(label, LABEL_SIZE, text);
}

void label_fold_long(char label[LONG_LABEL_SIZE], const char *text) {
  enum { ENDING_SIZE = sizeof "_ffff" };

  fold(label, LONG_LABEL_SIZE, text);
  if (strlen(text) >= LONG_LABEL_SIZE)
    snprintf(label + LONG_LABEL_SIZE - ENDING_SIZE, ENDING_SIZE, "_%04x",
             (unsigned)(uint16_t)text_hash(text));
}

static bool is_taken(const struct labels *labels, size_t place) {
  for (size_t i = 0; i < labels->count; i++)
    if (i != place && strcmp(labels->label[i], labels->label[place]) == 0)
      return true;
  return false;
}

void labels_replace(struct labels *labels, size_t place, const char *text) {
  char *label = labels->label[place];
  char suffix[sizeof "_255"];

  label_fold(label, text);

  size_t stem = strnlen(label, LABEL_SIZE - sizeof suffix);

  for (uint8_t n = 2; is_taken(labels, place); n++) {
    snprintf(suffix, sizeof suffix, "_%u", n);
    memcpy(label + stem, suffix, sizeof suffix);
  }
}

const char *labels_add(struct labels *labels, const char *text) {
  if (labels->count == LABELS_MAX)
    return NULL;
  labels_replace(labels, labels->count, text);
  return labels->label[labels->count++];
}
