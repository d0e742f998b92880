/* Imagination's driver, the DDK. Written from its source in releases 1.7
 * (Renesas) and 1.10 to 23.3 (TI), and in TI's release with utilisation_stats.
 * The files are in debugfs under pvr/, or in /proc/pvr:
 *
 *   status                   health, totals and load in %, for every GPU
 *   gpuNN/utilisation_stats  load in %, in releases whose status has none
 *   driver_stats             bytes, for all GPUs together
 *
 * None wakes the GPU. A load covers the time since its file was last read, so
 * those two are read once an interval, asleep or not, and never in a scan. */
#include "sources/linux/runtime_pm.h"
#include "sources/powervr/formats.h"
#include "sources/powervr/powervr.h"
#include "sources/source.h"

#include <string.h>

#define PROC_DIR "/proc/pvr"

/* `status` divides by the low 32 bits of its window in microseconds. */
#define STATUS_WINDOW_MAX (0x1p32 / 1e6)

/* How far a window may be from the interval, as a share of that. */
#define WINDOW_SLACK 0.5

/* This interval's one reading of `status`. */
struct round {
  struct pvr_status status;
  struct cause cause;
  double time;
};

struct ddk {
  const char *dir;
  size_t gpus;  /* that the driver has; 0 if not known */
  double minor; /* of this one's DRM node, where there are several */
  bool timed;   /* the last read gave a load, and so began a window ... */
  double since; /* ... at this time */
};

/* The driver knows a device by its render node, or else by its card. */
static double find_minor(struct probe *p) {
  char node[PATH_SIZE];

  if (!file_first(p, node, p->gpu->dir, "drm", "renderD") &&
      !file_first(p, node, p->gpu->dir, "drm", "card"))
    return NAN;

  const char *name = strrchr(node, '/');

  return parse_number(name + strcspn(name, "0123456789"));
}

static const char *find_dir(struct probe *p) {
  struct listing names;

  file_list(p, PROC_DIR, "", &names);
  listing_free(&names);
  return file_fault(p) == FAULT_ABSENT || file_fault(p) == FAULT_VANISHED
             ? DEBUGFS "/pvr"
             : PROC_DIR;
}

static bool scan(struct probe *p) {
  struct ddk *ddk = p->state;

  ddk->dir = find_dir(p);
  ddk->gpus = pvr_count_gpus(p);
  ddk->minor = find_minor(p);
  return true;
}

static void read_status(struct probe *p, struct round *round, const char *dir) {
  char *text = file_text(p, dir, "status");

  round->time = probe_now(p);
  if (text && file_accept(p, pvr_parse_status(text, &round->status))) {
    round->cause = p->found;
  } else {
    round->cause = p->failed;
    round->status.devices = 0;
    round->status.driver_bad = false;
  }
}

/* Says why what is emitted next is missing, from a file that was read. */
static void explain(struct probe *p, enum fault fault, const char *reason) {
  probe_blame(p, (struct cause){fault, p->found.origin, reason});
}

static void refuse(struct probe *p, const char *reason) {
  note(p, NOTE_INFO, "no load: %s", reason);
  explain(p, FAULT_WITHHELD, reason);
}

static bool is_alone(const struct ddk *ddk, const struct pvr_status *status) {
  return ddk->gpus == 1 && status->devices <= 1;
}

static const struct pvr_device *find_device(struct probe *p,
                                            const struct pvr_status *status) {
  const struct ddk *ddk = p->state;

  for (size_t i = 0; i < status->devices; i++)
    if (is_alone(ddk, status) || status->device[i].minor == ddk->minor)
      return &status->device[i];
  if (status->devices > 1 && status->device[0].minor < 0)
    refuse(p, "status lists several GPUs and does not say which is which; it "
              "does from DDK 1.17");
  else if (status->devices > 0 && isnan(ddk->minor))
    refuse(p, "status names each GPU by its DRM node, and this one has none "
              "in sysfs");
  return NULL;
}

static void judge(struct probe *p, const struct pvr_status *status,
                  const struct pvr_device *device) {
  bool firmware_down = device && device->health == PVR_DOWN;

  if (firmware_down)
    note(p, NOTE_WARNING, "Firmware Status: %s", device->firmware);
  if (status->driver_bad)
    note(p, NOTE_WARNING, "Driver Status: BAD");
  p->dead = firmware_down || status->driver_bad;
}

static bool read_utilisation(struct probe *p, const struct pvr_device *device,
                             struct pvr_load *load) {
  const struct ddk *ddk = p->state;
  char dir[PATH_SIZE];
  size_t size;

  path_format(dir, "%s/gpu%02d", ddk->dir, device->index);

  char *text = file_bytes(p, dir, "utilisation_stats", &size);

  return text && file_accept(p, pvr_parse_utilisation(text, load));
}

/* utilisation_stats fails unless the firmware runs, and the driver then logs an
 * error, which it also counts. */
static bool find_load(struct probe *p, const struct pvr_device *device,
                      struct pvr_load *load) {
  *load = device->load;
  if (device->health != PVR_HEALTHY)
    explain(p, FAULT_NOT_GIVEN, "the firmware's state is not OK");
  else if (load->listed)
    return true;
  else if (!device->booted || device->index < 0)
    explain(p, FAULT_NOT_GIVEN,
            "no program has used the GPU yet, or this is a virtual machine");
  else
    return read_utilisation(p, device, load);
  return false;
}

/* `elapsed` is NAN unless the last interval's read is known to have begun the
 * window: one that failed may or may not have. */
static bool covers_interval(struct probe *p, const struct pvr_load *load,
                            double elapsed) {
  double shortest = p->interval * (1 - WINDOW_SLACK);
  double longest = p->interval * (1 + WINDOW_SLACK);

  if (!(elapsed >= shortest && elapsed <= longest))
    explain(p, FAULT_NOT_GIVEN, "a load takes two reads, an interval apart");
  else if (load->window < shortest)
    refuse(p, "another program reads utilisation_stats too, and each read "
              "restarts the measurement");
  else if (isnan(load->window) && elapsed >= STATUS_WINDOW_MAX)
    refuse(p, "the driver's figure overflows after 71 minutes; shorten the "
              "Interval");
  else
    return true;
  return false;
}

static double plausible(double percent) {
  return percent <= 100 ? percent : NAN;
}

static bool has_figure(const struct pvr_load *load) {
  return !isnan(load->busy) || load->masters > 0;
}

static void emit_load(struct probe *p, const struct pvr_device *device,
                      double now) {
  struct ddk *ddk = p->state;
  double elapsed = ddk->timed ? now - ddk->since : NAN;
  struct pvr_load load;
  bool found = device && find_load(p, device, &load);

  ddk->timed = found && has_figure(&load);
  ddk->since = now;
  if (!found || !covers_interval(p, &load, elapsed)) {
    emit(p, M_BUSY, NAN);
    emit(p, M_ENGINE, NAN);
    return;
  }
  emit(p, M_BUSY, plausible(load.busy));
  for (size_t i = 0; i < load.masters; i++)
    emit_labelled(p, M_ENGINE, load.master[i].name,
                  plausible(load.master[i].busy));
}

static void emit_memory(struct probe *p, const struct pvr_status *status) {
  const struct ddk *ddk = p->state;
  char *text = file_text(p, ddk->dir, "driver_stats");
  struct pvr_memory memory = {NAN, NAN};

  if (text)
    file_accept(p, pvr_parse_driver_stats(text, &memory));
  if (ddk->gpus > 1 || status->devices > 1)
    emit(p, M_PVR_MEMORY_ALL_GPUS, memory.allocated);
  else
    emit(p, M_MEMORY_USED, ddk->gpus == 1 ? memory.allocated : NAN);
  emit(p, M_PVR_MEMORY_IMPORTED, memory.imported);
}

static void read_gpu(struct probe *p) {
  const struct ddk *ddk = p->state;
  struct round *round = p->shared;

  if (p->first)
    read_status(p, round, ddk->dir);
  else
    probe_blame(p, round->cause);

  const struct pvr_device *device = find_device(p, &round->status);

  judge(p, &round->status, device);
  for (size_t i = 0; i < PVR_COUNTS; i++)
    emit(p, pvr_counts[i].metric, device ? device->count[i] : NAN);
  if (wanted(p, M_BUSY) || wanted(p, M_ENGINE)) {
    if (device)
      probe_blame(p, round->cause);
    emit_load(p, device, round->time);
  }
  if (wanted(p, M_MEMORY_USED))
    emit_memory(p, &round->status);

  /* Not a `power` callback: that would make percent-awake this one look. */
  enum power power = runtime_pm_gpu(p);

  emit(p, M_AWAKE,
       power == POWER_UNKNOWN ? NAN : (double)(power == POWER_AWAKE));
}

READER(pvr_ddk, .name = "pvr_ddk", .drivers = NAMES(PVR_DDK), .own = true,
       .gives = METRICS(M_AWAKE, M_BUSY, M_ENGINE, M_MEMORY_USED,
                        M_PVR_MEMORY_ALL_GPUS, M_PVR_MEMORY_IMPORTED,
                        M_PVR_RECOVERIES, M_PVR_SYNC_RECOVERIES, M_PVR_OVERRUNS,
                        M_PVR_FIRMWARE_FAULTS, M_PVR_WGP_ERRORS,
                        M_PVR_TRP_ERRORS, M_PVR_IDLE_TIMEOUTS,
                        M_PVR_DRIVER_ERRORS, M_PVR_POWER_DOWNS),
       .state_size = sizeof(struct ddk), .shared_size = sizeof(struct round),
       .scan = scan, .read = read_gpu);
