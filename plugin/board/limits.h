/* Boards come from strangers. These limits keep the time and memory that one
 * can take small. docs/boards.md lists them. */
#ifndef GPU_BOARD_LIMITS_H
#define GPU_BOARD_LIMITS_H

#include <stdbool.h>

enum {
  BOARD_BYTES_MAX = 64 << 20,
  BOARD_LINE_MAX = 8 << 20,
  BOARD_DATA_MAX = 16 << 20, /* all full paths and decoded contents together */
  BOARD_STATEMENTS_MAX = 300000,
  BOARD_FRAMES_MAX = 10000,
  BOARD_NODES_MAX = 150000, /* files, links and directories at one time */
  BOARD_DEPTH_MAX = 64,
  BOARD_STEPS_MAX = 256, /* names in one path, with its links followed */
};

/* Set by --trust-board, before a board is loaded. It lifts the limits on sizes
 * and counts, but not those on one path. It also accepts characters that look
 * as if a mail program had put them there. Release 0.1.0 had neither check. */
extern bool boards_are_trusted;

/* For the end of a refusal that the flag would have prevented. */
#define SEE_TRUST_FLAG " (--trust-board opens it)"

#endif
