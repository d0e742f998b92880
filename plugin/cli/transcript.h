/* Writes board statements, in the form that a person would. */
#ifndef GPU_TRANSCRIPT_H
#define GPU_TRANSCRIPT_H

#include "sources/util/buffer.h"

#include <stdio.h>

/* A space and then the text, in quotes if it needs them. */
void transcribe_word(FILE *out, const char *text);

/* A `file` or `hex` statement, with its last newline. */
void transcribe_file(FILE *out, const char *path, const struct buffer *content);

#endif
