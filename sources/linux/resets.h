/* Counts resets for the drivers that tell of them only in the kernel's log.
 *
 * A family lists its driver's lines with RESET_LINES, and that is all. One
 * reader, on one thread, then serves all such GPUs. It touches no GPU, and so
 * also counts while a GPU is down or has lost its driver. */
#ifndef GPU_LINUX_RESETS_H
#define GPU_LINUX_RESETS_H

#include "sources/linux/log_pattern.h"
#include "sources/source.h"

/* `pattern` is described in log_pattern.h. A capture keeps as much of the line
 * as it covers, so end it before any process's name. Without an @, the line
 * counts only if the driver has one GPU.
 *
 * `seconds` is for a hang that prints several lines. This line is not a new
 * reset if it comes sooner than that after any listed line of the same GPU.
 *
 * A driver's lines are joined into one string, because a table of pointers
 * would take more room in gpu.so than the patterns do. */
#define LINE(seconds, pattern) #seconds " " pattern "\0"

/* A line that announces a reset which is not for a hang. It never counts, and
 * nor does a LINE that follows within that LINE's seconds. */
#define NOT_A_HANG(pattern) LINE(-1, pattern)

void reset_lines_register(const char *driver, const char *lines);

/* `lines` is one LINE after another, with no commas. */
#define RESET_LINES(id, driver, lines)                                         \
  __attribute__((constructor)) static void register_##id##_lines(void) {       \
    reset_lines_register(driver, lines);                                       \
  }                                                                            \
  _Static_assert(sizeof(lines) > 1, "a driver needs a LINE")

/* Finds the driver's first LINE that matches the text, and returns its seconds,
 * or NAN if there is none. If `driver` is NULL, any driver will do. */
double reset_line_find(const char *driver, const char *text,
                       struct log_match *match);

#endif
