/* Vivante GPUs under the mainline driver, etnaviv. Written from Linux 6.12. The
 * files are in debugfs, under dri/N:
 *
 *   gpu  each core's idle register. Reading it wakes all cores for at least
 *        200 ms more
 *   gem  bytes, for all cores together; wakes nothing
 *
 * The driver counts no busy time, so `gpu` is sampled, and only while some core
 * is awake already. */
#include "sources/source.h"
#include "sources/vivante/cores.h"
#include "sources/vivante/formats.h"
#include "sources/vivante/sensors.h"

#include <inttypes.h>
#include <stdio.h>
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

static void find_dri_by_name(struct probe *p, char dri[PATH_SIZE]) {
  struct listing nodes;
  bool found = false;

  file_list(p, DEBUGFS "/dri", "", &nodes);
  for (size_t i = 0; i < nodes.count && !found; i++) {
    path_join(dri, DEBUGFS "/dri", nodes.name[i]);

    const char *name = file_line(p, dri, "name");

    found = name && starts_with(name, "etnaviv");
  }
  if (!found)
    dri[0] = '\0';
  listing_free(&nodes);
}

/* One more device, with a driver of its own, has the DRM node for all cores.
 * Asking each node comes second, as it takes the display driver's lock. */
static void find_dri(struct probe *p, char dri[PATH_SIZE]) {
  struct listing hosts;
  char host[PATH_SIZE] = "";
  char card[PATH_SIZE];

  file_list_devices(p, PLATFORM_DRIVERS "/etnaviv", &hosts);
  if (hosts.count)
    path_join(host, PLATFORM_DRIVERS "/etnaviv", hosts.name[0]);
  listing_free(&hosts);
  if (file_first(p, card, host, "drm", "card"))
    path_join(dri, DEBUGFS "/dri", strrchr(card, '/') + strlen("/card"));
  else
    find_dri_by_name(p, dri);
}

static bool scan(struct probe *p) {
  struct etnaviv *etnaviv = p->state;

  find_dri(p, etnaviv->dri);
  cores_scan(p, &etnaviv->cores, ETNAVIV);
  viv_sensors_scan(p, &etnaviv->sensors);
  p->idle_timer = 0;
  for (size_t i = 0; i < etnaviv->cores.count; i++) {
    double timer = runtime_pm_idle_timer(p, etnaviv->cores.core[i].dir);

    if (timer > p->idle_timer)
      p->idle_timer = timer;
  }
  return true;
}

static enum power power(struct probe *p) {
  return cores_power(p, &((const struct etnaviv *)p->state)->cores);
}

/* Of the core with this name, or for NULL of any core. */
static double busy_now(const struct etnaviv_status *status, const char *name) {
  double busy = NAN;

  for (size_t i = 0; i < status->cores && busy != 100; i++)
    if (!name || strcmp(status->core[i].name, name) == 0)
      busy = status->core[i].busy ? 100 : 0;
  return busy;
}

static void sample_load(struct probe *p, struct etnaviv *etnaviv) {
  const struct cores *cores = &etnaviv->cores;
  char *text = may_touch(p) ? file_text(p, etnaviv->dri, "gpu") : NULL;
  struct etnaviv_status status;

  if (!text || !file_accept(p, etnaviv_parse_gpu(text, &status)))
    status.cores = 0;
  else if (status.core[0].model)
    snprintf(p->model, NAME_SIZE, "GC%" PRIx64, status.core[0].model);
  for (size_t i = 0; i < status.cores; i++)
    if (strcmp(status.core[i].name, p->gpu->address) == 0)
      etnaviv->scaling = status.core[i].scaling;
  emit(p, M_BUSY, busy_now(&status, NULL));
  for (size_t i = 0; i < cores->count; i++)
    emit_labelled(p, M_ENGINE, cores->core[i].label,
                  busy_now(&status, cores->core[i].name));
}

/* Each cooling state halves the speed, which the set rate shows on some cores
 * only. `unread` is why `gpu`, which says on which, was not read. */
static double core_clock(struct probe *p, const struct etnaviv *etnaviv,
                         struct cause unread) {
  const struct soc *soc = &etnaviv->sensors.soc;
  double clock = soc_is_off(p) ? NAN : soc_set_clock(p, soc);

  if (isnan(clock) || !soc->cooling.dir[0] || etnaviv->scaling == SCALING_RATE)
    return clock;

  struct cause rate = p->found;
  double state = file_number(p, soc->cooling.dir, "cur_state");

  if (state == 0) {
    probe_blame(p, rate);
    return clock;
  }
  if (isnan(state))
    return NAN;
  if (state < 0 || state > COOLING_STATE_MAX)
    return file_reject(p, FAULT_RANGE, NULL);
  if (etnaviv->scaling == SCALING_DIVIDER)
    return clock / (1 << (int)state);
  if (unread.fault)
    probe_blame(p, unread);
  else
    withhold(p, M_CLOCK_CORE,
             "heat has slowed the core, and only the load's file says whether "
             "its clock's rate shows that");
  return NAN;
}

static void sample(struct probe *p) {
  struct etnaviv *etnaviv = p->state;

  if (wanted(p, M_BUSY) || wanted(p, M_ENGINE))
    sample_load(p, etnaviv);

  struct cause unread = p->failed;

  if (wanted(p, M_THROTTLED))
    emit(p, M_THROTTLED, cooling_now(p, &etnaviv->sensors.soc.cooling));
  if (wanted(p, M_CLOCK_CORE))
    emit(p, M_CLOCK_CORE, core_clock(p, etnaviv, unread));
}

static void emit_memory(struct probe *p, const char *dri) {
  const char *text = file_text(p, dri, "gem");
  double bytes = NAN;

  if (text)
    file_accept(p, etnaviv_parse_gem(text, &bytes));
  emit(p, M_MEMORY_USED, bytes);
}

static void read_gpu(struct probe *p) {
  struct etnaviv *etnaviv = p->state;

  cores_emit_awake(p, &etnaviv->cores);
  viv_sensors_read(p, &etnaviv->sensors);
  if (wanted(p, M_MEMORY_USED))
    emit_memory(p, etnaviv->dri);
}

DRIVER(etnaviv, .family = "vivante", .bus = "platform", .name = ETNAVIV,
       .compatibles = NAMES("vivante,gc"), .one_gpu = true);

READER(etnaviv, .name = "etnaviv", .drivers = NAMES(ETNAVIV), .own = true,
       .gives = METRICS(M_BUSY, M_ENGINE, M_CORE_AWAKE, M_MEMORY_USED,
                        VIV_SENSORS_METRICS),
       .sample_interval_min = SAMPLE_INTERVAL_MIN,
       .state_size = sizeof(struct etnaviv), .scan = scan, .power = power,
       .sample = sample, .read = read_gpu);
