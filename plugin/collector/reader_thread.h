/* Runs tasks on worker threads. A reader thread normally has one task. If its
 * reader has shared state, it has one task for each of that reader's GPUs.
 *
 * A round is one call of collector_read(). These functions are all called on
 * the collector's thread. */
#ifndef GPU_COLLECTOR_READER_THREAD_H
#define GPU_COLLECTOR_READER_THREAD_H

#include "plugin/collector/task.h"
#include "plugin/collector/worker.h"

/* After this long a slow reader is overdue, and its values are dropped. */
enum { SLOW_SECONDS = 30 };

/* The collector's handle on a task. */
struct assignment {
  struct task *task;
  struct reader_thread *thread;
  struct assignment *next;
  struct read_request request; /* given to the task when it is next asked */
  bool fresh;                  /* task->result is from this round */
  bool overdue;                /* as it was last logged */
  double idle_at;              /* the last round in which nothing was pending */
};

struct reader_thread {
  const struct reader *reader;
  struct worker *worker;
  struct task *first_task;        /* only a thread with one task samples */
  struct assignment *assignments; /* the worker uses this list while pending */
  struct assignment *joining;     /* so new assignments wait here */
  bool pending;                   /* it was asked, and has not answered */
  bool asked_now;                 /* in this round */
  double last_duration;           /* seconds that the last answer took */
  struct reader_thread *next;
  max_align_t shared[];
};

/* Starts a thread for the task and adds it to the list, or uses the thread that
 * a shared reader has already. Returns NULL if there is no memory or thread.
 * The task then still belongs to the caller. */
struct assignment *reader_thread_assign(struct reader_thread **list,
                                        struct task *task);

/* Checks for an answer that came after its round had ended. Its values are
 * dropped as stale, unless the reader is slow. */
void reader_thread_collect(struct reader_thread *thread);

/* Gives the tasks their requests and wakes the worker, unless an answer is
 * pending. The caller may use the tasks' results only while none is pending. */
void reader_thread_ask(struct reader_thread *thread);

/* Waits for the answer, but only if the thread was asked in this round. */
void reader_thread_wait(struct reader_thread *thread, double deadline,
                        double call_limit);

/* Stops the threads and frees the list. If a thread is stuck, it frees nothing
 * and returns false. */
bool reader_threads_stop(struct reader_thread *list, double deadline,
                         double call_limit);

#endif
