#include "sources/linux/kernel_release.h"

bool kernel_is_before(struct reader_ctx *ctx, struct kernel_release release) {
  uint64_t major;
  uint64_t minor;

  if (untracked_read(ctx, "/proc/sys/kernel/osrelease", ATTRIBUTE_LIMIT) != 0)
    return false;

  const char *text = untracked_content(ctx)->data;

  if (!take_u64(&text, &major) || !take_text(&text, ".") ||
      !take_u64(&text, &minor))
    return false;
  return major == release.major ? minor < release.minor : major < release.major;
}
