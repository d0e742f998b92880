#include "sources/linux/devfreq.h"

bool devfreq_find(struct probe *p, char dir[PATH_SIZE], const char *device) {
  return file_first(p, dir, device, "devfreq", "");
}

double devfreq_clock(struct probe *p, const char *dir) {
  return file_number(p, dir, "cur_freq");
}

double devfreq_limit(struct probe *p, const char *dir) {
  double limit = file_number(p, dir, "max_freq");

  /* Old kernels print 0 where nobody has set a cap. */
  return limit == 0 ? devfreq_top(p, dir) : limit;
}

double devfreq_top(struct probe *p, const char *dir) {
  double top = file_numbers(p, dir, "available_frequencies").highest;

  return top > 0 ? top : NAN;
}

double debugfs_clock(struct probe *p, const char *name) {
  char dir[PATH_SIZE];

  path_join(dir, DEBUGFS "/clk", name);
  return file_number(p, dir, "clk_rate");
}
