#include "sources/linux/soc.h"

/* A copy of sysfs may have the class's directory and not the device's. */
static void find_devfreq(struct probe *p, char dir[PATH_SIZE]) {
  struct listing files;

  if (devfreq_find(p, dir, p->gpu->dir))
    return;
  path_join(dir, DEVFREQ_CLASS, p->gpu->address);
  if (!file_list(p, dir, "", &files))
    dir[0] = '\0';
  listing_free(&files);
}

void soc_scan(struct probe *p, struct soc *soc, const char *const *zone_types) {
  const char *chosen = p->settings->thermal_zone;

  find_devfreq(p, soc->devfreq);
  if (!thermal_find_zone(p, soc->zone, *chosen ? NAMES(chosen) : zone_types) &&
      *chosen)
    note(p, NOTE_WARNING, "ThermalZone \"%s\": no zone in %s has this type",
         chosen, THERMAL_CLASS);
  cooling_find(p, &soc->cooling, soc->zone);
}

double soc_set_clock(struct probe *p, const struct soc *soc) {
  const char *chosen = p->settings->clock;

  if (*chosen) {
    double clock = debugfs_clock(p, chosen);

    if (file_fault(p) == FAULT_ABSENT)
      note(p, NOTE_WARNING, "Clock \"%s\": there is no such clock in %s/clk",
           chosen, DEBUGFS);
    return clock;
  }
  if (!soc->devfreq[0] && soc->clock)
    return debugfs_clock(p, soc->clock);
  return devfreq_clock(p, soc->devfreq);
}

bool soc_is_off(struct probe *p) {
  return p->power == POWER_ASLEEP && !may_touch(p);
}

double soc_sample(struct probe *p, const struct soc *soc) {
  if (wanted(p, M_THROTTLED))
    emit(p, M_THROTTLED, cooling_now(p, &soc->cooling));
  return emit(p, M_CLOCK_CORE, soc_is_off(p) ? NAN : soc_set_clock(p, soc));
}

void soc_sample_load(struct probe *p, const struct soc *soc, double busy) {
  busy = emit(p, M_BUSY, busy);

  double clock = soc_sample(p, soc);
  double limit = emit(p, M_CLOCK_LIMIT, devfreq_limit(p, soc->devfreq));

  /* A cap that has just come down is briefly below the clock. */
  double speed = clock > limit ? 1 : clock / limit;

  emit_derived(p, M_BUSY_AT_LIMIT, busy * speed,
               METRICS(M_BUSY, M_CLOCK_CORE, M_CLOCK_LIMIT));
}

void soc_read(struct probe *p, struct soc *soc) {
  emit(p, M_AWAKE_SHARE, runtime_pm_awake_share(p, &soc->pm, p->gpu->dir));
  soc_read_sensors(p, soc);
}

void soc_read_sensors(struct probe *p, struct soc *soc) {
  if (wanted(p, M_CLOCK_MAX)) {
    emit(p, M_CLOCK_MAX, devfreq_top(p, soc->devfreq));
    emit(p, M_CLOCK_LIMIT, devfreq_limit(p, soc->devfreq));
  }
  if (wanted(p, M_TEMPERATURE_CORE))
    emit(p, M_TEMPERATURE_CORE, thermal_celsius(p, soc->zone));
  if (wanted(p, M_THROTTLED))
    emit(p, M_THROTTLED, cooling_share(p, &soc->cooling));
}
