#include "plugin/board/script.h"

#include "plugin/board/limits.h"
#include "plugin/collector/options.h"
#include "sources/util/parse.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct parser {
  struct script *script;
  const char *cursor;
};

enum { ERRNO_MAX = 4095 }; /* the highest that a system call can return */

#define ERRNO(name)                                                            \
  { #name, name }

static const struct {
  const char *name;
  int number;
} errors[] = {
    ERRNO(EIO),    ERRNO(ENOENT), ERRNO(EACCES),      ERRNO(EPERM),
    ERRNO(EAGAIN), ERRNO(EBUSY),  ERRNO(EINVAL),      ERRNO(ENODATA),
    ERRNO(ENODEV), ERRNO(ENXIO),  ERRNO(EOPNOTSUPP),  ERRNO(EFBIG),
    ERRNO(ENOSYS), ERRNO(ENOMEM), ERRNO(ETIMEDOUT),   ERRNO(EREMOTEIO),
    ERRNO(EPIPE),  ERRNO(EPROTO), ERRNO(EINPROGRESS), ERRNO(ENOTDIR),
    ERRNO(EISDIR), ERRNO(ESRCH),
};

static const char *const verbs[] = {
    [VERB_NAME] = "name",   [VERB_ORIGIN] = "origin", [VERB_OPTION] = "option",
    [VERB_FRAME] = "frame", [VERB_IN] = "in",         [VERB_DEVICE] = "device",
    [VERB_DIR] = "dir",     [VERB_FILE] = "file",     [VERB_HEX] = "hex",
    [VERB_RAMP] = "ramp",   [VERB_LINK] = "link",     [VERB_ERROR] = "error",
    [VERB_BLOCK] = "block", [VERB_MEND] = "mend",     [VERB_REMOVE] = "remove",
};

const char *script_error_name(int error) {
  for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
    if (errors[i].number == error)
      return errors[i].name;

  static _Thread_local char digits[sizeof "-2147483648"];

  snprintf(digits, sizeof digits, "%d", error);
  return digits;
}

static bool take_byte(const char **cursor, char *byte) {
  const char *c = *cursor;
  uint64_t number;

  if (strspn(c, "0123456789abcdefABCDEF") < 2)
    return false;

  const char digits[] = {c[0], c[1], '\0'};

  take_hex(&(const char *){digits}, &number);
  *byte = (char)number;
  *cursor += 2;
  return true;
}

static bool take_escape(const char **cursor, char *byte) {
  static const char letters[] = "nrt0\"\\";
  static const char meanings[] = "\n\r\t\0\"\\";
  const char *letter = **cursor ? strchr(letters, **cursor) : NULL;

  if (letter) {
    *byte = meanings[letter - letters];
    ++*cursor;
    return true;
  }
  return *(*cursor)++ == 'x' && take_byte(cursor, byte);
}

/* The cursor is just past the opening quote. */
static bool take_quoted(const char **cursor, struct buffer *to) {
  for (;;) {
    char byte = *(*cursor)++;

    if (byte == '"')
      return buffer_append(to, "", 0);
    if (!byte || (byte == '\\' && !take_escape(cursor, &byte)) ||
        !buffer_append(to, &byte, 1))
      return false;
  }
}

static bool take_token(const char **cursor, struct buffer *to) {
  if (take_text(cursor, "\""))
    return take_quoted(cursor, to);
  *cursor += strspn(*cursor, " \t");

  size_t length = strcspn(*cursor, " \t");

  *cursor += length;
  return length && buffer_append(to, *cursor - length, length);
}

static bool take_path(struct parser *parser, struct buffer *path) {
  const char *ahead = parser->cursor;

  if (!take_text(&ahead, "/") && !take_text(&ahead, "\"/") &&
      !(buffer_append(path, parser->script->dir.data,
                      parser->script->dir.size) &&
        buffer_append(path, "/", 1)))
    return false;
  return take_token(&parser->cursor, path) && strlen(path->data) == path->size;
}

static bool take_words(const char **cursor, struct buffer *to, size_t most) {
  size_t count = 0;

  for (; count < most && !at_end(*cursor); count++)
    if (!take_token(cursor, to) || !buffer_append(to, "", 1))
      return false;
  return count > 0;
}

/* Adds one line of the board to a file's content. The line holds hexadecimal
 * bytes, exact bytes in quotes, or plain text. Returns NULL, or what is wrong.
 */
static const char *add_content(struct statement *s, const char *text) {
  if (s->verb == VERB_HEX) {
    for (char byte; !at_end(text);) {
      text += strspn(text, " \t");
      if (!take_byte(&text, &byte) || !buffer_append(&s->content, &byte, 1))
        return "expected pairs of hexadecimal digits";
    }
    return NULL;
  }
  if (*text == '"') {
    text++;
    return take_quoted(&text, &s->content) && at_end(text)
               ? NULL
               : "a quoted string is not closed, has a wrong escape, or has "
                 "more after it";
  }
  return buffer_append(&s->content, text, strlen(text)) &&
                 buffer_append(&s->content, "\n", 1)
             ? NULL
             : "out of memory";
}

static bool take_error(const char **cursor, double *number) {
  char name[16];
  uint64_t value;

  if (take_u64(cursor, &value)) {
    *number = (double)value;
    return value >= 1 && value <= ERRNO_MAX;
  }
  if (!take_word(cursor, name, sizeof name))
    return false;
  for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
    if (strcasecmp(errors[i].name, name) == 0)
      *number = errors[i].number;
  return *number != 0;
}

static const char *parse_after_path(struct parser *parser,
                                    struct statement *s) {
  const char **cursor = &parser->cursor;

  *cursor += strspn(*cursor, " \t");
  switch (s->verb) {
  case VERB_IN:
  case VERB_DEVICE:
    parser->script->dir.size = 0;
    if (!buffer_append(&parser->script->dir, s->path.data, s->path.size))
      return "out of memory";
    break;
  case VERB_FILE:
  case VERB_HEX:
  case VERB_RAMP:
    return at_end(*cursor) ? NULL : add_content(s, *cursor);
  case VERB_LINK:
    if (!take_token(cursor, &s->content) || !s->content.data[0])
      return "expected the link's target";
    break;
  case VERB_ERROR:
    if (!take_error(cursor, &s->number))
      return "expected the name of an errno, such as EAGAIN, or a number from "
             "1 to 4095";
    break;
  default:
    break;
  }
  return at_end(*cursor) ? NULL : "unexpected text at the end of the line";
}

static const char *parse_arguments(struct parser *parser, struct statement *s) {
  const char **cursor = &parser->cursor;

  *cursor += strspn(*cursor, " \t");
  switch (s->verb) {
  case VERB_NAME:
  case VERB_ORIGIN:
    return **cursor && buffer_append(&s->content, *cursor, strlen(*cursor))
               ? NULL
               : "expected some text";
  case VERB_OPTION:
    return take_words(cursor, &s->content, SIZE_MAX)
               ? NULL
               : "expected an option and its values";
  case VERB_FRAME:
    s->number = options_parse_number(*cursor);
    if (!(s->number > parser->script->time))
      return "expected a time in seconds, later than the last frame's";
    parser->script->time = s->number;
    return ++parser->script->frames < BOARD_FRAMES_MAX || boards_are_trusted
               ? NULL
               : "the board has more than the limit of 10000 "
                 "frames" SEE_TRUST_FLAG;
  case VERB_DEVICE:
    if (!take_words(cursor, &s->content, 2))
      return "expected a bus, a driver and a directory";
    break;
  default:
    break;
  }
  return take_path(parser, &s->path) ? parse_after_path(parser, s)
                                     : "expected a path";
}

static const char *parse_statement(struct parser *parser, unsigned line) {
  struct script *script = parser->script;
  char word[16] = "";
  size_t verb = 0;

  take_word(&parser->cursor, word, sizeof word);
  while (strcasecmp(verbs[verb], word) != 0)
    if (++verb == sizeof verbs / sizeof *verbs)
      return "no such statement";
  if (script->count == BOARD_STATEMENTS_MAX && !boards_are_trusted)
    return "the board has more than the limit of 300000 "
           "statements" SEE_TRUST_FLAG;

  struct statement *statements = array_grow(
      script->statement, script->count, &script->capacity, sizeof *statements);

  if (!statements)
    return "out of memory";
  script->statement = statements;
  statements[script->count] =
      (struct statement){.verb = (enum verb)verb, .line = line};
  return parse_arguments(parser, &statements[script->count++]);
}

bool script_ignores(const char *line) {
  return at_end(line) || take_text(&line, "#");
}

static const char *continue_content(struct statement *last, const char *text) {
  if (!last || last->verb < VERB_FILE || last->verb > VERB_RAMP)
    return "a line that begins with | must follow file, hex or ramp";
  return add_content(last, text + (*text == ' '));
}

static struct statement *last_statement(const struct script *script) {
  return script->count ? &script->statement[script->count - 1] : NULL;
}

static size_t data_size(const struct statement *s) {
  return s ? s->path.size + s->content.size : 0;
}

const char *script_add_line(struct script *script, const char *line,
                            unsigned line_number) {
  struct parser parser = {script, line};
  const char *problem;

  if (take_text(&parser.cursor, "|")) {
    script->data_size -= data_size(last_statement(script));
    problem = continue_content(last_statement(script), parser.cursor);
  } else {
    problem = parse_statement(&parser, line_number);
  }
  script->data_size += data_size(last_statement(script));
  if (!problem && script->data_size > BOARD_DATA_MAX && !boards_are_trusted)
    return "the board's full paths and contents add up to more than the limit "
           "of 16 MiB" SEE_TRUST_FLAG;
  return problem;
}

void script_describe_error(char error_text[ERROR_TEXT_SIZE],
                           unsigned line_number, const char *problem,
                           const char *line) {
  snprintf(error_text, ERROR_TEXT_SIZE, "line %u: %s%s%.60s", line_number,
           problem, *line ? ": " : "", line);
}

bool script_parse(struct script *script, char *text,
                  char error_text[ERROR_TEXT_SIZE]) {
  const char *line;

  for (unsigned n = 1; (line = next_line(&text)); n++) {
    const char *problem =
        script_ignores(line) ? NULL : script_add_line(script, line, n);

    if (problem) {
      script_describe_error(error_text, n, problem, line);
      return false;
    }
  }
  return true;
}

void script_free(struct script *script) {
  for (size_t i = 0; i < script->count; i++) {
    buffer_free(&script->statement[i].path);
    buffer_free(&script->statement[i].content);
  }
  free(script->statement);
  buffer_free(&script->dir);
  *script = (struct script){0};
}
