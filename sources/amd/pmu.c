/* XGMI traffic of Vega 20 and MI100, from perf events. Written from
 * amdgpu_pmu.c and df_v3_6.c in Linux 7.2.
 *
 * Card N has the PMUs amdgpu_N and, on Vega 20, amdgpu_df_N. Of each:
 *
 *   type          its number, for perf_event_open
 *   events/NAME   terms, as in "event=0x7,instance=0x46"
 *   format/TERM   where a term goes in the event's config
 *
 * The events take turns on four counters, so a rate is over the time that its
 * event had one. They do not wake the card, and are closed while it sleeps.
 */
#include "sources/amd/formats.h"
#include "sources/common/runtime_pm.h"
#include "sources/source.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PMUS "/sys/bus/event_source/devices"

enum { BEAT_BYTES = 32 };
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
  int refusal; /* the errno of perf_event_open, until the next scan */
  uint32_t type;
  uint64_t config;
  int fd;
  struct pmu_reading last;
};

struct pmu {
  char dir[PMU_COUNT][PATH_SIZE];
  struct tally tally[COUNT_OF(events)];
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
  if (name && !same)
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
  for (size_t i = 0; i < COUNT_OF(events); i++) {
    pmu->tally[i].refusal = 0;
    any |= pmu->tally[i].described;
  }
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
  tally->last = (struct pmu_reading){0};
}

static void stop(struct tally *tally) {
  if (tally->open)
    close(tally->fd);
  tally->open = false;
}

static void blame_kernel(struct probe *p, const char *dir, int error) {
  bool denied = error == EACCES || error == EPERM;
  const char *reason =
      denied ? "it needs CAP_PERFMON, or kernel.perf_event_paranoid at 0"
             : strerror(error);

  note(p, NOTE_WARNING, "no XGMI events: perf_event_open: %s", reason);
  probe_blame(p, (struct cause){denied ? FAULT_DENIED : FAULT_IO, dir, reason});
}

static double count(struct probe *p, struct tally *tally, const char *dir) {
  struct pmu_reading now;

  if (!may_touch(p)) {
    stop(tally);
    return NAN;
  }
  probe_blame(p, (struct cause){.origin = dir});
  if (!tally->open) {
    if (!tally->refusal)
      start(tally);
    if (tally->refusal)
      blame_kernel(p, dir, tally->refusal);
    return NAN;
  }

  double rate = NAN;

  if (read(tally->fd, &now, sizeof now) == sizeof now) {
    rate = pmu_rate(&tally->last, &now);
    tally->last = now;
  }
  /* A counter that has run over stays at 0 until it is opened again. */
  if (isnan(rate))
    stop(tally);
  return rate;
}

static void read_events(struct probe *p) {
  struct pmu *pmu = p->state;

  for (size_t i = 0; i < COUNT_OF(events); i++) {
    const struct event *event = &events[i];

    if (pmu->tally[i].described)
      emit_labelled(p, event->metric, event->link,
                    count(p, &pmu->tally[i], pmu->dir[event->pmu]) *
                        (event->metric == M_XGMI_TX ? BEAT_BYTES : 1));
  }
}

static void close_events(struct probe *p) {
  struct pmu *pmu = p->state;

  for (size_t i = 0; i < COUNT_OF(events); i++)
    stop(&pmu->tally[i]);
}

READER(amdgpu_pmu, .name = "amdgpu_pmu", .drivers = NAMES("amdgpu"),
       .gives = METRICS(M_XGMI_TX, M_XGMI_BEATS, M_XGMI_NOPS, M_XGMI_REQUESTS,
                        M_XGMI_RESPONSES),
       .group = G_XGMI_EVENTS, .state_size = sizeof(struct pmu), .scan = scan,
       .power = runtime_pm_gpu, .read = read_events, .close = close_events);
