/* The kernel's clock framework, in debugfs, for a GPU that has no devfreq.
 *
 * clk_summary names each clock's user, but is never read: that would power up
 * every clock controller. */
#ifndef GPU_LINUX_CLK_H
#define GPU_LINUX_CLK_H

#include "sources/core/file.h"

#define CLK_DIR DEBUGFS "/clk"

/* Finds the name of the GPU's core clock, or leaves it "". `usual` is the name
 * that the clock has in mainline Linux, or NULL if that is not known. Returns a
 * fault if the search needs root, or a mounted debugfs. */
struct cause clk_find(struct reader_ctx *ctx, char name[NAME_SIZE],
                      const char *usual);

/* The rate of the clock with this name, in Hz. */
double debugfs_clock(struct reader_ctx *ctx, const char *name);

#endif
