/* Before adding a release, compare its nvgpu with nvgpu/abi.h and with the
 * tables in nvgpu/layout.c. */
#include "sources/tegra/checked_releases.h"

#include "sources/util/parse.h"

/* 32.1 is left out. It turns power gating off and on for a profiler without
 * first looking whether the operator has already turned it off. */
static const struct {
  uint8_t major, first_minor, last_minor;
} releases[] = {{32, 2, 7}, {34, 1, 1}, {35, 1, 6}, {36, 2, 4}};

unsigned checked_l4t_major(const char *release) {
  uint64_t major, minor;

  if (!take_text(&release, "L4T ") || !take_u64(&release, &major) ||
      !take_text(&release, ".") || !take_u64(&release, &minor))
    return 0;
  for (size_t i = 0; i < sizeof releases / sizeof *releases; i++)
    if (major == releases[i].major && minor >= releases[i].first_minor &&
        minor <= releases[i].last_minor)
      return releases[i].major;
  return 0;
}
