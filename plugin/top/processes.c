#include "plugin/top/processes.h"

#include "plugin/top/words.h"
#include "sources/util/parse.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  PROCESSES_PER_DEVICE = 256,
  PID_WIDTH = 8,
  BUSY_WIDTH = 8,
  MEMORY_WIDTH = 11,
  BAR_WIDTH = 14,
  NAME_WIDTH = 26,
};

struct row {
  const struct shown_device *device;
  int device_number;
  const char *name;
  double pid; /* NAN for the sum of all others */
  double busy, memory;
};

struct table {
  struct row *row;
  size_t count, capacity;
};

void processes_switch_on(struct settings *settings) {
  settings->groups |= group_bit(G_PROCESSES);
  settings->processes_with_pid = true;
  settings->top_processes = PROCESSES_PER_DEVICE;
}

static double number_of(const struct values *values, enum metric metric,
                        const char *label) {
  const struct value *value = values_find(values, metric, label);

  return value ? value->number : NAN;
}

/* A process has up to two values. Returns true for just one of them. */
static bool parse_row(struct row *row, const struct values *values,
                      const struct value *value) {
  if (!value->label[0] ||
      (value->metric != M_PROCESS_MEMORY &&
       (value->metric != M_PROCESS_BUSY ||
        values_find(values, M_PROCESS_MEMORY, value->label))))
    return false;

  const char *rest = value->label;
  uint64_t pid;
  bool has_pid = take_u64(&rest, &pid) && take_text(&rest, "_");

  row->pid = has_pid ? (double)pid : NAN;
  row->name = has_pid ? rest : "(all others)";
  row->busy = number_of(values, M_PROCESS_BUSY, value->label);
  row->memory = number_of(values, M_PROCESS_MEMORY, value->label);
  return has_pid || row->busy > 0 || row->memory > 0;
}

/* The table lasts until the next call. */
static struct table *gather(const struct model *model) {
  static struct table table;

  table.count = 0;
  for (int i = 0; i < model->devices; i++) {
    const struct values *values = &model->device[i]->values;
    struct row row = {model->device[i], i};

    for (size_t j = 0; j < values->count; j++) {
      if (!parse_row(&row, values, &values->item[j]))
        continue;

      struct row *rows =
          array_grow(table.row, table.count, &table.capacity, sizeof row);

      if (!rows)
        return &table;
      table.row = rows;
      rows[table.count++] = row;
    }
  }
  return &table;
}

int count_processes(const struct model *model) {
  return (int)gather(model)->count;
}

/* Unknown comes last, in either direction. */
static int compare_numbers(double a, double b, int direction) {
  if (isnan(a) || isnan(b))
    return !isnan(b) - !isnan(a);
  return direction * ((a > b) - (a < b));
}

static int compare_by(enum process_column column, int direction,
                      const struct row *a, const struct row *b) {
  switch (column) {
  case COLUMN_BUSY:
    return compare_numbers(a->busy, b->busy, -direction);
  case COLUMN_MEMORY:
    return compare_numbers(a->memory, b->memory, -direction);
  case COLUMN_NAME:
    return direction * strverscmp(a->name, b->name);
  case COLUMN_PID:
    return compare_numbers(a->pid, b->pid, direction);
  default:
    return direction * (a->device_number - b->device_number);
  }
}

/* For compare_rows(), since musl before 1.2.3 has no qsort_r(). */
static struct process_order sorting;

/* Rows that tie are ordered by the other columns, so that they keep still. */
static int compare_rows(const void *a, const void *b) {
  int order = compare_by(sorting.column, sorting.reversed ? -1 : 1, a, b);

  for (enum process_column column = 0; !order && column < COLUMN_COUNT;
       column++)
    order = compare_by(column, 1, a, b);
  return order;
}

/* Where each column of one row is. */
struct cells {
  struct pen column[COLUMN_COUNT], bar;
};

static struct cells lay_out(struct pen pen, int device_width) {
  struct cells cells;

  cells.column[COLUMN_PID] = take_columns(&pen, PID_WIDTH);
  take_columns(&pen, 2);
  cells.column[COLUMN_DEVICE] = take_columns(&pen, device_width);
  cells.column[COLUMN_NAME] = take_columns(
      &pen, clamp(room(&pen) - BUSY_WIDTH - MEMORY_WIDTH, 8, NAME_WIDTH));
  cells.column[COLUMN_MEMORY] =
      take_columns(&pen, room(&pen) >= MEMORY_WIDTH ? MEMORY_WIDTH : 0);
  cells.column[COLUMN_BUSY] =
      take_columns(&pen, room(&pen) >= BUSY_WIDTH ? BUSY_WIDTH : 0);
  take_columns(&pen, 1);
  cells.bar = take_columns(&pen, room(&pen) > BAR_WIDTH ? BAR_WIDTH : 0);
  return cells;
}

static void put_cell(struct cells *cells, enum process_column column,
                     enum style style, const char *text) {
  bool is_text = column == COLUMN_NAME || column == COLUMN_DEVICE;

  (is_text ? put : put_right)(&cells->column[column], style, text);
}

static void draw_heading(struct pen pen, int device_width,
                         struct process_order order) {
  static const char *const titles[] = {"BUSY", "MEMORY", "PROCESS", "PID",
                                       "GPU"};
  struct cells cells = lay_out(pen, device_width);

  put_blanks(pen, STYLE_INVERSE);
  for (enum process_column column = 0; column < COLUMN_COUNT; column++) {
    bool descends = (column <= COLUMN_MEMORY) != order.reversed;
    struct words title;

    snprintf(title.text, sizeof title.text, "%s%s", titles[column],
             column != order.column ? "" : (descends ? " v" : " ^"));
    put_cell(&cells, column, STYLE_INVERSE, title.text);
  }
}

static void put_quantity(struct cells *cells, enum process_column column,
                         enum metric metric, double number) {
  put_cell(cells, column, isnan(number) ? STYLE_FAINT : STYLE_PLAIN,
           quantity(metric, number).text);
}

static void draw_row(struct cells cells, const struct row *row) {
  if (!isnan(row->pid))
    put_quantity(&cells, COLUMN_PID, M_GPUS, row->pid);
  put_cell(&cells, COLUMN_DEVICE, STYLE_FAINT, row->device->instance);
  put_cell(&cells, COLUMN_NAME, STYLE_PLAIN, row->name);
  put_quantity(&cells, COLUMN_MEMORY, M_PROCESS_MEMORY, row->memory);
  put_quantity(&cells, COLUMN_BUSY, M_PROCESS_BUSY, row->busy);
  put_bar(cells.bar, STYLE_BUSY, row->busy / 100);
}

/* Returns a value that says why the processes of a device are unknown, or NULL
 * if they are known on all. */
static const struct value *why_incomplete(const struct model *model) {
  static const struct value not_told = {
      .cause = {FAULT_NONE, NULL,
                "the plugin cannot list them for this driver"}};
  const struct value *reason = NULL;

  for (int i = 0; i < model->devices; i++) {
    const struct values *values = &model->device[i]->values;
    const struct value *missing = &not_told;
    bool is_known = false;

    for (size_t j = 0; j < values->count; j++) {
      const struct value *value = &values->item[j];

      if (catalogue[value->metric].group != G_PROCESSES)
        continue;
      if (value->cause.fault == FAULT_DENIED)
        return value;
      is_known |= !isnan(value->number);
      if (value->cause.fault != FAULT_ABSENT || value->cause.origin)
        missing = value;
    }
    if (!is_known && !reason)
      reason = missing;
  }
  return reason;
}

static void draw_note(struct box box, const struct model *model,
                      bool is_empty) {
  const struct value *reason = why_incomplete(model);
  char why[MESSAGE_SIZE];
  char text[MESSAGE_SIZE + NAME_SIZE];

  take_left(&box, 1);
  if (reason) {
    why_unknown(why, reason, false);
    snprintf(text, sizeof text, "%s are unknown: %s",
             is_empty ? "The processes" : "Some processes", why);
    put_paragraph(&box, STYLE_FAINT, text);
  } else if (is_empty) {
    put_paragraph(&box, STYLE_FAINT, "No process has a GPU open.");
  }
}

void draw_processes(struct box box, const struct model *model,
                    struct process_order order, int *scroll) {
  struct table *table = gather(model);
  struct pen heading = take_row(&box);
  int count = (int)table->count;
  int device_width = 0;

  for (int i = 0; i < model->devices; i++)
    device_width =
        larger(device_width, 2 + text_width(model->device[i]->instance));
  device_width = room(&heading) < 60 ? 0 : clamp(device_width, 7, 16);
  draw_heading(heading, device_width, order);

  /* One round in which a read is late must not lose the user's place. */
  if (count > 0)
    *scroll = clamp(*scroll, 0, count - box.height);
  if (count > box.height && room(&heading) >= 78) {
    struct words place;

    snprintf(place.text, sizeof place.text, "%d-%d of %d ", *scroll + 1,
             *scroll + box.height, count);
    put_right(&heading, STYLE_INVERSE, place.text);
  }
  sorting = order;
  if (count > 0)
    qsort(table->row, table->count, sizeof *table->row, compare_rows);
  for (int i = *scroll; i < count && box.height > 0; i++)
    draw_row(lay_out(take_row(&box), device_width), &table->row[i]);
  if (model->devices > 0)
    draw_note(box, model, count == 0);
}
