/* Stands in for PVRScopeStats and the GPU behind it. The environment says how:
 *
 *   STANDIN_COUNTERS  lines of "GROUP VALUE UNIT NAME", with a unit of % or #
 *   STANDIN_READINGS  a letter for each reading, after which all are normal:
 *                     "." normal, "n" no data, "p" a profiler chose group 0
 *   STANDIN_CODE      what initialising returns
 *   STANDIN_RELEASED  a file to make when the counters are let go
 *
 * Values are packed by the active group, a new group takes effect only after a
 * reading, and a client that has not polled gets a tenth of the truth. */
#include <PVRScopeStats.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNTERS_MAX = 128 };

static struct SPVRScopeImplData {
  struct SPVRScopeCounterDef counter[COUNTERS_MAX];
  float truth[COUNTERS_MAX];
  float packed[COUNTERS_MAX];
  unsigned counters;
  unsigned active, requested;
  bool polled;
  const char *readings;
} gpu;

static char *setting(const char *name) {
  static char unset[1];
  char *text = getenv(name);

  return text ? text : unset;
}

static bool is_active(const struct SPVRScopeCounterDef *counter,
                      unsigned group) {
  return counter->nGroup == group || counter->nGroup == UINT_MAX;
}

enum EPVRScopeInitCode PVRScopeInitialise(struct SPVRScopeImplData **scope) {
  gpu.readings = setting("STANDIN_READINGS");
  *scope = &gpu;
  return (enum EPVRScopeInitCode)strtol(setting("STANDIN_CODE"), NULL, 10);
}

void PVRScopeDeInitialise(struct SPVRScopeImplData **scope,
                          struct SPVRScopeCounterDef **counters,
                          struct SPVRScopeCounterReading *reading) {
  FILE *mark = fopen(setting("STANDIN_RELEASED"), "w");

  if (mark)
    fclose(mark);
  *scope = NULL;
  *counters = NULL;
  reading->pfValueBuf = NULL;
}

int PVRScopeGetCounters(struct SPVRScopeImplData *scope, unsigned *count,
                        struct SPVRScopeCounterDef **counters,
                        struct SPVRScopeCounterReading *reading) {
  for (char *line = strtok(setting("STANDIN_COUNTERS"), "\n");
       line && scope->counters < COUNTERS_MAX; line = strtok(NULL, "\n")) {
    struct SPVRScopeCounterDef *counter = &scope->counter[scope->counters];

    counter->nGroup = (unsigned)strtoul(line, &line, 0);
    scope->truth[scope->counters++] = strtof(line, &line);
    counter->nBoolPercentage = line[1] == '%';
    counter->pszName = line + 3;
  }
  *count = scope->counters;
  *counters = scope->counter;
  *reading = (struct SPVRScopeCounterReading){.pfValueBuf = scope->packed};
  return scope->counters > 0;
}

/* As in the SDK of 2017, which knows these names and no others. */
unsigned PVRScopeFindStandardCounter(unsigned count,
                                     const struct SPVRScopeCounterDef *counters,
                                     unsigned group,
                                     enum EPVRScopeStandardCounter id) {
  static const char *const names[] = {[2] = "Renderer active",
                                      [3] = "Tiler active",
                                      [5] = "Processing load: pixel",
                                      [6] = "Processing load: vertex",
                                      [7] = "Processing load: compute"};
  unsigned position = 0;

  for (unsigned i = 0; i < count; i++) {
    if (!is_active(&counters[i], group))
      continue;
    if (strcmp(counters[i].pszName, names[id]) == 0)
      return position;
    position++;
  }
  return UINT_MAX;
}

int PVRScopeReadCounters(struct SPVRScopeImplData *scope,
                         struct SPVRScopeCounterReading *reading) {
  if (!reading) {
    scope->polled = true;
    return 0;
  }

  int event = *scope->readings ? *scope->readings++ : '.';

  if (event == 'n')
    return 0;
  if (event == 'p')
    scope->active = scope->requested = 0;
  reading->nValueCnt = 0;
  reading->nReadingActiveGroup = scope->active;
  for (unsigned i = 0; i < scope->counters; i++)
    if (is_active(&scope->counter[i], scope->active))
      reading->pfValueBuf[reading->nValueCnt++] =
          scope->truth[i] / (scope->polled ? 1.0F : 10.0F);
  scope->active = scope->requested;
  scope->polled = false;
  return 1;
}

void PVRScopeSetGroup(struct SPVRScopeImplData *scope, unsigned group) {
  scope->requested = group;
}
