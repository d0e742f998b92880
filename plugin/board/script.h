/* The text of a board, as a list of statements. docs/boards.md has the format.
 */
#ifndef GPU_SCRIPT_H
#define GPU_SCRIPT_H

#include "sources/util/buffer.h"

#define BOARD_HEADER "collectd-gpu board 1"

enum { ERROR_TEXT_SIZE = 400 };

enum verb {
  VERB_NAME,
  VERB_ORIGIN,
  VERB_OPTION,
  VERB_FRAME,
  VERB_IN,
  VERB_DEVICE,
  VERB_DIR,
  VERB_FILE,
  VERB_HEX,
  VERB_RAMP,
  VERB_LINK,
  VERB_ERROR,
  VERB_BLOCK,
  VERB_MEND,
  VERB_REMOVE,
};

struct statement {
  enum verb verb;
  unsigned line;
  struct buffer path;    /* absolute */
  struct buffer content; /* bytes, text, or NUL-terminated words */
  double number;         /* a frame's time, or an errno */
};

struct script {
  struct statement *statement;
  size_t count, capacity;
  size_t data_size;  /* of all their paths and contents */
  unsigned frames;   /* how many are `frame` statements */
  double time;       /* of the last `frame` statement */
  struct buffer dir; /* where relative paths start */
};

/* Adds a line that is neither blank nor a comment. Returns NULL, or what is
 * wrong. */
const char *script_add_line(struct script *script, const char *line,
                            unsigned line_number);

/* Adds all the lines of `text`, and changes `text` in place. */
bool script_parse(struct script *script, char *text,
                  char error_text[ERROR_TEXT_SIZE]);

void script_describe_error(char error_text[ERROR_TEXT_SIZE],
                           unsigned line_number, const char *problem,
                           const char *line);

/* Is the line blank, or a comment? */
bool script_ignores(const char *line);

void script_free(struct script *script);

/* Returns the name of an errno for an `error` statement, or its number if the
 * format has no name for it. The text is valid until this thread's next call.
 */
const char *script_error_name(int error);

#endif
