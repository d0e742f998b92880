/* If every device's panel fits, all are drawn. Otherwise each device gets one
 * row of a list, and only the selected one gets a panel. */
#include "plugin/top/overview.h"

#include "plugin/top/panel.h"
#include "plugin/top/readings.h"
#include "plugin/top/words.h"

#include <string.h>

enum {
  PANEL_WIDTH_MIN = 78, /* where panels stand side by side */
  PANEL_GAP = 2,
  PANEL_HEIGHT_MIN = 12, /* where all are drawn */
  PANEL_HEIGHT_LAST = 9, /* below a list */
  PROCESS_ROWS_MIN = 3,  /* with their heading */
  FIGURES_WIDTH = 56,    /* of a row of the list, without its name and chart */
  STATE_WIDTH = 10,
  PROCESSES_FROM = 14, /* rows; a lower window is all for the devices */
};

static void put_figure(struct pen *pen, const struct shown_device *device,
                       enum figure figure, int width) {
  if (room(pen) < width)
    return;

  struct pen cell = take_columns(pen, width);

  if (!device) {
    put_right(&cell, STYLE_FAINT, figures[figure].name);
    return;
  }

  if (device->is_npu && figure == FIGURE_USED)
    return;

  const struct value *value = figure_value(&device->values, figure);
  struct words words = quantity(value->metric, value->number);
  enum style style =
      figure <= FIGURE_USED ? figures[figure].style : STYLE_PLAIN;

  put_right(&cell, isnan(value->number) ? STYLE_FAINT : style, words.text);
  if (is_doubtful(&device->values, value))
    put_right(&cell, style, "~");
}

/* Without a device, it draws the list's heading. */
static void draw_list_row(struct pen pen, const struct model *model,
                          const struct shown_device *device, bool is_selected,
                          int name_width) {
  int spare = room(&pen) - name_width - FIGURES_WIDTH - STATE_WIDTH;
  struct pen name = take_columns(&pen, name_width);

  if (device)
    put_format(&name, is_selected ? STYLE_INVERSE : STYLE_STRONG, "%c%s",
               is_selected ? '>' : ' ', device->instance);
  put_figure(&pen, device, FIGURE_AWAKE, 6);
  put_figure(&pen, device, FIGURE_BUSY, 6);
  if (spare > 5) {
    struct pen chart = take_columns(&pen, smaller(spare, 60));

    if (device)
      draw_history((struct box){chart.y, chart.x + 1, 1, room(&chart) - 1},
                   model, device, FIGURE_BUSY);
  }
  put_figure(&pen, device, FIGURE_USED, 6);
  put_figure(&pen, device, FIGURE_CLOCK, 10);
  put_figure(&pen, device, FIGURE_MEMORY, 7);
  put_figure(&pen, device, FIGURE_TEMPERATURE, 9);
  put_figure(&pen, device, FIGURE_POWER, 9);
  take_columns(&pen, 1);
  if (device)
    put_state(&pen, &device->values);
}

static void draw_list(struct box box, const struct screen *screen) {
  const struct model *model = screen->model;
  int name_width = 0;

  for (int i = 0; i < model->devices; i++)
    name_width = larger(name_width, 1 + text_width(model->device[i]->instance));
  name_width = smaller(name_width, box.width / 3);
  if (box.height > 1)
    draw_list_row(take_row(&box), model, NULL, false, name_width);

  int first =
      clamp(screen->selected - box.height / 2, 0, model->devices - box.height);

  for (int i = first; i < model->devices && box.height > 0; i++)
    draw_list_row(take_row(&box), model, model->device[i],
                  i == screen->selected, name_width);
}

static void draw_grid(struct box box, const struct screen *screen, int columns,
                      int panel_height) {
  const struct model *model = screen->model;
  int width = (box.width + PANEL_GAP) / columns - PANEL_GAP;
  struct box row = {0};

  for (int i = 0; i < model->devices; i++) {
    if (i % columns == 0)
      row = take_top(&box, panel_height);
    draw_panel(take_left(&row, width), model, model->device[i],
               model->devices > 1 && i == screen->selected);
    take_left(&row, PANEL_GAP);
  }
}

static void draw_no_device(struct box box, const struct model *model) {
  const struct value *gpus = values_find(&model->host.values, M_GPUS, "");

  take_row(&box);
  take_left(&box, 1);
  if (!gpus || isnan(gpus->number)) {
    put_paragraph(&box, STYLE_PLAIN, "Looking for GPUs...");
  } else if (gpus->number > 0 ||
             values_number(&model->host.values, M_NPUS) > 0) {
    put_paragraph(&box, STYLE_STRONG, "No GPU matches the option Device.");
  } else {
    put_paragraph(&box, STYLE_STRONG, "No GPU found.");
    put_paragraph(&box, STYLE_PLAIN,
                  gpus->cause.reason ? gpus->cause.reason : "");
    take_row(&box);
    put_paragraph(&box, STYLE_PLAIN,
                  "To see top at work, give it the manual's example: "
                  "collectd-gpu top --board docs/example.board");
  }
}

/* The table never gives rows back, so that the charts do not change their
 * height whenever a process starts or ends. */
static int rows_for_processes(struct screen *screen, int height) {
  screen->most_processes =
      larger(screen->most_processes, count_processes(screen->model));
  if (height < PROCESSES_FROM)
    return 0;
  return clamp(2 + screen->most_processes, PROCESS_ROWS_MIN, height / 3);
}

void draw_overview(struct box box, struct screen *screen) {
  const struct model *model = screen->model;

  if (model->devices == 0) {
    draw_no_device(box, model);
    return;
  }

  int columns = clamp((box.width + PANEL_GAP) / (PANEL_WIDTH_MIN + PANEL_GAP),
                      1, model->devices);
  int rows = (model->devices + columns - 1) / columns;
  int for_processes = rows_for_processes(screen, box.height);
  int least = smaller(for_processes, PROCESS_ROWS_MIN);

  if (model->devices == 1 || rows * PANEL_HEIGHT_MIN + least <= box.height) {
    int height = larger((box.height - for_processes) / rows,
                        model->devices == 1 ? 0 : PANEL_HEIGHT_MIN);

    draw_grid(take_top(&box, rows * height), screen, columns, height);
  } else {
    draw_list(take_top(&box, 1 + model->devices), screen);
    if (box.height >= PANEL_HEIGHT_LAST)
      draw_panel(take_top(&box, larger(box.height - for_processes,
                                       PANEL_HEIGHT_LAST + 1)),
                 model, model->device[screen->selected], false);
  }
  if (box.height > 1)
    draw_processes(box, model, screen->order, &screen->scroll);
}
