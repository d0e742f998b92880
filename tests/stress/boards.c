#include "tests/stress/boards.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

int for_each_board(CMUnitTestFunction test, int argc, char **argv) {
  glob_t paths;

  if (glob("tests/boards/*.board", 0, NULL, &paths) != 0)
    return 1;

  size_t count = argc > 1 ? (size_t)argc - 1 : paths.gl_pathc;
  struct CMUnitTest tests[count];

  for (size_t i = 0; i < count; i++) {
    char *name = argc > 1 ? argv[i + 1] : strrchr(paths.gl_pathv[i], '/') + 1;

    if (argc == 1)
      *strrchr(name, '.') = '\0';
    tests[i] = (struct CMUnitTest){name, test, NULL, rig_stop, name};
  }

  int failed = _cmocka_run_group_tests("boards", tests, count, NULL, NULL);

  globfree(&paths);
  return failed;
}

void start_at_last_frame(const char *name) {
  rig_start(name);
  while (board_step(rig.board))
    ;
  board_set_time(rig.board, 0);
}

struct snapshot snapshot_take(void) {
  struct snapshot snapshot = {calloc(rig.values + 1, sizeof *rig.value), 0};

  for (size_t i = 0; i < rig.values; i++)
    if (!isnan(rig.value[i].number))
      snapshot.value[snapshot.count++] = rig.value[i];
  return snapshot;
}

const struct rig_value *snapshot_find(const struct snapshot *snapshot,
                                      const char *identifier) {
  static size_t next; /* values come in much the same order each time */

  for (size_t tried = 0; tried < snapshot->count; tried++) {
    const struct rig_value *value = &snapshot->value[next++ % snapshot->count];

    if (strcmp(value->identifier, identifier) == 0)
      return value;
  }
  return NULL;
}

bool same_number(double a, double b) { return fabs(a - b) <= 1e-4 * fabs(b); }

bool agrees(const struct rig_value *value, const struct rig_value *healthy) {
  if (value->metric == M_OUTAGES)
    return fabs(value->number - healthy->number) <= 1;
  if (strcmp(kind_of(value->metric)->type, "energy") == 0 &&
      value->number < healthy->number)
    return true;
  return same_number(value->number, healthy->number);
}

const char *snapshot_differs(const struct snapshot *snapshot) {
  size_t matched = 0;

  for (size_t i = 0; i < rig.values; i++) {
    const struct rig_value *value = &rig.value[i];

    if (isnan(value->number))
      continue;

    const struct rig_value *right = snapshot_find(snapshot, value->identifier);

    if (!right || !agrees(value, right))
      return value->identifier;
    matched++;
  }
  for (size_t i = 0; matched < snapshot->count; i++)
    if (isnan(rig_number(snapshot->value[i].identifier)))
      return snapshot->value[i].identifier;
  return NULL;
}
