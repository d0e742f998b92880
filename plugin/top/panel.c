#include "plugin/top/panel.h"

#include "plugin/top/readings.h"
#include "plugin/top/words.h"

#include <stdio.h>

enum {
  CHART_GAP = 2,
  CHART_WIDTH_MIN = 12,
  REASON_WIDTH = 26, /* of a chart that has only a reason to show */
  LOAD_FIGURES = FIGURE_USED + 1,
  SENSOR_CHARTS_FROM = 13, /* rows that are left for charts */
  SENSOR_CHARTS_WIDTH = 76,
  SPACIOUS_FROM = 15, /* rows; such a panel ends in an empty one */
};

static void put_troubles(struct pen *pen, double count, const char *name) {
  if (count > 0)
    put_format(pen, STYLE_WARNING, " %.0f %s%s ", count, name,
               count > 1 ? "s" : "");
}

void draw_title(struct pen pen, const struct shown_device *device,
                bool is_marked) {
  put(&pen, is_marked ? STYLE_INVERSE : STYLE_STRONG, is_marked ? ">" : " ");
  put(&pen, is_marked ? STYLE_INVERSE : STYLE_STRONG, device->instance);
  take_columns(&pen, 1);
  if (put_state(&pen, &device->values))
    take_columns(&pen, 1);
  put_troubles(&pen, values_number(&device->values, M_OUTAGES), "outage");
  put_troubles(&pen, values_number(&device->values, M_RESETS), "reset");
  if (device->is_npu)
    put(&pen, STYLE_PLAIN, " NPU");
  if (device->model[0])
    put_format(&pen, STYLE_PLAIN, " %s ", device->model);
  if (device->driver)
    put_format(&pen, STYLE_FAINT, " %s at %s ", device->driver,
               device->address);
  put_rule(pen);
}

/* The number at the top of a chart. It is fixed where the hardware gives one,
 * and otherwise the next of 1, 2, 5, 10 and so on above the history. */
static double chart_top(const struct values *values, enum figure figure,
                        const float *numbers, int count) {
  double top = 100;
  double highest = 0;

  if (figure == FIGURE_CLOCK)
    top = values_number(values, M_CLOCK_MAX);
  else if (figure == FIGURE_POWER)
    top = values_number(values, M_POWER_CAP);
  for (int i = 0; i < count; i++)
    if (numbers[i] > highest)
      highest = numbers[i];
  if (top > 0 && top >= highest * 0.99)
    return top;
  top = 1;
  for (int step = 0; top < highest; step++)
    top *= step % 3 == 1 ? 2.5 : 2;
  return top;
}

void draw_history(struct box box, const struct model *model,
                  const struct shown_device *device, enum figure figure) {
  float numbers[HISTORY_SIZE];
  int count = model_history(model, device, figure, numbers, box.width);

  draw_chart(box, figures[figure].style, numbers, count,
             chart_top(&device->values, figure, numbers, count));
}

static bool has_history(const struct model *model,
                        const struct shown_device *device, enum figure figure,
                        int columns) {
  float numbers[HISTORY_SIZE];
  int count = model_history(model, device, figure, numbers, columns);

  while (count > 0 && isnan(numbers[count - 1]))
    count--;
  return count > 0;
}

static void put_caption(struct pen *pen, const struct values *values,
                        enum figure figure, const char *note) {
  const struct value *value = figure_value(values, figure);
  bool doubtful = is_doubtful(values, value);

  put(pen, figures[figure].style, figures[figure].name);
  put_format(pen, STYLE_STRONG, " %s%s", doubtful ? "~" : "",
             quantity(value->metric, value->number).text);
  if (doubtful)
    note = figure == FIGURE_BUSY ? "unreliable" : "estimate";
  take_columns(pen, 2);
  if (text_width(note) <= room(pen))
    put(pen, doubtful ? STYLE_WARNING : STYLE_FAINT, note);
}

static void draw_reason(struct box box, const struct values *values,
                        enum figure figure) {
  char text[MESSAGE_SIZE];

  why_unknown(text, figure_value(values, figure), false);
  put_paragraph(&box, STYLE_FAINT, text);
}

static void draw_axis(struct pen pen, const struct model *model) {
  put_format(&pen, STYLE_FAINT, "%s ago ",
             duration(model_span(model, room(&pen))).text);
  put_right(&pen, STYLE_FAINT, " now");
  put_rule(pen);
}

static void draw_figure(struct box box, const struct model *model,
                        const struct shown_device *device, enum figure figure) {
  const struct values *values = &device->values;
  struct pen caption = take_row(&box);
  struct words note = {""};
  float numbers[HISTORY_SIZE];
  int count = model_history(model, device, figure, numbers, box.width);
  double top = chart_top(values, figure, numbers, count);

  if (!has_history(model, device, figure, box.width)) {
    put_caption(&caption, values, figure, figures[figure].meaning);
    draw_reason(box, values, figure);
    return;
  }
  if (figure > FIGURE_USED)
    snprintf(note.text, sizeof note.text, "0 to %.32s",
             quantity(figures[figure].metrics[0], top).text);
  put_caption(&caption, values, figure,
              *note.text ? note.text : figures[figure].meaning);
  if (box.height >= 4) {
    struct box axis = take_bottom(&box, 1);

    draw_axis(take_row(&axis), model);
  }
  draw_chart(box, figures[figure].style, numbers, count, top);
}

/* Figures that have no history leave their width to the others. */
static void draw_side_by_side(struct box box, const struct model *model,
                              const struct shown_device *device,
                              enum figure first, enum figure end) {
  int count = (int)(end - first);
  int width = box.width - (count - 1) * CHART_GAP;
  int narrow = smaller(width / count, REASON_WIDTH);
  bool charted[FIGURE_COUNT];
  int charts = 0;

  for (enum figure figure = first; figure < end; figure++) {
    charted[figure] = has_history(model, device, figure, box.width);
    charts += charted[figure];
  }
  for (enum figure figure = first; figure < end; figure++) {
    int share =
        charted[figure] ? (width - (count - charts) * narrow) / charts : narrow;

    draw_figure(take_left(&box, share), model, device, figure);
    take_left(&box, CHART_GAP);
  }
}

/* An NPU has no shader cores, and so no figure for their use. */
static enum figure end_of_load_figures(const struct shown_device *device) {
  return device->is_npu ? FIGURE_USED : FIGURE_CLOCK;
}

static void draw_one_to_a_row(struct box box, const struct model *model,
                              const struct shown_device *device) {
  for (enum figure figure = 0; figure < end_of_load_figures(device); figure++) {
    struct box row = take_top(&box, 1);
    struct box left = take_left(&row, CHART_WIDTH_MIN);
    struct pen caption = take_row(&left);

    put_caption(&caption, &device->values, figure, "");
    if (has_history(model, device, figure, row.width))
      draw_history(row, model, device, figure);
    else
      draw_reason(row, &device->values, figure);
  }
}

void draw_panel(struct box box, const struct model *model,
                const struct shown_device *device, bool is_marked) {
  if (box.height > LOAD_FIGURES)
    draw_title(take_row(&box), device, is_marked);
  take_left(&box, 1);
  box.width = larger(box.width - 1, 0);
  if (box.height >= SPACIOUS_FROM)
    take_bottom(&box, 1);

  int for_charts = box.height - count_reading_rows(&device->values);

  if (for_charts <= LOAD_FIGURES ||
      box.width < LOAD_FIGURES * (CHART_WIDTH_MIN + CHART_GAP)) {
    draw_one_to_a_row(take_top(&box, LOAD_FIGURES), model, device);
  } else {
    struct box charts = take_top(&box, for_charts);

    if (for_charts >= SENSOR_CHARTS_FROM && box.width >= SENSOR_CHARTS_WIDTH)
      draw_side_by_side(take_bottom(&charts, for_charts * 2 / 5), model, device,
                        FIGURE_CLOCK, FIGURE_COUNT);
    draw_side_by_side(charts, model, device, 0, end_of_load_figures(device));
  }
  draw_readings(box, &device->values, device->is_npu);
}
