/* Vivante GPUs under the mainline driver, etnaviv. Written from Linux 6.12. The
 * files are in debugfs, under dri/N:
 *
 *   gpu  each core's idle register. Reading it wakes all cores for at least
 *        200 ms more
 *   gem  bytes, for all cores together; wakes nothing
 *
 * The driver counts no busy time, so `gpu` is sampled, and only while some core
 * is awake already. */
#include "sources/clients/drm.h"
#include "sources/source.h"
#include "sources/vivante/cores.h"
#include "sources/vivante/formats.h"
#include "sources/vivante/sensors.h"

#include <string.h>

#define ETNAVIV "etnaviv-gpu"

/* At random moments in slots this long, 92 % of gaps outlast the idle timer. */
#define SAMPLE_INTERVAL_MIN 0.5

#define COOLING_STATE_MAX 6

struct etnaviv {
  char dri[PATH_SIZE];
  enum etnaviv_scaling scaling; /* of the first core */
  struct cores cores;
  struct viv_sensors sensors;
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

/* One more device, with a driver of its own, has the DRM node for all cores.
 * Asking each node comes second, as it takes the display driver's lock. */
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

static bool scan(struct reader_ctx *ctx) {
  struct etnaviv *etnaviv = ctx->state;

  find_dri(ctx, etnaviv->dri);
  cores_scan(ctx, &etnaviv->cores, ETNAVIV);
  viv_sensors_scan(ctx, &etnaviv->sensors);

  double longest = 0;

  for (size_t i = 0; i < etnaviv->cores.count; i++) {
    double timer = runtime_pm_idle_timer(ctx, etnaviv->cores.core[i].dir);

    if (timer > longest)
      longest = timer;
  }
  set_idle_timer(ctx, longest);
  return true;
}

static enum power power(struct reader_ctx *ctx) {
  return cores_power(ctx, &((const struct etnaviv *)ctx->state)->cores);
}

/* Of the core with this name, or for NULL of any core. */
static double busy_now(const struct etnaviv_status *status, const char *name) {
  double busy = NAN;

  for (size_t i = 0; i < status->cores && busy != 100; i++)
    if (!name || strcmp(status->core[i].name, name) == 0)
      busy = status->core[i].busy ? 100 : 0;
  return busy;
}

static void sample_load(struct reader_ctx *ctx, struct etnaviv *etnaviv) {
  const struct cores *cores = &etnaviv->cores;
  char *text = may_touch(ctx) ? file_text(ctx, etnaviv->dri, "gpu") : NULL;
  struct etnaviv_status status;

  if (!text || !file_accept(ctx, etnaviv_parse_gpu(text, &status)))
    status.cores = 0;
  else if (status.core[0].model)
    viv_set_model(ctx, status.core[0].model);
  for (size_t i = 0; i < status.cores; i++)
    if (strcmp(status.core[i].name, ctx->gpu->address) == 0)
      etnaviv->scaling = status.core[i].scaling;
  emit(ctx, M_BUSY, busy_now(&status, NULL));
  for (size_t i = 0; i < cores->count; i++)
    emit_labelled(ctx, M_ENGINE, cores->core[i].label,
                  busy_now(&status, cores->core[i].name));
}

/* Each cooling state halves the speed, which the set rate shows on some cores
 * only. `unread` is why `gpu`, which says on which, was not read. */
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
             "heat has slowed the core, and only the load's file says whether "
             "its clock's rate shows that");
  return NAN;
}

static void sample(struct reader_ctx *ctx) {
  struct etnaviv *etnaviv = ctx->state;
  struct cause unread = {0};

  if (wanted(ctx, M_BUSY) || wanted(ctx, M_ENGINE)) {
    sample_load(ctx, etnaviv);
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
}

DRIVER(etnaviv, .family = "vivante", .kind = DEVICE_GPU, .bus = "platform",
       .name = ETNAVIV, .compatibles = NAMES("vivante,gc"), .one_gpu = true);

READER(etnaviv, .name = "etnaviv", .priority = PRIORITY_DRIVER,
       .drivers = NAMES(ETNAVIV), .primary = true,
       .metrics = METRICS(M_BUSY, M_ENGINE, M_CORE_AWAKE, M_MEMORY_USED,
                          VIV_SENSORS_METRICS),
       .sample_interval_min = SAMPLE_INTERVAL_MIN,
       .state_size = sizeof(struct etnaviv), .scan = scan, .power = power,
       .sample = sample, .read = read_gpu);

/* etnaviv has fdinfo from Linux 6.14. Checked against Linux 7.2. */
DRM_CLIENTS_READER(etnaviv, ETNAVIV, METRICS(DRM_PROCESS_METRICS),
                   .node_drivers = NAMES("etnaviv"));
