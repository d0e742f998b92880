/* How the nvidia driver tells of a hang. Written from kernel_rc.c in NVIDIA's
 * open kernel modules 595, and from users' logs.
 *
 * Xid 8 is a channel that stopped, and Xid 109 a context switch that timed out.
 * Both repeat for as long as the hang lasts. Other Xids are a program's own
 * faults, or failures from which the driver does not recover. */
#include "sources/linux/resets.h"

#define XID "NVRM: Xid (PCI:@{ GPU-I:#}{ GPU-CI:#}): "

/* clang-format off */
RESET_LINES(nvidia, "nvidia",
  LINE(10, XID "8,")
  LINE(10, XID "109,"));
