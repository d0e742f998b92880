/* A board: another machine's files, played from a text file frame by frame. */
#ifndef GPU_BOARD_H
#define GPU_BOARD_H

#include "plugin/board/script.h"
#include "plugin/board/tree.h"
#include "plugin/collector/options.h"

#include <pthread.h>

struct board {
  struct machine machine;
  struct script script;
  size_t next; /* the first statement that has not been played */
  double time;

  pthread_mutex_t lock; /* protects time, closing and root */
  pthread_cond_t changed;
  bool closing;
  struct node *root;
};

/* Checks the whole board and plays its first frame. If the board cannot be read
 * or is damaged, both return NULL and fill in `error_text`. */
struct board *board_load(const char *path, char error_text[ERROR_TEXT_SIZE]);
struct board *board_parse(const char *text, size_t size,
                          char error_text[ERROR_TEXT_SIZE]);

/* A board with no files, for board_change() to fill. NULL if out of memory. */
struct board *board_create_empty(void);

/* Returns the text of the board's first `name` or `origin` statement, or "". */
const char *board_text(const struct board *board, enum verb verb);

/* Applies the board's `option` statements. */
bool board_options(const struct board *board, struct options *options,
                   char error_text[MESSAGE_SIZE]);

/* Plays the next frame and moves the clock to it. Returns false if there are no
 * more frames. */
bool board_step(struct board *board);

/* Moves the clock without playing a frame. The numbers in `ramp` files follow
 * the clock. */
void board_set_time(struct board *board, double time);

/* Parses more statements from `text`, and plays them at once. */
bool board_change(struct board *board, const char *text,
                  char error_text[ERROR_TEXT_SIZE]);

/* Makes blocked reads return EINTR, both those that wait now and later ones. */
void board_release(struct board *board);

void board_free(struct board *board);

#endif
