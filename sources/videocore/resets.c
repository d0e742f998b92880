/* How v3d tells of a hang. Written from v3d_gem.c in Linux 6.1 and 6.12. */
#include "sources/linux/resets.h"

/* clang-format off */
RESET_LINES(v3d, "v3d",
  LINE(0, "v3d @: [drm% {[v3d]] }*ERROR* Resetting GPU for hang"));
