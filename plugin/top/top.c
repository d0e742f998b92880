/* The terminal, its signals, and the loop that draws. */
#include "plugin/top/top.h"

#include "plugin/top/screen.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define INSTEAD "`collectd-gpu show --watch` prints plain text"

enum { ESCAPE_MILLISECONDS = 100, SECONDS_TO_END = 5 };

/* Static, since a worker that is stuck in the kernel may outlive main(). */
static struct model model;
static struct feed feed;

/* Each byte in this pipe is the number of a signal, or 0 for a new round. */
static int wake_pipe[2];

static void wake(int signal_number) {
  int saved = errno;

  /* It fails only if the pipe is full, and then the loop wakes anyway. */
  if (write(wake_pipe[1], &(char){(char)signal_number}, 1) < 0)
    errno = saved;
}

static void on_new_round(void) { wake(0); }

/* A terminal that takes no output, as after Ctrl-S, cannot be restored. The
 * alarm ends the program even so. */
static void on_ending_signal(int signal_number) {
  alarm(SECONDS_TO_END);
  wake(signal_number);
}

static void handle(int signal_number, void (*handler)(int)) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};

  sigaction(signal_number, &action, NULL);
}

/* ncurses leaves alone the signals that have a handler. Its own would end the
 * program without stopping the bridges, and lose a Ctrl-Z during a refresh. */
static void handle_signals(void) {
  if (pipe2(wake_pipe, O_CLOEXEC | O_NONBLOCK) != 0)
    fail(EXIT_FAILURE, "cannot make a pipe: %s", strerror(errno));
  handle(SIGHUP, on_ending_signal);
  handle(SIGINT, on_ending_signal);
  handle(SIGQUIT, on_ending_signal);
  handle(SIGTERM, on_ending_signal);
  handle(SIGTSTP, wake);
  handle(SIGWINCH, wake);
}

static void open_terminal(void) {
  const char *name = getenv("TERM");

  if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
    fail(EXIT_FAILURE, "top needs a terminal, as `ssh -t` gives; " INSTEAD);
  setlocale(LC_CTYPE, "");

  bool is_known = newterm(NULL, stdout, stdin);

  if (!is_known || !tigetstr("cup")) {
    if (is_known)
      endwin();
    fail(EXIT_FAILURE, "top cannot draw with TERM=%s: try TERM=vt100; " INSTEAD,
         name ? name : "");
  }
  /* Until it has been resumed once, ncurses makes a write() for each move of
   * the cursor. */
  endwin();
  refresh();
  cbreak();
  noecho();
  curs_set(0);
  leaveok(stdscr, TRUE);
  keypad(stdscr, TRUE);
  nodelay(stdscr, TRUE);
  typeahead(-1);
  idcok(stdscr, FALSE);
  set_escdelay(ESCAPE_MILLISECONDS);
  canvas_init();
}

static void take_new_size(void) {
  struct winsize size;

  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 &&
      size.ws_col > 0)
    resizeterm(size.ws_row, size.ws_col);
  canvas_fit_terminal();
}

static void act_as_default(int signal_number) {
  handle(signal_number, SIG_DFL);
  raise(signal_number);
}

static void suspend(void) {
  endwin();
  act_as_default(SIGTSTP);
  handle(SIGTSTP, wake);
  take_new_size();
  keypad(stdscr, TRUE); /* or the first arrow key would be lost */
}

/* Returns the signal that ends the program, or 0. */
static int take_signals(void) {
  char numbers[64];
  ssize_t count = read(wake_pipe[0], numbers, sizeof numbers);

  for (ssize_t i = 0; i < count; i++) {
    if (numbers[i] == SIGTSTP)
      suspend();
    else if (numbers[i] == SIGWINCH)
      take_new_size();
    else if (numbers[i])
      return numbers[i];
  }
  return 0;
}

static void draw(struct screen *screen) {
  pthread_mutex_lock(&model.lock);
  screen_draw(screen);
  pthread_mutex_unlock(&model.lock);

  /* A slow terminal must not hold up the collector. */
  canvas_show();
}

/* Returns the signal that ended it, or 0. */
static int run(struct screen *screen) {
  struct pollfd input[] = {{STDIN_FILENO, POLLIN}, {wake_pipe[0], POLLIN}};

  for (;;) {
    draw(screen);
    while (poll(input, COUNT_OF(input), -1) < 0 && errno == EINTR)
      continue;
    if (input[0].revents & ~POLLIN)
      return SIGHUP;

    int signal_number = take_signals();

    if (signal_number)
      return signal_number;
    for (int key; input[0].revents && (key = getch()) != ERR;)
      if (!screen_press(screen, key))
        return 0;
  }
}

/* A single sample would call a GPU either 0 % or 100 % busy. */
static void sample_between_refreshes(struct setup *setup) {
  double half = setup->arguments.interval / 2;

  for (size_t i = 0; i < setup->arguments.settings; i++)
    if (strcasecmp(setup->arguments.setting[i].word[0], "SampleInterval") == 0)
      return;
  if (!setup->board && setup->options.sample_interval > half)
    setup->options.sample_interval = half;
}

int top_run(struct setup *setup) {
  struct screen screen;

  processes_switch_on(&setup->options.settings);
  sample_between_refreshes(setup);
  model_init(&model);
  screen_init(&screen, setup, &model, &feed);
  handle_signals();
  open_terminal();
  if (!feed_start(&feed, setup, &model, on_new_round)) {
    endwin();
    fail(EXIT_FAILURE, "out of memory");
  }

  int signal_number = run(&screen);

  endwin();
  feed_stop(&feed);
  if (signal_number)
    act_as_default(signal_number);
  return EXIT_SUCCESS;
}
