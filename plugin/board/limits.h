/* Boards come from strangers. These limits keep the time and memory that one
 * can take small. docs/boards.md lists them. */
#ifndef GPU_BOARD_LIMITS_H
#define GPU_BOARD_LIMITS_H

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

#endif
