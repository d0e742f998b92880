/* Runs the collector on a thread of its own, so that keys are answered while it
 * waits for a GPU.
 *
 * A board with frames is a recording. It plays at its own pace, and stops at
 * its last frame: after that its counters stand still, and would read as idle.
 */
#ifndef GPU_TOP_FEED_H
#define GPU_TOP_FEED_H

#include "plugin/cli/setup.h"
#include "plugin/top/model.h"

#include <stdatomic.h>

struct feed {
  unsigned frames;    /* of a recording; otherwise 0 */
  atomic_uint played; /* frames so far */
  atomic_bool paused;

  /* The rest is private. */
  atomic_uint steps; /* frames that the user has asked for */
  struct setup *setup;
  struct model *model;
  void (*changed)(void);
  struct collector *collector;
  struct worker *worker;
  double due;  /* of the next round, on the host's clock */
  double time; /* of the last round, on the machine's clock */
};

/* `changed` is called after each round, on the feed's thread. The feed and the
 * model must last as long as the process. False if there is no memory. */
bool feed_start(struct feed *feed, struct setup *setup, struct model *model,
                void (*changed)(void));

/* These two act only on a recording. A step pauses it, and plays one frame. */
void feed_toggle_pause(struct feed *feed);
void feed_step(struct feed *feed);

/* Waits only briefly for a round that is under way. */
void feed_stop(struct feed *feed);

#endif
