/* Reads a bridge: a small program that links one vendor library, so that the
 * library's crashes, hangs and leaks stay outside collectd. A driver's ioctls
 * are made from a bridge too, because a process can be killed when one hangs.
 *
 * The plugin runs `BRIDGE_DIR/NAME ADDRESS [ARGUMENT [ROOT]]`, one for each
 * GPU, and writes a request as a line: "sample" or "read". The answer is lines
 * of
 *
 *   TYPE-NAME NUMBER     a value, in the catalogue's unit
 *   TYPE-NAME            a value that is not known this time
 *   ! TEXT               why values are missing, for the log
 *
 * and then an empty line. A bridge exits at the end of its input, and may exit
 * after an answer if it wants to be restarted. serve/serve.h has the bridge's
 * side of this protocol. */
#ifndef GPU_BRIDGE_BRIDGE_H
#define GPU_BRIDGE_BRIDGE_H

#include "sources/bridge/process.h"
#include "sources/core/context.h"

struct bridge {
  struct channel channel; /* must be the first member */
  struct bridge_command command;
  struct bridge_process process;
  bool takes_root;
  char program[PATH_SIZE];
  char error_text[256]; /* the last answer's "!" line */
};

struct bridge_type {
  const char *name;
  const enum metric *metrics; /* any other name in an answer is refused */
  bool slow; /* answers take seconds, so its reader must set `slow` too */

  /* It opens device nodes through serve/node.h, so it is given the value of
   * Root. Its argument must not be NULL. */
  bool takes_root;
};

/* Makes one request and emits the answer, starting the program if necessary.
 * The argument may be NULL. A zeroed `bridge` is ready for use. */
void bridge_emit(struct reader_ctx *ctx, struct bridge *bridge,
                 const struct bridge_type *type, const char *argument,
                 const char *request);

/* bridge_emit() for a library that keeps the GPU awake. While may_touch() is
 * false, it stops the program instead. */
void bridge_emit_waking(struct reader_ctx *ctx, struct bridge *bridge,
                        const struct bridge_type *type, const char *argument,
                        const char *request);

/* Starts nothing. If it returns false, that is the cause of the next value. */
bool bridge_exists(struct reader_ctx *ctx, struct bridge *bridge,
                   const struct bridge_type *type, const char *argument);

/* For a reader's `reconcile`, where another reader may have given the value.
 * It is also true if the origin is not known, so that no check is skipped. */
bool bridge_gave(const struct bridge_type *type, const struct value *value);

void bridge_stop(struct bridge *bridge);

#endif
