/* A machine that passes reads on to another machine, and records them as a
 * board.
 *
 * The first read of a path in a frame copies it into a board in memory, and
 * every read is answered from there. So the run that is recorded sees exactly
 * what a replay will. Later frames hold only what has changed. */
#ifndef GPU_RECORDER_H
#define GPU_RECORDER_H

#include "plugin/board/board.h"
#include "plugin/cli/recording.h"
#include "plugin/cli/scrub.h"

#include <stdio.h>

struct recorder {
  struct machine machine;
  struct machine *source;
  struct board *copy;
  double timeout; /* an access that takes longer is recorded as a hang */

  pthread_mutex_t lock; /* protects the members below */
  struct recording recording;
  size_t accesses;        /* how many there have been */
  void *seen;             /* a search tree of this frame's accesses */
  struct access *pending; /* accesses that have not returned yet */
  struct scrubber scrubber;
  bool incomplete; /* something could not be recorded */
};

/* Returns false if out of memory. */
bool recorder_init(struct recorder *recorder, struct machine *source,
                   double timeout);

/* Waits until each reader has finished or is overdue. Recording is slower than
 * reading, and a reader that it has delayed must not be cut off or called hung.
 */
void recorder_settle(struct recorder *recorder);

/* Ends a frame and starts the next at `time`. Returns that time, rounded as it
 * is in the capture. */
double recorder_next_frame(struct recorder *recorder, double time);

/* Ends the last frame and writes the statements. `hidden` gets the paths that
 * were hidden for lack of a rule, each ended by a NUL. Returns false if
 * anything else is missing. */
bool recorder_end(struct recorder *recorder, FILE *out, struct buffer *hidden);

#endif
