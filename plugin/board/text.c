#include "plugin/board/text.h"

#include "plugin/board/limits.h"
#include "sources/util/parse.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_HEADER                                                              \
  "not a board: it must begin with the line \"" BOARD_HEADER                   \
  "\", ended by a newline"

bool boards_are_trusted;

struct input {
  FILE *file;
  struct buffer line;
  unsigned line_number;
  size_t bytes;
  bool has_header;
};

/* Mail programs, word processors and web pages put these in place of plain
 * characters. They would silently become part of a path or of a file's content.
 * The first row that matches counts. */
static const struct {
  const char *const *texts;
  const char *problem;
} substitutes[] = {
    {NAMES("\u00a0", "\u202f", "&nbsp;"),
     "there is a no-break space; type a plain one"},
    {NAMES("\u2018", "\u2019", "\u201c", "\u201d", "\u201e", "\u00ab",
           "\u00bb"),
     "there is a curly quote; type a straight one"},
    {NAMES("\x1b["), "there is a terminal's colour code; remove it"},
    {NAMES("&quot;", "&lt;", "&gt;", "&amp;"),
     "there is an HTML escape; type the character itself" SEE_TRUST_FLAG},
    /* U+2000 to U+207F, the block of punctuation, have these two prefixes. */
    {NAMES("\xe2\x80", "\xe2\x81", "\u00ad", "\u2212", "\u3000",
           BYTE_ORDER_MARK),
     "there is a typographic dash or space, or an invisible character; type "
     "the line again"},
};

static const char *find_substitute(const char *line) {
  const char *c = line;

  while (*c && *c != '&' && *c != '\x1b' && (unsigned char)*c < 0x80)
    c++;
  for (size_t i = 0; *c && i < sizeof substitutes / sizeof *substitutes; i++)
    for (const char *const *text = substitutes[i].texts; *text; text++)
      if (strstr(c, *text))
        return substitutes[i].problem;
  return NULL;
}

/* These two statements are only read by people, so any character is fine. */
static bool is_prose(const char *line) {
  return strncasecmp(line, "name ", strlen("name ")) == 0 ||
         strncasecmp(line, "origin ", strlen("origin ")) == 0;
}

static bool is_code_fence(const char *line) {
  return starts_with(line, "```") || starts_with(line, "~~~");
}

static const char *check_header(const char *line) {
  const size_t length = strlen(BOARD_HEADER) - strlen("1");
  double format = strncasecmp(line, BOARD_HEADER, length) == 0
                      ? parse_number(line + length)
                      : NAN;

  if (isnan(format))
    return NO_HEADER;
  return format == 1 ? NULL : "this release reads only board format 1";
}

/* Reads up to a newline or the end of the file. Returns NULL, or a problem. */
static const char *read_line(struct input *in) {
  struct buffer *line = &in->line;

  line->size = 0;
  in->line_number++;
  for (int c; (c = getc_unlocked(in->file)) != EOF;) {
    if (++in->bytes > BOARD_BYTES_MAX && !boards_are_trusted)
      return "the board is larger than the limit of 64 MiB" SEE_TRUST_FLAG;
    if (c == '\n')
      break;
    if (c == '\0')
      return "not a board: it has a NUL byte, so it is not UTF-8 text";
    if (line->size == BOARD_LINE_MAX && !boards_are_trusted)
      return "the line is longer than the limit of 8 MiB" SEE_TRUST_FLAG;
    if (line->size + 1 >= line->capacity && !buffer_reserve(line, 1))
      return "out of memory";
    line->data[line->size++] = (char)c;
  }
  return buffer_append(line, "", 0) ? NULL : "out of memory";
}

/* Removes indentation, a mail's ">" marks and trailing white space. */
static const char *trim(struct buffer *line) {
  while (line->size && strchr(" \t\r", line->data[line->size - 1]))
    line->data[--line->size] = '\0';

  const char *start = line->data;

  if (starts_with(start, BYTE_ORDER_MARK))
    start += strlen(BYTE_ORDER_MARK);
  return start + strspn(start, " \t>");
}

static const char *add_line(struct input *in, struct script *script,
                            const char *line) {
  if (script_ignores(line) || is_code_fence(line))
    return NULL;

  const char *problem =
      boards_are_trusted || is_prose(line) ? NULL : find_substitute(line);

  if (problem)
    return problem;
  if (in->has_header)
    return script_add_line(script, line, in->line_number);
  in->has_header = true;
  return check_header(line);
}

bool board_text_read(FILE *file, struct script *script,
                     char error_text[ERROR_TEXT_SIZE]) {
  struct input in = {.file = file};
  const char *problem = NULL;
  const char *line = "";

  while (!problem && !feof(file) && !ferror(file)) {
    problem = read_line(&in);
    line = problem ? "" : trim(&in.line);
    if (!problem && !ferror(file))
      problem = add_line(&in, script, line);
  }
  if (ferror(file))
    text_copy(error_text, ERROR_TEXT_SIZE, strerror(errno));
  else if (problem)
    script_describe_error(error_text, in.line_number, problem, line);
  else if (!in.has_header)
    text_copy(error_text, ERROR_TEXT_SIZE, NO_HEADER);
  buffer_free(&in.line);
  return !ferror(file) && !problem && in.has_header;
}
