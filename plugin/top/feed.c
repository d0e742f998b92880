#include "plugin/top/feed.h"

#include "plugin/collector/worker.h"

#define STOP_SECONDS 1.0

/* Returns the seconds until the recording's next frame. */
static double next_frame_gap(const struct board *board) {
  if (board->next == board->script.count)
    return INFINITY;
  return board->script.statement[board->next].number - board->time;
}

static void read_round(struct feed *feed, double interval) {
  struct machine *machine = feed->setup->machine;

  feed->time = machine->now(machine);
  collector_read(feed->collector, interval);
  model_end_round(feed->model, feed->time, interval);
  feed->played++;
  feed->changed();
}

/* A board's clock is its own, so a late round only slows the replay. */
static void read_board(struct feed *feed) {
  struct board *board = feed->setup->board;
  double interval = feed->setup->arguments.interval;
  double start = monotonic_seconds();

  if (feed->played > 0 && board_step(board))
    interval = board->time - feed->time;
  else if (feed->played > 0)
    board_set_time(board, feed->time + interval);
  read_round(feed, interval > INTERVAL_MIN ? interval : INTERVAL_MIN);
  collector_wait_for_slow(feed->collector, feed->setup->options.timeout);
  feed->due = start + (feed->frames ? next_frame_gap(board) : interval);
}

/* Rounds that were missed, as after Ctrl-Z, leave a gap in the history. */
static void read_host(struct feed *feed) {
  double interval = feed->setup->arguments.interval;
  double late = monotonic_seconds() - feed->due;

  for (int missed = 1; missed <= HISTORY_SIZE && missed * interval <= late;
       missed++)
    model_skip_round(feed->model, feed->time + missed * interval);
  feed->due += interval + (late > interval / 2 ? late : 0);
  read_round(feed, interval);
}

static void on_timer(void *data) {
  struct feed *feed = data;

  if (feed->steps > 0)
    feed->steps--;
  (feed->setup->board ? read_board : read_host)(feed);
}

static double due(void *data) {
  const struct feed *feed = data;

  if (feed->steps > 0 && !isinf(feed->due))
    return 0;
  return feed->paused && feed->played > 0 ? INFINITY : feed->due;
}

/* A request only makes the worker look at due() again. */
static void serve(void *data) { (void)data; }

static void finish(void *data) {
  struct feed *feed = data;

  setup_stop(feed->setup, feed->collector);
}

bool feed_start(struct feed *feed, struct setup *setup, struct model *model,
                void (*changed)(void)) {
  if (setup->board && setup->board->script.frames > 0)
    feed->frames = 1 + setup->board->script.frames;
  feed->setup = setup;
  feed->model = model;
  feed->changed = changed;
  feed->due = monotonic_seconds();
  feed->collector =
      collector_create(&setup->options, setup->machine, &model->sink);
  if (feed->collector)
    feed->worker =
        worker_start((struct worker_job){feed, serve, due, on_timer, finish});
  return feed->worker != NULL;
}

void feed_toggle_pause(struct feed *feed) {
  if (!feed->frames)
    return;
  feed->paused = !feed->paused;
  worker_ask(feed->worker);
}

void feed_step(struct feed *feed) {
  if (!feed->frames)
    return;
  feed->paused = true;
  feed->steps++;
  worker_ask(feed->worker);
}

void feed_stop(struct feed *feed) {
  worker_stop(feed->worker);
  worker_join(feed->worker, monotonic_seconds() + STOP_SECONDS, INFINITY);
}
