/* What is wrong with a configuration: each problem with its place and cure. */
#ifndef GPU_CHECK_FINDINGS_H
#define GPU_CHECK_FINDINGS_H

#include "sources/core/context.h"

struct place {
  const char *file;
  unsigned line; /* from 1; 0 for the file as a whole */
};

enum finding_level {
  FINDING_NOTE,    /* worth knowing, but not a fault */
  FINDING_PROBLEM, /* the plugin does not do what the configuration asks */
  FINDING_FATAL,   /* a file cannot be read, or an option is refused */
};

struct finding {
  struct place place;
  enum finding_level level;
  char problem[MESSAGE_SIZE];
  char cure[MESSAGE_SIZE];
};

/* In the order of file names, and then of lines. */
struct findings {
  struct finding *item;
  size_t count, capacity;
  bool overflowed; /* there were more than FINDINGS_MAX */
};

enum { FINDINGS_MAX = 1000 };

/* Adds a problem. The result is for set_cure(), until the next call. */
struct finding *add_finding(struct findings *findings, enum finding_level level,
                            struct place place, const char *format, ...)
    PRINTF_LIKE(4);
void set_cure(struct finding *finding, const char *format, ...) PRINTF_LIKE(2);

/* Writes "FILE:LINE", or "FILE" alone. */
void place_text(char text[MESSAGE_SIZE], struct place place);

size_t findings_count(const struct findings *findings,
                      enum finding_level at_least);
void findings_free(struct findings *findings);

/* Returns its argument, or exits if that is NULL. The configuration is read
 * only by the command, which can do nothing useful without memory. */
void *allocated(void *memory);

#endif
