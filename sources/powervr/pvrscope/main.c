/* The bridge to PVRScopeStats, in Imagination's PowerVR SDK. It loads the DDK's
 * libPVRScopeServices.so.
 *
 * The library must be polled, or the driver's ring of events overflows. A
 * reading then holds each counter's mean since the previous reading, in
 * percent. One group of counters is active at a time, and one client at a time
 * may use them. */
#include "sources/bridge/serve/serve.h"
#include "sources/util/counter.h"

#include <PVRScopeStats.h>
#include <limits.h>
#include <math.h>
#include <string.h>

enum {
  POLL_MS = 10,
  FEWEST_POLLS = 5, /* fewer polls cover too little time to give a mean */
  NO_ID = -1,
};

#define EVERY_GROUP 0xffffffffU
#define NOT_FOUND UINT_MAX

enum { PIXEL, VERTEX, COMPUTE, RENDERER, TILER, MEMORY, FIGURES };

/* A figure is found by its standard id, or else by a counter's name. */
static const struct figure {
  const char *identifier;
  int id;
  const char *name;
} figures[FIGURES] = {
    [PIXEL] = {"percent-shader_pixel",
               ePVRScopeStandardCounter_Load_Shader_Pixel,
               "Processing load: pixel"},
    [VERTEX] = {"percent-shader_vertex",
                ePVRScopeStandardCounter_Load_Shader_Vertex,
                "Processing load: vertex"},
    [COMPUTE] = {"percent-shader_compute",
                 ePVRScopeStandardCounter_Load_Shader_Compute,
                 "Processing load: compute"},
    [RENDERER] = {"percent-engine_renderer",
                  ePVRScopeStandardCounter_Load_Renderer, "Renderer active"},
    [TILER] = {"percent-engine_tiler", ePVRScopeStandardCounter_Load_Tiler,
               "Geometry  active"},
    [MEMORY] = {"percent-memory_busy", NO_ID, "GPU memory interface load"},
};

struct scope {
  struct SPVRScopeImplData *data;
  struct SPVRScopeCounterDef *counter;
  unsigned counters;
  struct SPVRScopeCounterReading reading;
  unsigned group;  /* the group that we asked for */
  unsigned polls;  /* since the last reading */
  bool was_active; /* a reading has come from that group */
  bool missed;     /* the last reading had no data */
};

/* Newer libraries put a folder first: "Shader/Processing load: pixel". */
static bool is_named(const struct SPVRScopeCounterDef *counter,
                     const char *name) {
  const char *slash = strrchr(counter->pszName, '/');

  return counter->nBoolPercentage &&
         strcmp(slash ? slash + 1 : counter->pszName, name) == 0;
}

/* A reading's values are packed: it has none for other groups' counters. */
static unsigned position_of(const struct scope *scope,
                            const struct figure *figure, unsigned group) {
  unsigned position = NOT_FOUND;

  if (figure->id != NO_ID)
    position =
        PVRScopeFindStandardCounter(scope->counters, scope->counter, group,
                                    (enum EPVRScopeStandardCounter)figure->id);
  if (position < scope->counters)
    return position;

  position = 0;
  for (unsigned i = 0; i < scope->counters; i++) {
    const struct SPVRScopeCounterDef *counter = &scope->counter[i];

    if (counter->nGroup != group && counter->nGroup != EVERY_GROUP)
      continue;
    if (is_named(counter, figure->name))
      return position;
    position++;
  }
  return NOT_FOUND;
}

/* Scores a group by the figures that it has. The table is in order of
 * importance: one figure counts for more than all those below it together. */
static unsigned score_of(const struct scope *scope, unsigned group) {
  unsigned score = 0;

  for (int i = 0; i < FIGURES; i++)
    score = 2 * score + (position_of(scope, &figures[i], group) != NOT_FOUND);
  return score;
}

static unsigned best_group(const struct scope *scope) {
  unsigned best = 0;

  for (unsigned i = 0; i < scope->counters; i++) {
    unsigned group = scope->counter[i].nGroup;

    if (group != EVERY_GROUP && score_of(scope, group) > score_of(scope, best))
      best = group;
  }
  return best;
}

static const char *failure_text(enum EPVRScopeInitCode code) {
  switch (code) {
  case ePVRScopeInitCodeOutOfMem:
    return "there is not enough memory";
  case ePVRScopeInitCodeDriverSupportNotFound:
    return "the driver's libPVRScopeServices.so was not found";
  case ePVRScopeInitCodeDriverSupportInsufficient:
    return "the driver's libPVRScopeServices.so does not suit this SDK";
  default:
    return "the driver refused; it must be built with profiling, and its "
           "device open to this user";
  }
}

static void open_scope(struct scope *scope) {
  enum EPVRScopeInitCode code = PVRScopeInitialise(&scope->data);

  if (code != ePVRScopeInitCodeOk)
    serve_fail("PVRScope cannot start (code %d): %s", (int)code,
               failure_text(code));
  if (!PVRScopeGetCounters(scope->data, &scope->counters, &scope->counter,
                           &scope->reading))
    serve_fail("PVRScope lists no counters for this GPU");
  scope->group = best_group(scope);
  PVRScopeSetGroup(scope->data, scope->group);
}

static void serve_figures(const struct scope *scope) {
  const struct SPVRScopeCounterReading *reading = &scope->reading;
  double value[FIGURES];

  for (int i = 0; i < FIGURES; i++) {
    unsigned at = position_of(scope, &figures[i], reading->nReadingActiveGroup);

    value[i] = at < reading->nValueCnt
                   ? percent_of(reading->pfValueBuf[at], 100)
                   : NAN;
    serve_value(figures[i].identifier, value[i]);
  }

  double mean = (value[PIXEL] + value[VERTEX]) / 2;

  serve_value("percent-shader_mean_estimate", mean);
  serve_value("percent-shader_max_estimate",
              isnan(mean) ? NAN : fmax(value[PIXEL], value[VERTEX]));
}

static void answer(struct scope *scope) {
  bool spans_a_gap = scope->missed;

  scope->polls = 0;
  scope->missed = !PVRScopeReadCounters(scope->data, &scope->reading);
  if (scope->missed)
    return;

  bool ours = scope->reading.nReadingActiveGroup == scope->group;

  if (!ours)
    PVRScopeSetGroup(scope->data, scope->group);
  if (!ours && scope->was_active)
    serve_complaint("another program, such as PVRTune, has switched the "
                    "counters, and with two clients the figures are wrong");
  else if (!spans_a_gap)
    serve_figures(scope);
  scope->was_active |= ours;
}

int main(int argc, char **argv) {
  struct scope scope = {0};

  serve_begin(argc, argv);
  open_scope(&scope);
  for (enum request request; (request = serve_wait(POLL_MS)) != REQUEST_END;) {
    if (request == REQUEST_NONE) {
      PVRScopeReadCounters(scope.data, NULL);
      scope.polls++;
      continue;
    }
    if (scope.polls >= FEWEST_POLLS)
      answer(&scope);
    serve_done();
  }
  PVRScopeDeInitialise(&scope.data, &scope.counter, &scope.reading);
  return 0;
}
