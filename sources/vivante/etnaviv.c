/* Vivante GPUs under the mainline driver, etnaviv. Written from Linux 6.12. The
 * files are in debugfs, under dri/N:
 *
 *   gpu  each core's model and idle register. A read wakes all cores, and they
 *        stay awake for at least 200 ms
 *   gem  bytes, for all cores together; wakes nothing
 *
 * The driver does not count busy time, so the load is sampled. It holds a
 * runtime PM reference on a core for each of its jobs, so the best source is
 * the core's usage count: see usage_count.h. Only `gpu` tells which units work.
 * It is never read while all cores sleep, and otherwise:
 *
 *   without a usage count   for each sample
 *   with it, one core       for each sample that finds a job
 *   with it, more cores     once, for the model. More reads would wake the idle
 *                           cores, so they need the group idle_register */
#include "sources/clients/drm.h"
#include "sources/linux/usage_count.h"
#include "sources/source.h"
#include "sources/vivante/cores.h"
#include "sources/vivante/formats.h"
#include "sources/vivante/idle_register.h"
#include "sources/vivante/sensors.h"

#include <string.h>

#define ETNAVIV "etnaviv-gpu"
#define ETNAVIV_DIR PLATFORM_DRIVERS "/" ETNAVIV

/* With this interval, 92 % of the gaps between two samples are longer than the
 * idle timer, so that the cores can fall asleep. */
#define SAMPLE_INTERVAL_MIN 0.5

#define COOLING_STATE_MAX 6

struct etnaviv {
  char dri[PATH_SIZE];
  bool has_usage_counts;
  enum etnaviv_scaling scaling; /* of the first core */

  /* What the last read of `gpu` gave. It has no cores if that read failed. */
  struct etnaviv_status last;
  bool identified; /* some read has worked */

  struct cores cores;
  struct viv_sensors sensors;
};

struct usage_counts {
  struct cores cores;
  struct usage_count of_core[CORES_MAX];
};

static void find_dri_by_name(struct reader_ctx *ctx, char dri[PATH_SIZE]) {
  struct listing nodes;
  bool found = false;

  file_list(ctx, DEBUGFS "/dri", "", &nodes);
  for (size_t i = 0; i < nodes.count && !found; i++) {
    path_join(dri, DEBUGFS "/dri", nodes.name[i]);

    const char *name = file_line(ctx, dri, "name");

    found = name && starts_with(name, "etnaviv");
  }
  if (!found)
    dri[0] = '\0';
  listing_free(&nodes);
}

/* The DRM node of all cores belongs to a separate device, bound to `etnaviv`.
 * Reading each node's name is the fallback, because that takes a lock in the
 * display's driver. */
static void find_dri(struct reader_ctx *ctx, char dri[PATH_SIZE]) {
  struct listing hosts;
  char host[PATH_SIZE] = "";
  char card[PATH_SIZE];

  file_list_devices(ctx, PLATFORM_DRIVERS "/etnaviv", &hosts);
  if (hosts.count)
    path_join(host, PLATFORM_DRIVERS "/etnaviv", hosts.name[0]);
  listing_free(&hosts);
  if (file_first(ctx, card, host, "drm", "card"))
    path_join(dri, DEBUGFS "/dri", strrchr(card, '/') + strlen("/card"));
  else
    find_dri_by_name(ctx, dri);
}

static double longest_idle_timer(struct reader_ctx *ctx,
                                 const struct cores *cores) {
  double longest = 0;

  for (size_t i = 0; i < cores->count; i++) {
    double timer = runtime_pm_idle_timer(ctx, cores->core[i].dir);

    if (timer > longest)
      longest = timer;
  }
  return longest;
}

static bool scan(struct reader_ctx *ctx) {
  struct etnaviv *etnaviv = ctx->state;

  find_dri(ctx, etnaviv->dri);
  cores_scan(ctx, &etnaviv->cores, ETNAVIV);
  viv_sensors_scan(ctx, &etnaviv->sensors);
  etnaviv->has_usage_counts = usage_count_exists(ctx, ctx->gpu->dir);
  set_idle_timer(ctx, etnaviv->has_usage_counts
                          ? 0
                          : longest_idle_timer(ctx, &etnaviv->cores));

  /* Even one read of `gpu` wakes the other cores, and counts as a job. */
  set_touch_delays_sleep(ctx, etnaviv->has_usage_counts);
  return true;
}

static enum power power(struct reader_ctx *ctx) {
  return cores_power(ctx, &((const struct etnaviv *)ctx->state)->cores);
}

/* Is the core with this name busy? With a NULL name: is any core? */
static double busy_now(const struct etnaviv_status *status, const char *name) {
  double busy = NAN;

  for (size_t i = 0; i < status->cores && busy != 100; i++)
    if (!name || strcmp(status->core[i].name, name) == 0)
      busy = status->core[i].working ? 100 : 0;
  return busy;
}

/* The status has no cores if the file was not read. */
static void read_status(struct reader_ctx *ctx, struct etnaviv *etnaviv,
                        struct etnaviv_status *status) {
  status->cores = 0;
  if (!may_read(ctx, etnaviv->dri, "gpu"))
    return;

  char *text = file_text(ctx, etnaviv->dri, "gpu");

  if (!text || !file_accept(ctx, etnaviv_parse_gpu(text, status)))
    status->cores = 0;
  etnaviv->last = *status;
  if (!status->cores)
    return;
  etnaviv->identified = true;
  if (status->core[0].model)
    viv_set_model(ctx, status->core[0].model);
  for (size_t i = 0; i < status->cores; i++)
    if (strcmp(status->core[i].name, ctx->gpu->address) == 0)
      etnaviv->scaling = status->core[i].scaling;
}

static void emit_idle_registers(struct reader_ctx *ctx,
                                const struct cores *cores,
                                const struct etnaviv_status *status) {
  emit(ctx, M_BUSY, busy_now(status, NULL));
  for (size_t i = 0; i < cores->count; i++)
    core_emit_load(ctx, &cores->core[i], busy_now(status, cores->core[i].name));
}

/* Is this unit at work in any NPU, or else in any 3D core? */
static double unit_now(const struct etnaviv_status *status, bool of_npu,
                       uint32_t unit) {
  double busy = NAN;

  for (size_t i = 0; i < status->cores && busy != 100; i++) {
    const struct etnaviv_core *core = &status->core[i];

    if (core_is_npu(core->name) == of_npu && (of_npu || !core->lacks_shaders))
      busy = core->working & unit ? 100 : 0;
  }
  return busy;
}

static bool has_npu(const struct cores *cores) {
  for (size_t i = 0; i < cores->count; i++)
    if (core_is_npu(cores->core[i].name))
      return true;
  return false;
}

static void emit_units(struct reader_ctx *ctx, const struct cores *cores,
                       const struct etnaviv_status *status) {
  if (cores->count > 1 || !has_npu(cores))
    emit(ctx, M_BLOCK_SHADERS, unit_now(status, false, UNIT_SHADERS));
  for (size_t i = 0; has_npu(cores) && i < NPU_UNITS; i++)
    emit_labelled(ctx, M_BLOCK_NPU, npu_units[i].label,
                  unit_now(status, true, npu_units[i].bit));
}

static bool has_no_job(struct reader_ctx *ctx, const struct cores *cores) {
  for (size_t i = 0; i < cores->count; i++) {
    struct usage_count count = {0};

    if (usage_count_sample(ctx, &count, cores->core[i].dir) != 0) {
      take_cause(ctx);
      return false;
    }
  }
  return true;
}

/* For a kernel with usage counts. With no job, no unit works, and a read would
 * only put off the cores' sleep. That counts as 0 only if `gpu` can be read. */
static void sample_units(struct reader_ctx *ctx) {
  struct etnaviv *etnaviv = ctx->state;
  struct etnaviv_status status = etnaviv->last;

  if (status.cores && !touch_refusal(ctx) && has_no_job(ctx, &etnaviv->cores))
    for (size_t i = 0; i < status.cores; i++)
      status.core[i].working = 0;
  else
    read_status(ctx, etnaviv, &status);
  emit_units(ctx, &etnaviv->cores, &status);
}

/* Each cooling state halves the speed. Some cores lower the clock's rate for
 * that, and others use a divider that the rate does not show. The file `gpu`
 * tells which kind a core is. `unread` is why that file was not read. */
static double core_clock(struct reader_ctx *ctx, const struct etnaviv *etnaviv,
                         struct cause unread) {
  const struct soc *soc = &etnaviv->sensors.soc;
  double clock = soc_running_clock(ctx, soc);

  if (isnan(clock) || !soc->cooling.dir[0] || etnaviv->scaling == SCALING_RATE)
    return clock;

  struct cause rate = take_cause(ctx);
  double state = file_number(ctx, soc->cooling.dir, "cur_state");

  if (state == 0)
    return with_cause(ctx, rate, clock);
  if (isnan(state))
    return NAN;
  if (state < 0 || state > COOLING_STATE_MAX)
    return file_reject(ctx, FAULT_RANGE, NULL);
  if (etnaviv->scaling == SCALING_DIVIDER)
    return clock / (1 << (int)state);
  if (unread.fault)
    with_cause(ctx, unread, NAN);
  else
    withhold(ctx, M_CLOCK_CORE,
             "the core is throttled, and its true clock cannot be worked out "
             "without the file dri/N/gpu in debugfs");
  return NAN;
}

static void sample_status(struct reader_ctx *ctx, struct etnaviv *etnaviv) {
  struct etnaviv_status status;

  if (!etnaviv->has_usage_counts) {
    read_status(ctx, etnaviv, &status);
    emit_idle_registers(ctx, &etnaviv->cores, &status);
    emit_units(ctx, &etnaviv->cores, &status);
  } else if (etnaviv->cores.count == 1 && wanted(ctx, M_BLOCK_SHADERS)) {
    sample_units(ctx);
  } else if (!etnaviv->identified) {
    read_status(ctx, etnaviv, &status);
  }
}

/* Skipping these two groups stops every read of `gpu`, and so the units too. */
static bool samples_load(const struct reader_ctx *ctx) {
  return wanted(ctx, M_BUSY) || wanted(ctx, M_ENGINE);
}

static void sample(struct reader_ctx *ctx) {
  struct etnaviv *etnaviv = ctx->state;
  struct cause unread = {0};

  if (samples_load(ctx)) {
    sample_status(ctx, etnaviv);
    unread = take_cause(ctx);
  }

  soc_sample_throttling(ctx, &etnaviv->sensors.soc);
  if (wanted(ctx, M_CLOCK_CORE))
    emit(ctx, M_CLOCK_CORE, core_clock(ctx, etnaviv, unread));
}

static void emit_memory(struct reader_ctx *ctx, const char *dri) {
  const char *text = file_text(ctx, dri, "gem");
  double bytes = NAN;

  if (text)
    file_accept(ctx, etnaviv_parse_gem(text, &bytes));
  emit(ctx, M_MEMORY_USED, bytes);
}

static void read_gpu(struct reader_ctx *ctx) {
  struct etnaviv *etnaviv = ctx->state;

  cores_emit_awake(ctx, &etnaviv->cores);
  viv_sensors_read(ctx, &etnaviv->sensors);
  if (wanted(ctx, M_MEMORY_USED))
    emit_memory(ctx, etnaviv->dri);
  if (!has_npu(&etnaviv->cores))
    emit(ctx, M_BLOCK_NPU, file_not_found(ctx, ETNAVIV_DIR, NO_NPU));
  else if (etnaviv->cores.count == 1)
    emit(ctx, M_BLOCK_SHADERS, file_not_found(ctx, ETNAVIV_DIR, NO_3D_CORE));
  if (!samples_load(ctx)) {
    with_cause(ctx, (struct cause){FAULT_SWITCHED_OFF, NULL, "engines"}, NAN);
    emit(ctx, M_BLOCK_SHADERS, NAN);
    if (has_npu(&etnaviv->cores))
      emit(ctx, M_BLOCK_NPU, NAN);
  }
}

static bool scan_several_cores(struct reader_ctx *ctx) {
  struct etnaviv *etnaviv = ctx->state;

  find_dri(ctx, etnaviv->dri);
  cores_scan(ctx, &etnaviv->cores, ETNAVIV);
  return etnaviv->cores.count > 1 && usage_count_exists(ctx, ctx->gpu->dir);
}

static bool scan_usage_counts(struct reader_ctx *ctx) {
  if (!usage_count_exists(ctx, ctx->gpu->dir))
    return false;
  cores_scan(ctx, &((struct usage_counts *)ctx->state)->cores, ETNAVIV);
  set_sample_rate(ctx, USAGE_COUNT_SAMPLES);
  return true;
}

static void sample_usage_counts(struct reader_ctx *ctx) {
  struct usage_counts *counts = ctx->state;

  for (size_t i = 0; i < counts->cores.count; i++) {
    const struct core *core = &counts->cores.core[i];

    core_emit_load(ctx, core,
                   usage_count_sample(ctx, &counts->of_core[i], core->dir));
  }
  emit(ctx, M_BUSY,
       usage_count_busy(ctx, counts->of_core, counts->cores.count));
}

static void read_usage_counts(struct reader_ctx *ctx) {
  const struct usage_counts *counts = ctx->state;

  emit(ctx, M_BUSY_SUSPECT,
       usage_count_suspect(ctx, counts->of_core, counts->cores.count));
}

DRIVER(etnaviv, .family = "vivante", .kind = DEVICE_GPU, .bus = "platform",
       .name = ETNAVIV, .compatibles = NAMES("vivante,gc"), .one_gpu = true);

READER(etnaviv, .name = "etnaviv", .priority = PRIORITY_DRIVER,
       .drivers = NAMES(ETNAVIV), .primary = true,
       .metrics = METRICS(M_BUSY, M_ENGINE, M_BLOCK_SHADERS, M_BLOCK_NPU,
                          M_CORE_AWAKE, M_MEMORY_USED, VIV_SENSORS_METRICS),
       .sample_interval_min = SAMPLE_INTERVAL_MIN,
       .state_size = sizeof(struct etnaviv), .scan = scan, .power = power,
       .sample = sample, .read = read_gpu);

READER(usage_counts, .name = "usage_count", .priority = PRIORITY_KERNEL,
       .drivers = NAMES(ETNAVIV),
       .metrics = METRICS(M_BUSY, M_ENGINE, M_BUSY_SUSPECT),
       .state_size = sizeof(struct usage_counts), .scan = scan_usage_counts,
       .sample = sample_usage_counts, .read = read_usage_counts);

READER(units, .name = "etnaviv_units", .priority = PRIORITY_COUNTERS,
       .drivers = NAMES(ETNAVIV), .group = G_IDLE_REGISTER,
       .ruled_out_by_primary = true,
       .metrics = METRICS(M_BLOCK_SHADERS, M_BLOCK_NPU),
       .sample_interval_min = SAMPLE_INTERVAL_MIN,
       .state_size = sizeof(struct etnaviv), .scan = scan_several_cores,
       .power = power, .sample = sample_units);

/* etnaviv has fdinfo from Linux 6.14. Checked against Linux 7.2. */
DRM_CLIENTS_READER(etnaviv, ETNAVIV, METRICS(DRM_PROCESS_METRICS),
                   .node_drivers = NAMES("etnaviv"));
