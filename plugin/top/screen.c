#include "plugin/top/screen.h"

#include "plugin/cli/daemon.h"
#include "plugin/top/overview.h"
#include "plugin/top/pages.h"
#include "plugin/top/words.h"
#include "sources/util/parse.h"

#include <ctype.h>
#include <curses.h>
#include <string.h>
#include <unistd.h>

#define CONTROL(letter) ((letter) - '@')

enum {
  ESCAPE = CONTROL('['),
  FAR = 1 << 20,
  WARNING_ROUNDS = 20,
  WARNINGS_FROM = 13, /* rows; a lower window has no room for one */
};

void screen_init(struct screen *screen, const struct setup *setup,
                 const struct model *model, struct feed *feed) {
  *screen = (struct screen){
      .model = model, .feed = feed, .config_warning = setup->config_warning};
  if (setup->board)
    text_copy(screen->machine, MESSAGE_SIZE,
              *board_text(setup->board, VERB_NAME)
                  ? board_text(setup->board, VERB_NAME)
                  : setup->arguments.board);
  else if (setup->arguments.root)
    text_copy(screen->machine, MESSAGE_SIZE, setup->arguments.root);
  else
    gethostname(screen->machine, MESSAGE_SIZE - 1);
}

static void put_clock(struct pen *pen, const struct feed *feed) {
  char text[NAME_SIZE];
  struct tm local;

  if (!feed->frames) {
    strftime(text, sizeof text, "  %T ",
             localtime_r(&(time_t){time(NULL)}, &local));
  } else {
    const char *state = feed->paused ? "paused" : "replay";

    snprintf(text, sizeof text, "  %s %u/%u ",
             feed->played == feed->frames ? "ended" : state, feed->played,
             feed->frames);
  }
  put_right(pen, STYLE_INVERSE, text);
}

/* Turns a label such as "l4t_36_4_2" back into words, as far as that can be
 * done: "l4t 36.4.2". */
static struct words host_info(const struct model *model, enum metric metric) {
  const struct values *values = &model->host.values;
  struct words words = {""};

  for (size_t i = 0; i < values->count; i++)
    if (values->item[i].metric == metric && values->item[i].number == 1)
      snprintf(words.text, sizeof words.text, "  %s", values->item[i].label);
  for (char *c = words.text; (c = strchr(c, '_'));)
    *c =
        metric == M_INFO_RELEASE && isdigit(c[-1]) && isdigit(c[1]) ? '.' : ' ';
  return words;
}

static void draw_heading(struct pen pen, const struct screen *screen) {
  put_blanks(pen, STYLE_INVERSE);
  put_clock(&pen, screen->feed);
  if (daemon_was_given_way() && daemon_is_running())
    put_right(&pen, STYLE_INVERSE, "  partly from collectd");
  put_format(&pen, STYLE_INVERSE, " %s", screen->machine);
  put(&pen, STYLE_INVERSE, host_info(screen->model, M_INFO_RELEASE).text);
  put(&pen, STYLE_INVERSE, host_info(screen->model, M_INFO_BOARD).text);
}

static void put_key(struct pen *pen, const char *key, const char *action,
                    bool is_active) {
  if (text_width(key) + text_width(action) + 2 > room(pen))
    return;
  put(pen, STYLE_PLAIN, " ");
  put(pen, is_active ? STYLE_INVERSE : STYLE_STRONG, key);
  put(pen, is_active ? STYLE_INVERSE : STYLE_FAINT, " ");
  put(pen, is_active ? STYLE_INVERSE : STYLE_FAINT, action);
  put(pen, STYLE_PLAIN, " ");
}

static void draw_keys(struct pen pen, const struct screen *screen) {
  put_key(&pen, "q", "quit", false);
  put_key(&pen, "?", "help", screen->page == PAGE_HELP);
  put_key(&pen, "w", "why", screen->page == PAGE_WHY);
  put_key(&pen, "v", "values", screen->page == PAGE_VALUES);
  put_key(&pen, "p", "processes", screen->page == PAGE_PROCESSES);
  put_key(&pen, "l", "log", screen->page == PAGE_LOG);
  if (screen->page <= PAGE_PROCESSES)
    put_key(&pen, "s", "sort", false);
  else
    put_key(&pen, "Esc", "back", false);
  if (screen->model->devices > 1)
    put_key(&pen, "Tab", "next", false);
  if (screen->feed->frames)
    put_key(&pen, "Space", screen->feed->paused ? "play" : "pause", false);
}

static const struct message *recent_warning(const struct model *model) {
  const struct message *message;

  for (unsigned age = 0; (message = model_message(model, age)); age++) {
    if (model->rounds - message->round > WARNING_ROUNDS)
      break;
    if (message->level != LEVEL_INFO)
      return message;
  }
  return NULL;
}

/* The warning stays, since collectd has other options than top for as long as
 * top runs. */
static void draw_config_warning(struct box *box, const char *warning) {
  if (!*warning || box->height < WARNINGS_FROM)
    return;

  struct box row = take_bottom(box, 1);
  struct pen pen = take_row(&row);

  put_format(&pen, STYLE_WARNING, " %s", warning);
}

static void draw_body(struct box box, struct screen *screen) {
  const struct model *model = screen->model;
  const struct shown_device *device =
      model->devices ? model->device[screen->selected] : &model->host;
  const struct message *warning = recent_warning(model);

  switch (screen->page) {
  case PAGE_OVERVIEW:
    draw_config_warning(&box, screen->config_warning);
    if (warning && box.height >= WARNINGS_FROM)
      draw_message(take_bottom(&box, 1), warning);
    draw_overview(box, screen);
    break;
  case PAGE_PROCESSES:
    draw_processes(box, model, screen->order, &screen->scroll);
    break;
  case PAGE_WHY:
    draw_why_page(box, device, &screen->scroll);
    break;
  case PAGE_VALUES:
    draw_values_page(box, device, &screen->scroll);
    break;
  case PAGE_LOG:
    draw_log_page(box, model, &screen->scroll);
    break;
  case PAGE_HELP:
    draw_help_page(box, &screen->scroll);
    break;
  }
}

void screen_draw(struct screen *screen) {
  struct box box = canvas_begin();
  int devices = larger(screen->model->devices, 1);

  screen->selected = (screen->selected % devices + devices) % devices;
  if (box.height >= 8) {
    struct box last_row = take_bottom(&box, 1);

    draw_keys(take_row(&last_row), screen);
  }
  if (box.height >= 10)
    draw_heading(take_row(&box), screen);
  draw_body(box, screen);
}

/* A page's key also leaves that page. */
static void turn_to(struct screen *screen, enum page page) {
  screen->page = screen->page == page ? PAGE_OVERVIEW : page;
  screen->scroll = 0;
}

static void sort_by_next(struct screen *screen, int step) {
  screen->order.column = (enum process_column)(
      ((int)screen->order.column + step + COLUMN_COUNT) % COLUMN_COUNT);
  screen->order.reversed = false;
  screen->scroll = 0;
}

static int rows_to_scroll(int key) {
  switch (key) {
  case KEY_UP:
  case 'k':
    return -1;
  case KEY_DOWN:
  case 'j':
    return 1;
  case KEY_PPAGE:
    return -LINES / 2;
  case KEY_NPAGE:
    return LINES / 2;
  case KEY_HOME:
    return -FAR;
  case KEY_END:
    return FAR;
  default:
    return 0;
  }
}

bool screen_press(struct screen *screen, int key) {
  if (key >= 'A' && key <= 'Z')
    key = tolower(key);
  switch (key) {
  case 'q':
  case KEY_F(10):
    return false;
  case ESCAPE:
    turn_to(screen, PAGE_OVERVIEW);
    break;
  case 'h':
  case '?':
  case KEY_F(1):
    turn_to(screen, PAGE_HELP);
    break;
  case 'w':
    turn_to(screen, PAGE_WHY);
    break;
  case 'v':
    turn_to(screen, PAGE_VALUES);
    break;
  case 'p':
    turn_to(screen, PAGE_PROCESSES);
    break;
  case 'l':
    turn_to(screen, PAGE_LOG);
    break;
  case '\t':
  case KEY_RIGHT:
    screen->selected++;
    break;
  case KEY_BTAB:
  case KEY_LEFT:
    screen->selected--;
    break;
  case 's':
  case '>':
  case KEY_F(6):
    sort_by_next(screen, 1);
    break;
  case '<':
    sort_by_next(screen, -1);
    break;
  case 'r':
    screen->order.reversed = !screen->order.reversed;
    break;
  case ' ':
    feed_toggle_pause(screen->feed);
    break;
  case 'n':
    feed_step(screen->feed);
    break;
  case CONTROL('L'):
    canvas_fit_terminal();
    break;
  default:
    screen->scroll = clamp(screen->scroll + rows_to_scroll(key), 0, FAR);
  }
  return true;
}
