/* XGMI traffic of Vega 20 and MI100, from perf events. Written from
 * amdgpu_pmu.c and df_v3_6.c in Linux 7.2.
 *
 * Card N has the PMUs amdgpu_N and, on Vega 20, amdgpu_df_N. Of each:
 *
 *   type          its number, for perf_event_open
 *   events/NAME   terms, as in "event=0x7,instance=0x46"
 *   format/TERM   where a term goes in the event's config
 *
 * Six or ten events share four counters. The kernel can rotate events, but this
 * driver then loses counts: it clears the counter without clearing its last
 * reading. So this reader rotates them itself, at each sample. An event's rate
 * covers only the time during which it had a counter. Counting does not wake
 * the card.
 */
#include "sources/amd/formats.h"
#include "sources/amd/pci_id.h"
#include "sources/linux/perf_event.h"
#include "sources/linux/runtime_pm.h"
#include "sources/source.h"
#include "sources/util/errno_text.h"

#include <errno.h>
#include <string.h>

enum { BEAT_BYTES = 32, COUNTERS = 4, COUNTER_BITS = 48 };
enum { PMU_XGMI, PMU_FABRIC, PMU_COUNT };

static const char *const pmu_names[PMU_COUNT] = {"amdgpu", "amdgpu_df"};

static const struct xgmi_event {
  int pmu;
  char name[28];
  enum metric metric;
  char link[2];
} events[] = {
    {PMU_XGMI, "xgmi_link0_data_outbound", M_XGMI_TX, "0"},
    {PMU_XGMI, "xgmi_link1_data_outbound", M_XGMI_TX, "1"},
    {PMU_XGMI, "xgmi_link2_data_outbound", M_XGMI_TX, "2"},
    {PMU_XGMI, "xgmi_link3_data_outbound", M_XGMI_TX, "3"},
    {PMU_XGMI, "xgmi_link4_data_outbound", M_XGMI_TX, "4"},
    {PMU_XGMI, "xgmi_link5_data_outbound", M_XGMI_TX, "5"},
    {PMU_FABRIC, "cake0_pcsout_txdata", M_XGMI_BEATS, "0"},
    {PMU_FABRIC, "cake1_pcsout_txdata", M_XGMI_BEATS, "1"},
    {PMU_FABRIC, "cake0_pcsout_txmeta", M_XGMI_NOPS, "0"},
    {PMU_FABRIC, "cake1_pcsout_txmeta", M_XGMI_NOPS, "1"},
    {PMU_FABRIC, "cake0_ftiinstat_reqalloc", M_XGMI_REQUESTS, "0"},
    {PMU_FABRIC, "cake1_ftiinstat_reqalloc", M_XGMI_REQUESTS, "1"},
    {PMU_FABRIC, "cake0_ftiinstat_rspalloc", M_XGMI_RESPONSES, "0"},
    {PMU_FABRIC, "cake1_ftiinstat_rspalloc", M_XGMI_RESPONSES, "1"},
};

struct event_counter {
  bool described, running;
  int start_error; /* the errno of the last start */
  struct perf_event event;
  double count, seconds; /* sums over this interval's turns */
};

struct pmu {
  char dir[PMU_COUNT][PATH_SIZE];
  struct event_counter counter[COUNT_OF(events)];
  size_t next; /* the event whose turn comes next */
};

static bool encode(struct reader_ctx *ctx, const char *dir, const char *event,
                   uint64_t *config) {
  char path[PATH_SIZE];
  char terms[PATH_SIZE];

  path_join(path, dir, "events");

  const char *line = file_line(ctx, path, event);

  if (!line || !*line || !text_copy(terms, sizeof terms, line))
    return false;
  path_join(path, dir, "format");
  *config = 0;
  for (const char *cursor = terms; !at_end(cursor);) {
    struct pmu_term term;
    bool parsed = take_pmu_term(&cursor, &term);

    if (parsed && !(line = file_line(ctx, path, term.name)))
      return false;
    if (!parsed || !encode_pmu_term(line, term.value, config)) {
      file_reject(ctx, FAULT_MALFORMED, "it does not describe a perf event");
      return false;
    }
  }
  return true;
}

static void describe(struct reader_ctx *ctx, struct pmu *pmu, int which) {
  const char *dir = pmu->dir[which];
  double type = file_number(ctx, dir, "type");

  if (isnan(type))
    return;
  for (size_t i = 0; i < COUNT_OF(events); i++) {
    struct event_counter *counter = &pmu->counter[i];
    uint64_t config;

    if (events[i].pmu != which || counter->running)
      continue;
    counter->described = encode(ctx, dir, events[i].name, &config);
    if (counter->described)
      perf_event_init(ctx, &counter->event, dir, events[i].name, (uint32_t)type,
                      config);
  }
}

static bool scan(struct reader_ctx *ctx) {
  struct pmu *pmu = ctx->state;
  char card[PATH_SIZE];
  bool any = false;

  if (file_first(ctx, card, ctx->gpu->dir, "drm", "card"))
    for (int which = 0; which < PMU_COUNT; which++) {
      path_format(pmu->dir[which], PMU_DEVICES "/%s_%s", pmu_names[which],
                  strrchr(card, '/') + strlen("/card"));
      describe(ctx, pmu, which);
    }
  for (size_t i = 0; i < COUNT_OF(events); i++)
    any |= pmu->counter[i].described;
  return any;
}

static void stop(struct reader_ctx *ctx, struct event_counter *counter) {
  struct perf_count turn;

  if (counter->running && perf_event_stop(ctx, &counter->event, &turn) &&
      turn.count >> COUNTER_BITS == 0) {
    counter->count += (double)turn.count;
    counter->seconds += turn.seconds;
  }
  counter->running = false;
}

static void take_turns(struct reader_ctx *ctx) {
  struct pmu *pmu = ctx->state;
  int unused = may_touch(ctx) ? COUNTERS : 0;

  for (size_t i = 0; i < COUNT_OF(events); i++)
    stop(ctx, &pmu->counter[i]);
  for (size_t tried = 0; unused && tried < COUNT_OF(events); tried++) {
    struct event_counter *counter = &pmu->counter[pmu->next];

    pmu->next = (pmu->next + 1) % COUNT_OF(events);
    if (!counter->described)
      continue;
    counter->start_error = perf_event_start(ctx, &counter->event);
    counter->running = counter->start_error == 0;
    unused--;
  }
}

static struct cause explain_start_error(struct reader_ctx *ctx, const char *dir,
                                        int error) {
  /* ENOENT comes from a board that has no perf events. */
  if (error == ENXIO || error == ENOENT) {
    reader_log(ctx, LEVEL_INFO,
               "no XGMI events: %s is not the running kernel's", dir);
    return (struct cause){FAULT_ABSENT, dir, NULL};
  }

  bool denied = error == EACCES || error == EPERM;
  const char *reason =
      denied ? "it needs CAP_PERFMON, or kernel.perf_event_paranoid at 0"
             : errno_text(error);

  reader_log(ctx, LEVEL_WARNING, "no XGMI events: perf_event_open: %s", reason);
  return (struct cause){denied ? FAULT_DENIED : FAULT_IO, dir, reason};
}

static double take_rate(struct reader_ctx *ctx, struct event_counter *counter,
                        const char *dir) {
  double rate = counter->seconds > 0 ? counter->count / counter->seconds : NAN;
  struct cause cause = counter->start_error
                           ? explain_start_error(ctx, dir, counter->start_error)
                           : (struct cause){.origin = dir};

  counter->count = counter->seconds = 0;
  rate = with_cause(ctx, cause, rate);
  return may_touch(ctx) ? rate : NAN;
}

static void close_events(struct reader_ctx *ctx) {
  struct pmu *pmu = ctx->state;

  for (size_t i = 0; i < COUNT_OF(events); i++)
    perf_event_close(&pmu->counter[i].event);
}

static void read_events(struct reader_ctx *ctx) {
  struct pmu *pmu = ctx->state;

  for (size_t i = 0; i < COUNT_OF(events); i++) {
    const struct xgmi_event *event = &events[i];

    if (pmu->counter[i].described)
      emit_labelled(ctx, event->metric, event->link,
                    take_rate(ctx, &pmu->counter[i], pmu->dir[event->pmu]) *
                        (event->metric == M_XGMI_TX ? BEAT_BYTES : 1));
  }
}

static const char *unsupported(const struct gpu *gpu, const char *model) {
  (void)gpu;
  return model_lacks(model, CHIP_XGMI_EVENTS)
             ? "only Vega 20 and MI100 have XGMI events"
             : NULL;
}

READER(amdgpu_pmu, .name = "amdgpu_pmu", .priority = PRIORITY_COUNTERS,
       .drivers = NAMES("amdgpu"),
       .metrics = METRICS(M_XGMI_TX, M_XGMI_BEATS, M_XGMI_NOPS, M_XGMI_REQUESTS,
                          M_XGMI_RESPONSES),
       .group = G_XGMI_EVENTS, .exclusive = true, .unsupported = unsupported,
       .state_size = sizeof(struct pmu), .scan = scan, .power = runtime_pm_gpu,
       .sample = take_turns, .read = read_events, .close = close_events);
