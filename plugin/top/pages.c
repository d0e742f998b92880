#include "plugin/top/pages.h"

#include "plugin/top/panel.h"
#include "plugin/top/words.h"

#include <stdlib.h>
#include <string.h>

enum { INDENT = 4 };

/* A text of any length, of which the box shows a part. */
struct sheet {
  struct box box;
  int first; /* the row that is at the top of the box */
  int rows;  /* written so far */
};

/* A row that is out of sight has its width, but lies above the screen. */
static struct pen next_row(struct sheet *sheet, int indent) {
  const struct box *box = &sheet->box;
  int row = sheet->rows++ - sheet->first;

  return (struct pen){row >= 0 && row < box->height ? box->y + row : -1,
                      box->x + smaller(indent, box->width),
                      box->x + box->width};
}

static void write_paragraph(struct sheet *sheet, int indent, enum style style,
                            const char *text) {
  while (*text) {
    struct pen pen = next_row(sheet, indent);

    text = put_words(&pen, style, text);
  }
}

/* The text is written twice: first out of sight, to learn its length. */
static void draw_sheet(struct box box, int *scroll,
                       void (*write)(struct sheet *, const void *),
                       const void *subject) {
  struct sheet trial = {.box.width = box.width};

  write(&trial, subject);

  struct box last_row = take_bottom(&box, trial.rows > box.height);
  struct pen pen = take_row(&last_row);

  *scroll = clamp(*scroll, 0, trial.rows - box.height);
  write(&(struct sheet){box, *scroll}, subject);
  put_format(&pen, STYLE_FAINT, " rows %d to %d of %d; Up and Down scroll ",
             *scroll + 1, *scroll + box.height, trial.rows);
  put_rule(pen);
}

static int reading_order(const void *left, const void *right) {
  const struct value *a = *(const struct value *const *)left;
  const struct value *b = *(const struct value *const *)right;

  if (catalogue[a->metric].group != catalogue[b->metric].group)
    return (int)catalogue[a->metric].group - (int)catalogue[b->metric].group;
  if (a->metric != b->metric)
    return (int)a->metric - (int)b->metric;
  return strverscmp(a->label, b->label);
}

static size_t sort_values(const struct value *sorted[VALUES_MAX],
                          const struct values *values, bool known) {
  size_t count = 0;

  for (size_t i = 0; i < values->count; i++)
    if (!isnan(values->item[i].number) == known)
      sorted[count++] = &values->item[i];
  qsort(sorted, count, sizeof(struct value *), reading_order);
  return count;
}

static bool same_text(const char *a, const char *b) {
  return strcmp(a ? a : "", b ? b : "") == 0;
}

static bool same_cause(const struct cause *a, const struct cause *b) {
  return a->fault == b->fault && same_text(a->origin, b->origin) &&
         same_text(a->reason, b->reason);
}

/* Names the first value and all others with its cause, and takes them off the
 * list. */
static void write_one_cause(struct sheet *sheet, const struct value **unknown,
                            size_t count) {
  const struct value *first = unknown[0];
  struct pen pen = next_row(sheet, 1);
  char text[MESSAGE_SIZE];

  for (size_t i = 0; i < count; i++) {
    if (i > 0 &&
        (!unknown[i] || !same_cause(&unknown[i]->cause, &first->cause)))
      continue;

    struct words name = identifier_of(unknown[i]);

    if (i > 0 && text_width(name.text) > room(&pen))
      pen = next_row(sheet, 1);
    put_format(&pen, STYLE_STRONG, "%s  ", name.text);
    unknown[i] = NULL;
  }
  why_unknown(text, first, true);
  write_paragraph(sheet, INDENT, STYLE_PLAIN, text);
}

static void write_if_unknown(struct sheet *sheet, enum style style,
                             const char *name, const struct value *value) {
  char text[MESSAGE_SIZE];

  if (!isnan(value->number))
    return;
  write_paragraph(sheet, 1, style, name);
  why_unknown(text, value, true);
  write_paragraph(sheet, INDENT, STYLE_PLAIN, text);
}

/* What the first page draws as "?" comes first, under the name that it has
 * there. */
static void write_why(struct sheet *sheet, const void *subject) {
  const struct shown_device *device = subject;
  const struct values *values = &device->values;
  const struct value *unknown[VALUES_MAX];
  size_t count = sort_values(unknown, values, false);
  const struct value *up = values_find(values, M_UP, "");

  if (up && up->number == 0 && up->cause.reason) {
    write_paragraph(sheet, 1, STYLE_WARNING, "DOWN");
    write_paragraph(sheet, INDENT, STYLE_PLAIN, up->cause.reason);
  }
  for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
    if (!device->is_npu || figure != FIGURE_USED)
      write_if_unknown(sheet, figures[figure].style, figures[figure].name,
                       figure_value(values, figure));
  write_if_unknown(sheet, STYLE_SENSOR, "throttled",
                   any_value_of(values, M_THROTTLED));
  write_if_unknown(sheet, STYLE_SENSOR, "engines",
                   any_value_of(values, M_ENGINE));
  write_if_unknown(sheet, STYLE_BUSY, "busy, by process",
                   any_value_of(values, M_PROCESS_BUSY));
  write_if_unknown(sheet, STYLE_SENSOR, "memory, by process",
                   any_value_of(values, M_PROCESS_MEMORY));
  if (sheet->rows > 0)
    next_row(sheet, 0);
  write_paragraph(sheet, 1, STYLE_FAINT,
                  count ? "All values that are unknown, by their reason:"
                        : "No other value is unknown.");
  for (size_t i = 0; i < count; i++)
    if (unknown[i])
      write_one_cause(sheet, unknown + i, count - i);
}

void draw_why_page(struct box box, const struct shown_device *device,
                   int *scroll) {
  draw_title(take_row(&box), device, false);
  draw_sheet(box, scroll, write_why, device);
}

static void write_values(struct sheet *sheet, const void *subject) {
  const struct value *known[VALUES_MAX];
  size_t count = sort_values(known, subject, true);
  int width = 0;

  for (size_t i = 0; i < count; i++)
    width = larger(width, text_width(identifier_of(known[i]).text));
  for (size_t i = 0; i < count; i++) {
    const char *origin = known[i]->cause.origin ? known[i]->cause.origin : "";
    struct pen pen = next_row(sheet, 1);
    struct pen name = take_columns(&pen, smaller(width, room(&pen) - 13));
    struct pen number = take_columns(&pen, 13);

    put(&name, STYLE_PLAIN, identifier_of(known[i]).text);
    put_right(&number, STYLE_STRONG,
              quantity(known[i]->metric, known[i]->number).text);
    take_columns(&pen, 2);

    /* The end of a path says the most. */
    int excess = (int)strlen(origin) - room(&pen);

    if (excess <= 0)
      put(&pen, STYLE_FAINT, origin);
    else if (room(&pen) > 3)
      put_format(&pen, STYLE_FAINT, "...%s", origin + excess + 3);
  }
}

void draw_values_page(struct box box, const struct shown_device *device,
                      int *scroll) {
  draw_title(take_row(&box), device, false);
  draw_sheet(box, scroll, write_values, &device->values);
}

static enum style style_of(const struct message *message) {
  return message->level == LEVEL_INFO ? STYLE_PLAIN : STYLE_WARNING;
}

static void put_time_and_instance(struct pen *pen,
                                  const struct message *message) {
  char text[NAME_SIZE];
  struct tm local;

  strftime(text, sizeof text, " %T ", localtime_r(&message->time, &local));
  put(pen, STYLE_FAINT, text);
  put_format(pen, style_of(message), "%s: ", message->instance);
}

void draw_message(struct box box, const struct message *message) {
  struct pen pen = take_row(&box);

  put_time_and_instance(&pen, message);
  put(&pen, style_of(message), message->text);
}

static void write_log(struct sheet *sheet, const void *model) {
  const struct message *message;

  for (unsigned age = 0; (message = model_message(model, age)); age++) {
    struct pen pen = next_row(sheet, 0);

    put_time_and_instance(&pen, message);
    write_paragraph(sheet, INDENT, style_of(message),
                    put_words(&pen, style_of(message), message->text));
  }
  if (sheet->rows == 0)
    write_paragraph(sheet, 1, STYLE_FAINT, "Nothing has been logged.");
}

void draw_log_page(struct box box, const struct model *model, int *scroll) {
  draw_sheet(box, scroll, write_log, model);
}

static void write_help(struct sheet *sheet, const void *subject) {
  static const char *const entries[][2] = {
      {"awake", "Share of the time in which the GPU was powered."},
      {"busy", "Share of the time in which it had any work, however little."},
      {"used", "Share of its shader cores that had work. One small task can "
               "make a GPU 100% busy, and leave most of it unused."},
      {"? as a figure",
       "Unknown. It is never drawn as 0, which is _ in a chart."},
      {"~ before one",
       "An estimate, or a load that the driver is known to get wrong."},
      {"", ""},
      {"w", "Why values are unknown."},
      {"v", "Every value, with the file that it comes from."},
      {"p", "The processes, on the whole screen."},
      {"l", "The plugin's log, with the newest line first."},
      {"Esc", "Back to the first page."},
      {"Tab Left Right", "Select a GPU."},
      {"s < >  r", "Sort the processes by another column; reverse the order."},
      {"Up Down", "Scroll. So do j, k, PgUp, PgDn, Home and End."},
      {"Space  n", "Pause a board's replay; play its next frame."},
      {"Ctrl-L", "Draw the screen anew."},
      {"q", "Quit."},
  };
  enum { KEYS_WIDTH = 16 };

  (void)subject;
  next_row(sheet, 0);
  for (size_t i = 0; i < COUNT_OF(entries); i++) {
    struct pen pen = next_row(sheet, 1);
    struct pen keys = take_columns(&pen, KEYS_WIDTH);

    put(&keys, STYLE_STRONG, entries[i][0]);
    if (*entries[i][1])
      write_paragraph(sheet, 1 + KEYS_WIDTH, STYLE_PLAIN,
                      put_words(&pen, STYLE_PLAIN, entries[i][1]));
  }
}

void draw_help_page(struct box box, int *scroll) {
  draw_sheet(box, scroll, write_help, NULL);
}
