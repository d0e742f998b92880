/* Bridges usually run as root. So one is run only if nobody can change it
 * except root and the owner of this plugin or command. */
#ifndef GPU_BRIDGE_TRUST_H
#define GPU_BRIDGE_TRUST_H

#include "sources/core/machine.h"

/* Checks the program, and each directory and link on the way to it. Returns 0,
 * or an errno. With EPERM, `problem` says who else can change what. */
int bridge_check_trust(const char *program, char problem[PATH_SIZE]);

#endif
