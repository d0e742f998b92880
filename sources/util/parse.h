/* Strict building blocks for parsers. None depends on the locale.
 *
 * Each take_* function steps over leading blanks and then over what it names.
 * If that is not there, it returns false and leaves the cursor alone. */
#ifndef GPU_UTIL_PARSE_H
#define GPU_UTIL_PARSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

bool take_text(const char **cursor, const char *literal);
bool take_u64(const char **cursor, uint64_t *number);
bool take_hex(const char **cursor, uint64_t *number);  /* "0x" is optional */
bool take_number(const char **cursor, double *number); /* as in -12.5 */

/* Copies the text up to the next white space. Fails if it does not fit. */
bool take_word(const char **cursor, char *word, size_t size);

/* Is only white space left? */
bool at_end(const char *cursor);

/* Returns NAN unless `text` holds one number and nothing else. */
double parse_number(const char *text);

/* Returns the next line, and overwrites its line ending with a NUL. Returns
 * NULL after the last line. */
char *next_line(char **text);

bool starts_with(const char *text, const char *prefix);

/* The position of `name` in a list made with NAMES, or -1. */
int name_index(const char *const *names, const char *name);

uint64_t text_hash(const char *text);

/* Copies as much as fits; false if that was not all. */
bool text_copy(char *to, size_t size, const char *from);

#endif
