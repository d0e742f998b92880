#include "sources/linux/devfreq.h"

bool devfreq_find(struct reader_ctx *ctx, char dir[PATH_SIZE],
                  const char *device) {
  return file_first(ctx, dir, device, "devfreq", "");
}

double devfreq_clock(struct reader_ctx *ctx, const char *dir) {
  return file_number(ctx, dir, "cur_freq");
}

double devfreq_limit(struct reader_ctx *ctx, const char *dir) {
  double limit = file_number(ctx, dir, "max_freq");

  /* Old kernels print 0 where nobody has set a cap. */
  return limit == 0 ? devfreq_top(ctx, dir) : limit;
}

double devfreq_top(struct reader_ctx *ctx, const char *dir) {
  double top = file_numbers(ctx, dir, "available_frequencies").highest;

  return top > 0 ? top : NAN;
}
