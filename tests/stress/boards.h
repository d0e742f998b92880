/* What the tests that go over every board share. */
#ifndef TEST_STRESS_BOARDS_H
#define TEST_STRESS_BOARDS_H

#include "tests/unit/rig.h"

/* Runs `test` once for each board, with its name as the state. The command line
 * may name the boards. */
int for_each_board(CMUnitTestFunction test, int argc, char **argv);

/* rig_start(), at the board's last frame. */
void start_at_last_frame(const char *name);

/* The values that the last read sent. */
struct snapshot {
  struct rig_value *value;
  size_t count;
};

struct snapshot snapshot_take(void);
const struct rig_value *snapshot_find(const struct snapshot *snapshot,
                                      const char *identifier);
/* Compares a value with that of a healthy run. After a fault, a sum of energy
 * may lack the time that was unknown, and an outage may have been added or
 * hidden. */
bool agrees(const struct rig_value *value, const struct rig_value *healthy);

bool same_number(double a, double b);

/* The first identifier whose value is not the snapshot's, or NULL. */
const char *snapshot_differs(const struct snapshot *snapshot);

#endif
