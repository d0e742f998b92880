#include "plugin/cli/transcript.h"

#include <stdlib.h>
#include <string.h>

FILE *draft_begin(struct draft *draft) {
  draft->file = open_memstream(&draft->text, &draft->size);
  if (!draft->file)
    abort();
  return draft->file;
}

/* "&" is escaped, because a board may not hold HTML escapes such as &quot;. */
static bool is_printable(char c) { return c >= ' ' && c <= '~' && c != '&'; }

static void quote(FILE *out, const char *text, size_t size) {
  static const char special[] = "\n\r\t\0\"\\";
  static const char letters[] = "nrt0\"\\";

  fputc('"', out);
  for (size_t i = 0; i < size; i++) {
    const char *found = memchr(special, text[i], sizeof special - 1);

    if (found)
      fprintf(out, "\\%c", letters[found - special]);
    else
      fprintf(out, is_printable(text[i]) ? "%c" : "\\x%02x",
              (unsigned char)text[i]);
  }
  fputc('"', out);
}

void transcribe_word(FILE *out, const char *text) {
  bool plain = *text && *text != '"';

  for (const char *c = text; *c; c++)
    plain &= *c != ' ' && is_printable(*c);
  fputc(' ', out);
  if (plain)
    fputs(text, out);
  else
    quote(out, text, strlen(text));
}

void transcribe_statement(FILE *out, const char *verb, const char *path,
                          const char *word) {
  fputs(verb, out);
  transcribe_word(out, path);
  if (word)
    transcribe_word(out, word);
  fputc('\n', out);
}

/* White space at either end is quoted, so that an editor cannot lose it. */
static void transcribe_line(FILE *out, const char *line, size_t size,
                            bool after_path) {
  bool plain = size > 1 && line[size - 1] == '\n' && line[0] != '"' &&
               !strchr(" \t", line[size - 2]) &&
               !(after_path && strchr(" \t", line[0]));

  for (size_t i = 0; plain && i < size - 1; i++)
    plain = is_printable(line[i]) || line[i] == '\t';
  fputs(after_path ? " " : "\n| ", out);
  if (plain)
    fwrite(line, 1, size - 1, out);
  else
    quote(out, line, size);
}

static bool is_binary(const struct buffer *content) {
  size_t unprintable = 0;

  for (size_t i = 0; i < content->size; i++)
    unprintable += !is_printable(content->data[i]) &&
                   content->data[i] != '\n' && content->data[i] != '\t';
  return unprintable > content->size / 4;
}

void transcribe_file(FILE *out, const char *path,
                     const struct buffer *content) {
  bool binary = is_binary(content);

  fputs(binary ? "hex" : "file", out);
  transcribe_word(out, path);
  for (size_t at = 0, size = 1; at < content->size; at += size) {
    const char *start = content->data + at;

    if (binary) {
      fprintf(out, "%s %02x", at % 24 ? "" : "\n|", (unsigned char)*start);
    } else {
      const char *end = memchr(start, '\n', content->size - at);

      size = end ? (size_t)(end - start) + 1 : content->size - at;
      transcribe_line(out, start, size, size == content->size);
    }
  }
  fputc('\n', out);
}
