/* XGMI traffic of Vega 20 and MI100, from perf events. Written from
 * amdgpu_pmu.c and df_v3_6.c in Linux 7.2.
 *
 * Card N has the PMUs amdgpu_N and, on Vega 20, amdgpu_df_N. Of each:
 *
 *   type          its number, for perf_event_open
 *   events/NAME   terms, as in "event=0x7,instance=0x46"
 *   format/TERM   where a term goes in the event's config
 *
 * Six or ten events share four counters. The kernel would rotate them, but the
 * driver then clears a counter and not its last reading, and so keeps only the
 * latest turn's count. So the events take turns here, a sample each, and a rate
 * is over the time that its event had a counter. They do not wake the card.
 */
#include "sources/amd/formats.h"
#include "sources/linux/runtime_pm.h"
#include "sources/source.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PMUS "/sys/bus/event_source/devices"

enum { BEAT_BYTES = 32, COUNTERS = 4, COUNTER_BITS = 48 };
enum { PMU_XGMI, PMU_FABRIC, PMU_COUNT };

static const char *const pmu_names[PMU_COUNT] = {"amdgpu", "amdgpu_df"};

static const struct event {
  int pmu;
  const char *name;
  enum metric metric;
  const char *link;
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

struct tally {
  bool described, open;
  int refusal; /* the errno of the last perf_event_open */
  uint32_t type;
  uint64_t config;
  int fd;
  double count, seconds; /* of the turns in this interval */
};

struct pmu {
  char dir[PMU_COUNT][PATH_SIZE];
  struct tally tally[COUNT_OF(events)];
  size_t next; /* to have a turn */
};

/* Under a Root or on a board, a type may be another kernel's, and would open
 * some unrelated PMU here. So the running kernel must give a PMU of the same
 * name that number, unless it is the one for software, which all share. */
static bool is_ours(struct probe *p, const char *dir, double type) {
  struct buffer text = {0};
  char path[PATH_SIZE];
  struct host host;

  if (type == PERF_TYPE_SOFTWARE)
    return true;

  struct machine *m = host_init(&host, "");
  const char *name = file_link(p, PMUS, strrchr(dir, '/') + 1);
  bool same = name && path_format(path, PMUS "/%s/type", name) &&
              m->read(m, path, ATTRIBUTE_LIMIT, &text) == 0 &&
              parse_number(text.data) == type;

  buffer_free(&text);
  if (!same)
    note(p, NOTE_INFO, "no XGMI events: %s is not the running kernel's", dir);
  return same;
}

static bool encode(struct probe *p, const char *dir, const char *event,
                   uint64_t *config) {
  char path[PATH_SIZE];
  char terms[PATH_SIZE];

  path_join(path, dir, "events");

  const char *line = file_line(p, path, event);

  if (!line || !*line || !text_copy(terms, sizeof terms, line))
    return false;
  path_join(path, dir, "format");
  *config = 0;
  for (const char *cursor = terms; !at_end(cursor);) {
    struct pmu_term term;
    bool parsed = take_pmu_term(&cursor, &term);

    if (parsed && !(line = file_line(p, path, term.name)))
      return false;
    if (!parsed || !place_pmu_term(line, term.value, config)) {
      file_reject(p, FAULT_MALFORMED, "it does not describe a perf event");
      return false;
    }
  }
  return true;
}

static void describe(struct probe *p, struct pmu *pmu, int which) {
  const char *dir = pmu->dir[which];
  double type = file_number(p, dir, "type");

  if (isnan(type) || !is_ours(p, dir, type))
    return;
  for (size_t i = 0; i < COUNT_OF(events); i++) {
    struct tally *tally = &pmu->tally[i];

    if (events[i].pmu != which || tally->open)
      continue;
    tally->type = (uint32_t)type;
    tally->described = encode(p, dir, events[i].name, &tally->config);
  }
}

static bool scan(struct probe *p) {
  struct pmu *pmu = p->state;
  char card[PATH_SIZE];
  bool any = false;

  if (file_first(p, card, p->gpu->dir, "drm", "card"))
    for (int which = 0; which < PMU_COUNT; which++) {
      path_format(pmu->dir[which], PMUS "/%s_%s", pmu_names[which],
                  strrchr(card, '/') + strlen("/card"));
      describe(p, pmu, which);
    }
  for (size_t i = 0; i < COUNT_OF(events); i++)
    any |= pmu->tally[i].described;
  return any;
}

/* A device's events belong to no process, and any one CPU sees them all. */
static void start(struct tally *tally) {
  struct perf_event_attr attr = {.size = sizeof attr,
                                 .type = tally->type,
                                 .config = tally->config,
                                 .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                PERF_FORMAT_TOTAL_TIME_RUNNING};

  tally->fd =
      (int)syscall(SYS_perf_event_open, &attr, -1, 0, -1, PERF_FLAG_FD_CLOEXEC);
  tally->open = tally->fd >= 0;
  tally->refusal = tally->open ? 0 : errno;
}

static void stop(struct tally *tally) {
  struct {
    uint64_t count, enabled, running; /* times are in nanoseconds */
  } turn;

  if (!tally->open)
    return;
  if (read(tally->fd, &turn, sizeof turn) == sizeof turn &&
      turn.count >> COUNTER_BITS == 0) {
    tally->count += (double)turn.count;
    tally->seconds += (double)turn.running / 1e9;
  }
  close(tally->fd);
  tally->open = false;
}

static void stop_all(struct probe *p) {
  struct pmu *pmu = p->state;

  for (size_t i = 0; i < COUNT_OF(events); i++)
    stop(&pmu->tally[i]);
}

static void take_turns(struct probe *p) {
  struct pmu *pmu = p->state;
  int idle = may_touch(p) ? COUNTERS : 0;

  stop_all(p);
  for (size_t tried = 0; idle && tried < COUNT_OF(events); tried++) {
    struct tally *tally = &pmu->tally[pmu->next];

    pmu->next = (pmu->next + 1) % COUNT_OF(events);
    if (tally->described)
      start(tally);
    idle -= tally->described;
  }
}

static void blame_kernel(struct probe *p, const char *dir, int error) {
  bool denied = error == EACCES || error == EPERM;
  const char *reason =
      denied ? "it needs CAP_PERFMON, or kernel.perf_event_paranoid at 0"
             : strerror(error);

  note(p, NOTE_WARNING, "no XGMI events: perf_event_open: %s", reason);
  probe_blame(p, (struct cause){denied ? FAULT_DENIED : FAULT_IO, dir, reason});
}

static double take_rate(struct probe *p, struct tally *tally, const char *dir) {
  double rate = tally->seconds > 0 ? tally->count / tally->seconds : NAN;

  tally->count = tally->seconds = 0;
  probe_blame(p, (struct cause){.origin = dir});
  if (tally->refusal)
    blame_kernel(p, dir, tally->refusal);
  return may_touch(p) ? rate : NAN;
}

static void read_events(struct probe *p) {
  struct pmu *pmu = p->state;

  for (size_t i = 0; i < COUNT_OF(events); i++) {
    const struct event *event = &events[i];

    if (pmu->tally[i].described)
      emit_labelled(p, event->metric, event->link,
                    take_rate(p, &pmu->tally[i], pmu->dir[event->pmu]) *
                        (event->metric == M_XGMI_TX ? BEAT_BYTES : 1));
  }
}

READER(amdgpu_pmu, .name = "amdgpu_pmu", .drivers = NAMES("amdgpu"),
       .gives = METRICS(M_XGMI_TX, M_XGMI_BEATS, M_XGMI_NOPS, M_XGMI_REQUESTS,
                        M_XGMI_RESPONSES),
       .group = G_XGMI_EVENTS, .state_size = sizeof(struct pmu), .scan = scan,
       .power = runtime_pm_gpu, .sample = take_turns, .read = read_events,
       .close = stop_all);
