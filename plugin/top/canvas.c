/* The picture is drawn into a grid of our own, and only the cells that have
 * changed are given to ncurses. To give it all of them would double top's cost
 * of drawing. */
#include "plugin/top/canvas.h"

#include "sources/util/parse.h"

#include <curses.h>
#include <langinfo.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define DEGREE "°"

enum { NO_COLOUR = -1, EIGHTHS = 8, ROWS_MAX = 256, COLUMNS_MAX = 1024 };

static const struct {
  attr_t attributes;
  short colour;
} styles[] = {
    [STYLE_PLAIN] = {A_NORMAL, NO_COLOUR},
    [STYLE_FAINT] = {A_DIM, NO_COLOUR},
    [STYLE_STRONG] = {A_BOLD, NO_COLOUR},
    [STYLE_INVERSE] = {A_REVERSE, NO_COLOUR},
    [STYLE_WARNING] = {A_BOLD, COLOR_YELLOW},
    [STYLE_ALARM] = {A_BOLD | A_REVERSE, COLOR_RED},
    [STYLE_AWAKE] = {A_NORMAL, COLOR_CYAN},
    [STYLE_BUSY] = {A_NORMAL, COLOR_GREEN},
    [STYLE_USED] = {A_NORMAL, COLOR_MAGENTA},
    [STYLE_SENSOR] = {A_NORMAL, COLOR_BLUE},
};

/* All zeros is a blank. */
struct cell {
  uint16_t character, style;
};

struct glyphs {
  const wchar_t *column; /* a cell that is 0 to 8 eighths full */
  wchar_t bar, trough, rule, degree;
};

static const struct glyphs unicode = {L" ▁▂▃▄▅▆▇█", L'■', L'·', L'─', L'°'};
static const struct glyphs ascii = {L" ...:::##", L'#', L'.', L'-', 0};

/* The usual fonts of Linux's console have only the half and the whole block. */
static const struct glyphs console = {L" ..▄▄▄▄██", L'■', L'·', L'─', L'°'};

static const struct glyphs *glyphs;
static bool in_colour;

/* Only the start of each is used: `screen.width` cells for each row. */
static struct cell drawn[ROWS_MAX * COLUMNS_MAX], shown[ROWS_MAX * COLUMNS_MAX];
static struct box screen;

void canvas_init(void) {
  const char *no_colour = getenv("NO_COLOR");

  if (strcmp(nl_langinfo(CODESET), "UTF-8") != 0 ||
      starts_with(termname(), "vt"))
    glyphs = &ascii;
  else
    glyphs = starts_with(termname(), "linux") ? &console : &unicode;
  in_colour = !(no_colour && *no_colour) && has_colors() &&
              start_color() == OK && use_default_colors() == OK;
  for (short style = 0; in_colour && style < (short)COUNT_OF(styles); style++)
    if (styles[style].colour != NO_COLOUR)
      init_pair(style, styles[style].colour, NO_COLOUR);
  canvas_fit_terminal();
}

static size_t bytes_in_use(void) {
  return (size_t)(screen.height * screen.width) * sizeof(struct cell);
}

void canvas_fit_terminal(void) {
  screen.height = smaller(LINES, ROWS_MAX);
  screen.width = smaller(COLS, COLUMNS_MAX);
  memset(shown, 0, bytes_in_use());
  clear();
}

struct box canvas_begin(void) {
  memset(drawn, 0, bytes_in_use());
  return screen;
}

static void show_cell(int y, int x, struct cell cell) {
  bool coloured = in_colour && styles[cell.style].colour != NO_COLOUR;
  cchar_t wide;

  setcchar(&wide, (wchar_t[]){cell.character ? cell.character : L' ', 0},
           styles[cell.style].attributes, (short)(coloured ? cell.style : 0),
           NULL);
  mvadd_wchnstr(y, x, &wide, 1);
}

void canvas_show(void) {
  for (int i = 0; i < screen.height * screen.width; i++) {
    if (drawn[i].character == shown[i].character &&
        drawn[i].style == shown[i].style)
      continue;
    shown[i] = drawn[i];
    show_cell(i / screen.width, i % screen.width, drawn[i]);
  }
  refresh();
}

struct box take_top(struct box *box, int rows) {
  struct box part = *box;

  part.height = clamp(rows, 0, box->height);
  box->y += part.height;
  box->height -= part.height;
  return part;
}

struct box take_bottom(struct box *box, int rows) {
  struct box rest = take_top(box, box->height - rows);
  struct box part = *box;

  *box = rest;
  return part;
}

struct box take_left(struct box *box, int columns) {
  struct box part = *box;

  part.width = clamp(columns, 0, box->width);
  box->x += part.width;
  box->width -= part.width;
  return part;
}

struct pen take_row(struct box *box) {
  struct box row = take_top(box, 1);

  return (struct pen){row.y, row.x, row.x + (row.height ? row.width : 0)};
}

struct pen take_columns(struct pen *pen, int columns) {
  struct pen part = {pen->y, pen->x, pen->x + clamp(columns, 0, room(pen))};

  pen->x = part.end;
  return part;
}

/* The pen must have room. Above the screen, it only moves on. */
static void put_character(struct pen *pen, enum style style,
                          wchar_t character) {
  if (pen->y >= 0)
    drawn[pen->y * screen.width + pen->x] =
        (struct cell){(uint16_t)character, (uint16_t)style};
  pen->x++;
}

/* Steps over one character of the text. Returns 0 if it is not drawn. */
static wchar_t next_character(const char **text) {
  char byte = *(*text)++;

  if (byte >= ' ' && byte <= '~')
    return (wchar_t)byte;
  if (!starts_with(*text - 1, DEGREE))
    return L'?';
  *text += strlen(DEGREE) - 1;
  return glyphs->degree;
}

int text_width(const char *text) {
  int width = 0;

  while (*text)
    width += next_character(&text) != 0;
  return width;
}

void put(struct pen *pen, enum style style, const char *text) {
  while (*text && room(pen) > 0) {
    wchar_t character = next_character(&text);

    if (character)
      put_character(pen, style, character);
  }
}

void put_format(struct pen *pen, enum style style, const char *format, ...) {
  char text[COLUMNS_MAX];
  va_list arguments;

  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  put(pen, style, text);
}

void put_right(struct pen *pen, enum style style, const char *text) {
  int start = larger(pen->x, pen->end - text_width(text));

  put(&(struct pen){pen->y, start, pen->end}, style, text);
  pen->end = start;
}

const char *put_words(struct pen *pen, enum style style, const char *text) {
  int length = (int)strlen(text);

  if (length > room(pen)) {
    length = room(pen);
    while (length > 0 && text[length] != ' ')
      length--;
    if (length == 0)
      length = larger(room(pen), 1);
  }
  put_format(pen, style, "%.*s", length, text);
  return text + length + strspn(text + length, " ");
}

void put_paragraph(struct box *box, enum style style, const char *text) {
  while (*text && box->height > 0) {
    struct pen pen = take_row(box);

    text = put_words(&pen, style, text);
  }
}

static void repeat(struct pen pen, enum style style, wchar_t character) {
  while (room(&pen) > 0)
    put_character(&pen, style, character);
}

void put_blanks(struct pen pen, enum style style) { repeat(pen, style, L' '); }

void put_rule(struct pen pen) { repeat(pen, STYLE_FAINT, glyphs->rule); }

/* Any share above 0 takes a step, so that a little work never looks like none.
 */
static int steps_for(double share, int steps) {
  if (!(share > 0))
    return 0;
  return share >= 1 ? steps : larger(1, (int)(share * steps + 0.5));
}

void put_bar(struct pen pen, enum style style, double share) {
  if (isnan(share))
    return;
  repeat(take_columns(&pen, steps_for(share, room(&pen))), style, glyphs->bar);
  repeat(pen, STYLE_FAINT, glyphs->trough);
}

/* Blanks have the chart's style too, so that the terminal needs fewer changes
 * of colour. */
static void draw_column(struct box box, int x, enum style style, double share) {
  int eighths = steps_for(share, box.height * EIGHTHS);
  int bottom = box.y + box.height - 1;

  for (int row = 0; row < box.height; row++)
    put_character(&(struct pen){bottom - row, x}, style,
                  glyphs->column[clamp(eighths - row * EIGHTHS, 0, EIGHTHS)]);
  if (isnan(share))
    put_character(&(struct pen){bottom, x}, STYLE_FAINT, L'?');
  else if (eighths == 0)
    put_character(&(struct pen){bottom, x}, style, L'_');
}

void draw_chart(struct box box, enum style style, const float *numbers,
                int count, double top) {
  for (int age = 1; box.height > 0 && age <= smaller(count, box.width); age++)
    draw_column(box, box.x + box.width - age, style,
                numbers[count - age] / top);
}
