/* Writes board statements in a form that is easy to read. */
#ifndef GPU_TRANSCRIPT_H
#define GPU_TRANSCRIPT_H

#include "sources/util/buffer.h"

#include <stdio.h>

/* A statement that is being written. After fclose(), `text` holds it. */
struct draft {
  FILE *file;
  char *text;
  size_t size;
};

FILE *draft_begin(struct draft *draft);

/* Writes a space and then the text, in quotes if it needs them. */
void transcribe_word(FILE *out, const char *text);

/* Writes a whole line. `word` may be NULL. */
void transcribe_statement(FILE *out, const char *verb, const char *path,
                          const char *word);

/* Writes a `file` or `hex` statement, including the newline at its end. */
void transcribe_file(FILE *out, const char *path, const struct buffer *content);

#endif
