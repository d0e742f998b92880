#include "sources/linux/clk.h"

#include "sources/util/label.h"

#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool is_listed(const struct buffer *clocks, const char *name) {
  for (size_t at = 0; at < clocks->size; at += strlen(clocks->data + at) + 1)
    if (strcmp(clocks->data + at, name) == 0)
      return true;
  return false;
}

/* On TI's K3 chips, sci-clk.c names a clock after its two numbers in the device
 * tree: <&k3_clks 187 0> is clk:187:0. */
static bool find_ti_clock(struct reader_ctx *ctx, char name[NAME_SIZE],
                          const struct buffer *clocks) {
  uint32_t cell[3];
  size_t size;
  const char *bytes = file_bytes(ctx, ctx->gpu->dir, "of_node/clocks", &size);

  if (size != sizeof cell)
    return false;
  memcpy(cell, bytes, sizeof cell);
  snprintf(name, NAME_SIZE, "clk:%" PRIu32 ":%" PRIu32, ntohl(cell[1]),
           ntohl(cell[2]));
  return is_listed(clocks, name);
}

/* True for names such as gpu, clk_gpu and gpu-core-clk. Any other word, as in
 * bus-gpu, pll-gpu or gpu_axi, may mean a clock with a different rate. */
static bool names_gpu_core(const char *name) {
  char label[LABEL_SIZE];
  char *rest = label;
  bool has_gpu = false;

  label_fold(label, name);
  for (const char *word; (word = strsep(&rest, "_"));)
    if (name_index(NAMES("gpu", "gpu3d", "g3d", "3dge", "mali"), word) >= 0)
      has_gpu = true;
    else if (name_index(NAMES("clk", "ck", "core", "k", "ker"), word) < 0)
      return false;
  return has_gpu;
}

static bool find_by_name(char name[NAME_SIZE], const struct buffer *clocks) {
  size_t matches = 0;

  for (size_t at = 0; at < clocks->size; at += strlen(clocks->data + at) + 1)
    if (names_gpu_core(clocks->data + at)) {
      text_copy(name, NAME_SIZE, clocks->data + at);
      matches++;
    }
  return matches == 1;
}

static struct cause why_unlisted(struct reader_ctx *ctx, int error) {
  if (error == EACCES || error == EPERM)
    return (struct cause){FAULT_DENIED, CLK_DIR};
  if (error == ENOENT && file_dir_is_empty(ctx, DEBUGFS))
    return (struct cause){FAULT_UNMOUNTED, CLK_DIR};
  return (struct cause){0};
}

struct cause clk_find(struct reader_ctx *ctx, char name[NAME_SIZE],
                      const char *usual) {
  struct buffer clocks = {0};

  /* Untracked, so that the log does not ask for root where that may not help.
   */
  int error = untracked_list(ctx, CLK_DIR, &clocks);

  if (error || (usual && is_listed(&clocks, usual)) ||
      !(find_ti_clock(ctx, name, &clocks) || find_by_name(name, &clocks)))
    text_copy(name, NAME_SIZE, usual ? usual : "");
  buffer_free(&clocks);
  return *name ? (struct cause){0} : why_unlisted(ctx, error);
}

double debugfs_clock(struct reader_ctx *ctx, const char *name) {
  char dir[PATH_SIZE];

  path_join(dir, CLK_DIR, name);

  double rate = file_number(ctx, dir, "clk_rate");

  /* A clock that is stopped keeps its rate. 0 means that the clock has no
   * parent yet, or that the firmware that runs it did not answer. */
  return rate == 0
             ? file_reject(ctx, FAULT_BUSY, "the kernel does not know the rate")
             : rate;
}
