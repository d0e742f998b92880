/* A machine that passes reads on to another machine, and records them as a
 * board.
 *
 * The first read of a path in a frame copies it into a board in memory, and
 * every read is answered from there. So the run that is recorded sees exactly
 * what a replay will. Later frames hold only what has changed. */
#ifndef GPU_RECORDER_H
#define GPU_RECORDER_H

#include "plugin/board/board.h"
#include "plugin/cli/scrub.h"

#include <stdio.h>

struct recorder {
  struct machine machine;
  struct machine *source;
  struct board *copy;

  pthread_mutex_t lock;   /* protects the members below */
  FILE *out;              /* NULL once the capture has ended */
  void *seen;             /* a search tree of this frame's accesses */
  struct access *pending; /* accesses that have not returned yet */
  struct scrubber scrubber;
  bool incomplete; /* something could not be recorded */
};

/* The caller has written the board's first lines. False if out of memory. */
bool recorder_init(struct recorder *recorder, struct machine *source,
                   FILE *out);

/* Ends a frame and starts the next at `time`. Returns that time, rounded as it
 * is in the capture. */
double recorder_next_frame(struct recorder *recorder, double time);

/* Ends the last frame. False if anything is missing from the capture. */
bool recorder_end(struct recorder *recorder);

#endif
