/* Text, bars and charts on the screen. All drawing goes through here, so this
 * is where text from outside is made harmless, and where a terminal without
 * colour or UTF-8 gets its plainer picture. Nothing is drawn outside its box.
 */
#ifndef GPU_TOP_CANVAS_H
#define GPU_TOP_CANVAS_H

#include "sources/core/context.h"

enum style {
  STYLE_PLAIN,
  STYLE_FAINT,
  STYLE_STRONG,
  STYLE_INVERSE,
  STYLE_WARNING,
  STYLE_ALARM,
  STYLE_AWAKE,
  STYLE_BUSY,
  STYLE_USED,
  STYLE_SENSOR,
};

struct box {
  int y, x, height, width;
};

/* Writes along one row, from `x` up to but not including `end`. With a
 * negative `y` it draws nothing, which serves to measure text. */
struct pen {
  int y, x, end;
};

static inline int smaller(int a, int b) { return a < b ? a : b; }
static inline int larger(int a, int b) { return a > b ? a : b; }
static inline int clamp(int number, int low, int high) {
  return larger(low, smaller(number, high));
}
static inline int room(const struct pen *pen) { return pen->end - pen->x; }

/* Call this once, after ncurses has started. */
void canvas_init(void);

/* Call this when the terminal's size has changed. All is then drawn anew. */
void canvas_fit_terminal(void);

/* Clears the picture, and returns the whole screen. */
struct box canvas_begin(void);

/* Sends the picture to the terminal. */
void canvas_show(void);

/* Each cuts a part off the box, and returns it. A box that is used up gives an
 * empty part. */
struct box take_top(struct box *box, int rows);
struct box take_bottom(struct box *box, int rows);
struct box take_left(struct box *box, int columns);
struct pen take_row(struct box *box);
struct pen take_columns(struct pen *pen, int columns);

/* Each byte that is not printable ASCII is drawn as "?". The degree sign of the
 * catalogue's units is the one exception. */
void put(struct pen *pen, enum style style, const char *text);
void put_format(struct pen *pen, enum style style, const char *format, ...)
    PRINTF_LIKE(3);

/* Draws at the pen's end, and moves the end back to before the text. */
void put_right(struct pen *pen, enum style style, const char *text);

/* Draws as many whole words as fit, and returns the rest. */
const char *put_words(struct pen *pen, enum style style, const char *text);
void put_paragraph(struct box *box, enum style style, const char *text);

/* The columns that put() takes for this text. */
int text_width(const char *text);

/* These fill the rest of the row. A share is from 0 to 1, or NAN. */
void put_blanks(struct pen pen, enum style style);
void put_rule(struct pen pen);
void put_bar(struct pen pen, enum style style, double share);

/* One column for each number, with the last at the right edge. `top` is the
 * number that fills a column. Zero is "_", and NAN is "?". */
void draw_chart(struct box box, enum style style, const float *numbers,
                int count, double top);

#endif
