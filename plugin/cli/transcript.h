/* Writes board statements in a form that is easy to read. */
#ifndef GPU_TRANSCRIPT_H
#define GPU_TRANSCRIPT_H

#include "sources/util/buffer.h"

#include <stdio.h>

/* Writes a space and then the text, in quotes if it needs them. */
void transcribe_word(FILE *out, const char *text);

/* Writes a `file` or `hex` statement, including the newline at its end. */
void transcribe_file(FILE *out, const char *path, const struct buffer *content);

#endif
