/* Imagination's driver, the DDK. Written from its source in releases 1.7
 * (Renesas) and 1.10 to 23.3 (TI), and in TI's release with utilisation_stats.
 * The files are in debugfs under pvr/, or in /proc/pvr:
 *
 *   status                   health, totals and load in %, for every GPU
 *   gpuNN/utilisation_stats  load in %, in releases whose status has none
 *   driver_stats             bytes, for all GPUs together
 *
 * No read wakes the GPU. A load covers the time since its file was last read.
 * So status and utilisation_stats are read exactly once an interval, even while
 * the GPU sleeps, and never in a scan. */
#include "sources/linux/runtime_pm.h"
#include "sources/powervr/formats.h"
#include "sources/powervr/powervr.h"
#include "sources/source.h"
#include "sources/util/counter.h"

#include <string.h>

#define PROC_DIR "/proc/pvr"

/* `status` divides by the low 32 bits of its window in microseconds. */
#define STATUS_WINDOW_MAX (0x1p32 / 1e6)

/* A window may be this much shorter or longer than the interval: 50 %. */
#define WINDOW_SLACK 0.5

/* `status` is read once an interval, and all GPUs use the result. */
struct shared_status {
  struct pvr_status status;
  struct cause cause;
  double time;
};

struct ddk {
  const char *dir;
  size_t gpus;       /* how many the driver has; 0 if not known */
  double minor;      /* the number of this GPU's DRM node */
  bool window_begun; /* the last read gave a load, so it began a new window */
  double window_start;
  bool ray_has_worked;
};

/* The firmware resets the GPU for either of these. */
struct recoveries {
  struct tally lockups, overruns;
};

/* `status` names a GPU by the number of its render node, or else of its card.
 */
static double find_minor(struct reader_ctx *ctx) {
  char node[PATH_SIZE];

  if (!file_first(ctx, node, ctx->gpu->dir, "drm", "renderD") &&
      !file_first(ctx, node, ctx->gpu->dir, "drm", "card"))
    return NAN;

  const char *name = strrchr(node, '/');

  return parse_number(name + strcspn(name, "0123456789"));
}

static const char *find_dir(struct reader_ctx *ctx) {
  struct listing names;

  file_list(ctx, PROC_DIR, "", &names);
  listing_free(&names);
  return file_fault(ctx) == FAULT_ABSENT || file_fault(ctx) == FAULT_VANISHED
             ? DEBUGFS "/pvr"
             : PROC_DIR;
}

static bool scan(struct reader_ctx *ctx) {
  struct ddk *ddk = ctx->state;

  ddk->dir = find_dir(ctx);
  ddk->gpus = pvr_count_gpus(ctx);
  ddk->minor = find_minor(ctx);
  return true;
}

static void read_status(struct reader_ctx *ctx, struct shared_status *shared,
                        const char *dir) {
  char *text = may_disturb(ctx) ? file_text(ctx, dir, "status") : NULL;

  shared->time = reader_now(ctx);
  if (!text || !file_accept(ctx, pvr_parse_status(text, &shared->status))) {
    shared->status.devices = 0;
    shared->status.driver_bad = false;
  }
  shared->cause = take_cause(ctx);
}

/* Says why the file that was read last gives no load. */
static void explain_no_load(struct reader_ctx *ctx, const char *reason) {
  with_cause(ctx,
             (struct cause){FAULT_NOT_GIVEN, take_cause(ctx).origin, reason},
             NAN);
}

static bool is_only_gpu(const struct ddk *ddk,
                        const struct pvr_status *status) {
  return ddk->gpus == 1 && status->devices <= 1;
}

static const struct pvr_device *find_device(struct reader_ctx *ctx,
                                            const struct pvr_status *status) {
  const struct ddk *ddk = ctx->state;

  for (size_t i = 0; i < status->devices; i++)
    if (is_only_gpu(ddk, status) || status->device[i].minor == ddk->minor)
      return &status->device[i];
  return NULL;
}

/* Why find_device() cannot tell this GPU's figures from another's, or NULL. */
static const char *why_ambiguous(const struct ddk *ddk,
                                 const struct pvr_status *status) {
  if (status->devices > 1 && status->device[0].minor < 0)
    return "status lists several GPUs and does not say which is which; "
           "that needs DDK 1.17 or later";
  if (status->devices > 0 && isnan(ddk->minor))
    return "status names each GPU by its DRM node, and this one has none "
           "in sysfs";
  return NULL;
}

/* Only the driver's watchdog clears NOT RESPONDING, and it sleeps for an hour
 * or more while the GPU is off. Powering down needs the firmware's answer, so
 * on a sleeping GPU that state is out of date. */
static bool is_down(const struct pvr_device *device, enum power power) {
  return device->health == PVR_DOWN ||
         (device->health == PVR_NOT_RESPONDING && power != POWER_ASLEEP);
}

static void check_health(struct reader_ctx *ctx,
                         const struct pvr_status *status,
                         const struct pvr_device *device, enum power power) {
  bool firmware_down = device && is_down(device, power);

  if (firmware_down)
    reader_log(ctx, LEVEL_WARNING, "Firmware Status: %s", device->firmware);
  if (status->driver_bad)
    reader_log(ctx, LEVEL_WARNING, "Driver Status: BAD");
  if (firmware_down || status->driver_bad)
    report_dead(ctx);
}

static bool read_utilisation(struct reader_ctx *ctx,
                             const struct pvr_device *device,
                             struct pvr_load *load) {
  const struct ddk *ddk = ctx->state;
  char dir[PATH_SIZE];
  size_t size;

  path_format(dir, "%s/gpu%02d", ddk->dir, device->index);

  char *text = file_bytes(ctx, dir, "utilisation_stats", &size);

  return text && file_accept(ctx, pvr_parse_utilisation(text, load));
}

static void withhold_load(struct reader_ctx *ctx, const char *reason) {
  withhold(ctx, M_BUSY, reason);
  withhold(ctx, M_ENGINE, reason);
}

/* Do not read utilisation_stats unless the firmware runs. The read would fail,
 * and the driver would log an error and add it to its count of errors. */
static bool find_load(struct reader_ctx *ctx, const struct pvr_device *device,
                      struct pvr_load *load) {
  *load = device->load;
  if (device->health != PVR_HEALTHY)
    explain_no_load(ctx, "the firmware's state is not OK");
  else if (load->listed)
    return true;
  else if (device->booted && device->index >= 0)
    return read_utilisation(ctx, device, load);
  else if (device->is_host)
    explain_no_load(ctx, "the firmware has not started, because no program has "
                         "opened the GPU yet");
  else
    withhold_load(ctx, "the driver reports no load in a virtual machine");
  return false;
}

/* `elapsed` is the time since our previous read. It is NAN if that read failed,
 * because a failed read may or may not have restarted the measurement. */
static bool covers_interval(struct reader_ctx *ctx, const struct pvr_load *load,
                            double elapsed) {
  double shortest = ctx->interval * (1 - WINDOW_SLACK);
  double longest = ctx->interval * (1 + WINDOW_SLACK);

  if (!(elapsed >= shortest && elapsed <= longest))
    explain_no_load(ctx, "the load needs two reads, one interval apart");
  else if (load->window < shortest)
    withhold_load(ctx,
                  "another program reads utilisation_stats too, and each read "
                  "restarts the measurement");
  else if (isnan(load->window) && elapsed >= STATUS_WINDOW_MAX)
    withhold_load(ctx,
                  "the driver's figure overflows after 71 minutes; shorten the "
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

/* The driver prints every row up to the last queue that the core may have. So
 * a RAY row before GEOM2 is printed on cores without ray tracing too, and is
 * always 0 there. It is sent once it has shown some work. */
static void emit_engines(struct reader_ctx *ctx, const struct pvr_load *load) {
  struct ddk *ddk = ctx->state;

  for (size_t i = 0; i < load->masters; i++) {
    const struct pvr_master *master = &load->master[i];
    double busy = plausible(master->busy);

    if (strcmp(master->name, "RAY") == 0 && i + 1 < load->masters) {
      ddk->ray_has_worked |= busy > 0;
      if (!ddk->ray_has_worked)
        continue;
    }
    emit_labelled(ctx, M_ENGINE, master->name, busy);
  }
}

static void emit_load(struct reader_ctx *ctx, const struct pvr_device *device,
                      double now) {
  struct ddk *ddk = ctx->state;
  double elapsed = ddk->window_begun ? now - ddk->window_start : NAN;
  struct pvr_load load;
  bool found = device && find_load(ctx, device, &load);

  ddk->window_begun = found && has_figure(&load);
  ddk->window_start = now;
  if (!found || !covers_interval(ctx, &load, elapsed)) {
    emit(ctx, M_BUSY, NAN);
    emit(ctx, M_ENGINE, NAN);
    return;
  }
  emit(ctx, M_BUSY, plausible(load.busy));
  emit_engines(ctx, &load);
}

static void emit_memory(struct reader_ctx *ctx,
                        const struct pvr_status *status) {
  const struct ddk *ddk = ctx->state;
  char *text = file_text(ctx, ddk->dir, "driver_stats");
  struct pvr_memory memory = {NAN, NAN};

  if (text)
    file_accept(ctx, pvr_parse_driver_stats(text, &memory));
  if (ddk->gpus > 1 || status->devices > 1)
    emit(ctx, M_PVR_MEMORY_ALL_GPUS, memory.allocated);
  else
    emit(ctx, M_MEMORY_USED, ddk->gpus == 1 ? memory.allocated : NAN);
  emit(ctx, M_PVR_MEMORY_IMPORTED, memory.imported);
}

/* The counts are not printed until the firmware has started. Releases that
 * number their GPUs show when that is the reason. */
static double count_resets(struct reader_ctx *ctx,
                           const struct pvr_device *device) {
  struct recoveries *recoveries = ctx->history;
  double lockups = emitted(ctx, M_PVR_RECOVERIES);
  double overruns = emitted(ctx, M_PVR_OVERRUNS);

  if (device && device->index >= 0 && device->is_host && !device->booted &&
      isnan(lockups))
    lockups = overruns = 0;
  tally_update(&recoveries->overruns, overruns);
  return tally_update(&recoveries->lockups, lockups) +
         recoveries->overruns.events;
}

static void read_gpu(struct reader_ctx *ctx) {
  const struct ddk *ddk = ctx->state;
  struct shared_status *shared = ctx->shared;

  /* This reader has no `power` callback, because the collector would then work
   * out percent-awake from this single sample. */
  enum power power = runtime_pm_state(ctx, ctx->gpu->dir);

  emit(ctx, M_AWAKE,
       power == POWER_UNKNOWN ? NAN : (double)(power == POWER_AWAKE));
  if (ctx->first)
    read_status(ctx, shared, ddk->dir);
  with_cause(ctx, shared->cause, NAN);

  const struct pvr_device *device = find_device(ctx, &shared->status);
  const char *ambiguity = device ? NULL : why_ambiguous(ddk, &shared->status);

  check_health(ctx, &shared->status, device, power);
  if (ambiguity)
    withhold_load(ctx, ambiguity);
  for (size_t i = 0; i < PVR_COUNTS; i++)
    if (ambiguity)
      withhold(ctx, pvr_counts[i].metric, ambiguity);
    else
      emit(ctx, pvr_counts[i].metric, device ? device->count[i] : NAN);
  if (ambiguity)
    withhold(ctx, M_RESETS, ambiguity);
  else
    emit(ctx, M_RESETS, count_resets(ctx, device));
  if (wanted(ctx, M_BUSY) || wanted(ctx, M_ENGINE)) {
    with_cause(ctx, shared->cause, NAN);
    emit_load(ctx, device, shared->time);
  }
  if (wanted(ctx, M_MEMORY_USED))
    emit_memory(ctx, &shared->status);
}

READER(pvr_ddk, .name = "pvr_ddk", .priority = PRIORITY_DRIVER,
       .drivers = NAMES(PVR_DDK), .primary = true,
       .metrics = METRICS(M_AWAKE, M_BUSY, M_ENGINE, M_MEMORY_USED,
                          M_PVR_MEMORY_ALL_GPUS, M_PVR_MEMORY_IMPORTED,
                          M_PVR_RECOVERIES, M_PVR_SYNC_RECOVERIES,
                          M_PVR_OVERRUNS, M_PVR_FIRMWARE_FAULTS,
                          M_PVR_WGP_ERRORS, M_PVR_TRP_ERRORS,
                          M_PVR_IDLE_TIMEOUTS, M_PVR_DRIVER_ERRORS,
                          M_PVR_POWER_DOWNS, M_RESETS),
       .history_size = sizeof(struct recoveries),
       .state_size = sizeof(struct ddk),
       .shared_size = sizeof(struct shared_status), .scan = scan,
       .read = read_gpu);
