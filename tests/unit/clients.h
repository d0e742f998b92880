/* DRM clients on the rig's board. */
#ifndef TEST_CLIENTS_H
#define TEST_CLIENTS_H

#include "tests/unit/rig.h"

#include <stdio.h>

/* Loads a board, less its processes. */
static inline void start_without_clients(const char *board) {
  rig_start(board);
  rig_change("remove /proc\n"
             "file /proc/2/stat 2 (kthreadd) S 0\n"
             "dir /proc/2/fd");
}

/* Opens or updates a descriptor on renderD128. `keys` are quoted board text. */
static inline void client_on(unsigned pid, unsigned fd, unsigned id,
                             const char *keys) {
  rig_change("link /proc/%u/fd/%u /dev/dri/renderD128\n"
             "file /proc/%u/fdinfo/%u \"pos:\\t0\\ndrm-driver:\\tany\\n"
             "drm-client-id:\\t%u\\n%s\\n\"",
             pid, fd, pid, fd, id, keys);
}

/* A process whose one client has used one engine for so many seconds. */
static inline void client(unsigned pid, double seconds) {
  char keys[NAME_SIZE];

  snprintf(keys, sizeof keys, "drm-engine-gpu:\\t%.0f ns", seconds * 1e9);
  client_on(pid, 3, pid, keys);
}

#endif
