/* Reads a bridge: a small program that links one vendor library, so that the
 * library's crashes, hangs and leaks stay outside collectd.
 *
 * The plugin runs `BRIDGE_DIR/NAME ADDRESS [ARGUMENT]`, one for each GPU, and
 * writes a request as a line: "sample" or "read". The answer is lines of
 *
 *   TYPE-NAME NUMBER     a value, in the catalogue's unit
 *   TYPE-NAME            a value that is not known this time
 *   ! TEXT               why values are missing, for the log
 *
 * and then an empty line. A bridge exits at the end of its input, and may exit
 * after an answer to be started afresh. bridge/serve.h is the other side. */
#ifndef GPU_BRIDGE_H
#define GPU_BRIDGE_H

#include "sources/bridge/process.h"
#include "sources/core/context.h"

struct bridge {
  struct bridge_command command;
  struct bridge_process process;
  char program[PATH_SIZE];
  char complaint[256]; /* the last answer's "!" line */
};

struct bridge_type {
  const char *name;
  const enum metric *gives; /* any other name in an answer is refused */
  bool slow;                /* as its reader: answers take seconds */
};

/* Makes one request and emits the answer, starting the program if need be. The
 * argument may be NULL. A zeroed `bridge` is ready for use. */
void bridge_emit(struct probe *p, struct bridge *bridge,
                 const struct bridge_type *type, const char *argument,
                 const char *request);

/* bridge_emit() for a library that keeps the GPU awake: while the GPU must be
 * left alone, the program is stopped instead. */
void bridge_emit_waking(struct probe *p, struct bridge *bridge,
                        const struct bridge_type *type, const char *argument,
                        const char *request);

void bridge_stop(struct bridge *bridge);

#endif
