/* Puts tasks on workers. A shift is one thread with its tasks: one task as a
 * rule, and one for each GPU where the reader is shared. */
#ifndef GPU_SHIFT_H
#define GPU_SHIFT_H

#include "plugin/collector/task.h"
#include "plugin/collector/worker.h"

/* A slow reader is overdue after this long, and what it then brings is stale.
 */
enum { SLOW_SECONDS = 30 };

/* A task's place in a shift. */
struct post {
  struct task *task;
  struct shift *shift;
  struct post *next;
  struct order order; /* for the next round in which the task is free */
  bool fresh;         /* task->outcome is this round's */
  bool overdue;       /* as last logged */
  double free_at;     /* the last report at which it owed no answer */
};

struct shift {
  const struct reader *reader;
  struct worker *worker;
  struct task *sampler; /* the first task: a shared reader takes no samples */
  struct post *posts;   /* the worker's, while it owes an answer */
  struct post *joining; /* posts that wait for it to be free */
  bool owes;
  bool asked_now; /* in this round */
  double took;    /* seconds, for the last answer */
  struct shift *next;
  max_align_t shared[];
};

/* Gives the task to a new shift in the list, or to its shared reader's. NULL if
 * there is no memory or thread, and then the task is still the caller's. */
struct post *shift_assign(struct shift **list, struct task *task);

/* Takes in an answer that came after its round. It is stale unless the reader
 * is slow. */
void shift_collect(struct shift *shift);

/* Hands over the posts' orders, unless the shift still owes an answer. The
 * outcomes of one that owes none are the caller's to read. */
void shift_ask(struct shift *shift);

/* Waits only for a shift that was asked in this round. */
void shift_wait(struct shift *shift, double deadline, double patience);

/* Ends and frees the list; false if a stuck thread made that unsafe. */
bool shifts_end(struct shift *list, double deadline, double patience);

#endif
