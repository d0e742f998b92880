/* The part of a reader's context that readers cannot see. Only sources/core/
 * and the collector include this file. */
#ifndef GPU_CORE_CONTEXT_PRIVATE_H
#define GPU_CORE_CONTEXT_PRIVATE_H

#include "sources/core/context.h"
#include "sources/core/file_status.h"

struct context {
  struct reader_ctx reader; /* must be the first member */
  struct machine *machine;
  struct values *values; /* where emit() puts values; may be NULL */

  /* What the reader has said. */
  char model[NAME_SIZE];
  bool dead;
  const char *false_load;
  bool working; /* in the last sample */
  double idle_timer;
  bool touch_delays_sleep;
  unsigned sample_rate;

  /* Why the GPU must not be touched, and the file that says so. */
  struct cause refusal;

  /* The reads since the last emit: the last that succeeded, the failure that
   * explains most, and the last of all. They stay until the next read, so that
   * several values from one file all get its name. */
  struct cause found, failed, last;
  bool emitted;

  /* The file that was read last. `file` is NULL if there was no room for it. */
  struct file_status *file;
  enum fault file_fault;
  int file_errno;
  struct buffer content;

  struct file_table files;
  struct log log;
};

static inline struct context *context_of(const struct reader_ctx *ctx) {
  return (struct context *)ctx;
}

/* Starts a call into the reader, with no cause left over from the last call. */
struct reader_ctx *context_begin(struct context *context,
                                 struct values *values);

/* Is this the command, and does collectd run beside it just now? */
bool daemon_runs(const struct context *context);

void context_free(struct context *context);

#endif
