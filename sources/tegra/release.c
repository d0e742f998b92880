/* The release of Jetson Linux, from the first line of /etc/nv_tegra_release:
 *
 *   # R35 (release), REVISION: 4.1, GCID: 33958178, BOARD: t186ref, ...
 */
#include "sources/tegra/release.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

bool l4t_release(struct reader_ctx *ctx, char *name, size_t size) {
  uint64_t major;
  int error = untracked_read(ctx, "/etc/nv_tegra_release", ATTRIBUTE_LIMIT);

  name[0] = '\0';
  if (error)
    return error != ENOENT && error != ENOTDIR;

  const char *text = untracked_content(ctx)->data;
  const char *revision = strstr(text, "REVISION: ");

  if (!revision || !take_text(&text, "# R") || !take_u64(&text, &major))
    return false;
  revision += strlen("REVISION: ");

  int length = (int)strspn(revision, "0123456789.");

  if (length > 0)
    snprintf(name, size, "L4T %u.%.*s", (unsigned)major, length, revision);
  return length > 0;
}
