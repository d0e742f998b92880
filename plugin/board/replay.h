#ifndef GPU_REPLAY_H
#define GPU_REPLAY_H

#include "sources/core/machine.h"

/* The machine that reads a struct board, whose first member it must be. */
extern const struct machine replay_machine;

#endif
