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

  pthread_mutex_t lock; /* over time and tree */
  pthread_cond_t changed;
  bool closing;
  struct node *root;
};

/* Checks all of the board and plays its first frame. NULL, and a complaint, if
 * it cannot be read or is damaged. */
struct board *board_load(const char *path, char error_text[ERROR_TEXT_SIZE]);
struct board *board_parse(const char *text, size_t size,
                          char error_text[ERROR_TEXT_SIZE]);

/* The text of its first `name` or `origin` statement, or "". */
const char *board_text(const struct board *board, enum verb verb);

/* Applies its `option` statements. */
bool board_options(const struct board *board, struct options *options,
                   char error_text[MESSAGE_SIZE]);

/* Plays the next frame and moves the clock to it. False after the last. */
bool board_step(struct board *board);

/* Moves the clock alone, on which ramps depend. */
void board_set_time(struct board *board, double time);

/* Plays statements that are not the board's own. */
bool board_change(struct board *board, const char *text,
                  char error_text[ERROR_TEXT_SIZE]);

/* Lets go of every read that is blocked, now or later. */
void board_release(struct board *board);

void board_free(struct board *board);

#endif
