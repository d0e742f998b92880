/* Splits the text of a collectd.conf into tokens, as collectd 5.12 does. */
#ifndef GPU_CHECK_SCANNER_H
#define GPU_CHECK_SCANNER_H

#include "sources/util/buffer.h"

enum token {
  TOKEN_END_OF_FILE,
  TOKEN_END_OF_LINE,
  TOKEN_OPEN,  /* < */
  TOKEN_CLOSE, /* > */
  TOKEN_SLASH,

  /* The values. A key is a TOKEN_WORD. */
  TOKEN_WORD,
  TOKEN_QUOTED,
  TOKEN_NUMBER,
  TOKEN_BOOLEAN,
};

struct scanner {
  const char *next; /* set this to the text, and the rest to zeros */
  unsigned lines;   /* the line endings before `next` */
  bool no_more_strings;

  /* About the last token. */
  unsigned line;
  struct buffer text; /* a value, in the form in which the plugin gets it */
  char skipped; /* the first character before it that collectd drops, or 0 */
};

enum token scanner_next(struct scanner *scanner);

#endif
