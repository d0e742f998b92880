#ifndef GPU_REPLAY_H
#define GPU_REPLAY_H

#include "sources/core/machine.h"

/* The functions that read a board. They find the board from their `struct
 * machine`, so that must be the first member of `struct board`. */
extern const struct machine replay_machine;

#endif
