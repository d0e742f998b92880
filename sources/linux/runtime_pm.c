#include "sources/linux/runtime_pm.h"

static enum power state(struct probe *p, const char *device,
                        enum power resuming) {
  enum { ACTIVE, RESUMING, SUSPENDED, SUSPENDING };

  switch (file_choice(p, device, "power/runtime_status",
                      NAMES("active", "resuming", "suspended", "suspending",
                            "unsupported", "error"))) {
  case ACTIVE:
    return POWER_AWAKE;
  case RESUMING:
    return resuming;
  case SUSPENDED:
  case SUSPENDING:
    return POWER_ASLEEP;
  default:
    return POWER_UNKNOWN;
  }
}

enum power runtime_pm_state(struct probe *p, const char *device) {
  return state(p, device, POWER_AWAKE);
}

enum power runtime_pm_settled_state(struct probe *p, const char *device) {
  return state(p, device, POWER_UNKNOWN);
}

enum power runtime_pm_gpu(struct probe *p) {
  return runtime_pm_state(p, p->gpu->dir);
}

enum control runtime_pm_control(struct probe *p, const char *device) {
  return (enum control)file_choice(p, device, "power/control",
                                   NAMES("on", "auto"));
}

double runtime_pm_idle_timer(struct probe *p, const char *device) {
  if (runtime_pm_control(p, device) == CONTROL_ON)
    return 0;

  double milliseconds = file_number(p, device, "power/autosuspend_delay_ms");

  /* A driver that does not use autosuspend answers EIO, which is no fault. */
  if (file_fault(p) == FAULT_IO)
    file_excuse(p);
  return milliseconds > 0 ? milliseconds / 1000 : 0;
}

double runtime_pm_awake_share(struct probe *p, struct runtime_pm *pm,
                              const char *device) {
  double suspended = counter_growth(
      &pm->suspended, file_number(p, device, "power/runtime_suspended_time"));
  double active = counter_growth(
      &pm->active, file_number(p, device, "power/runtime_active_time"));

  return percent_of(active, active + suspended);
}
