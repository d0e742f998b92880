/* Adds up the load and memory of a DRM GPU's clients, from their fdinfo.
 *
 * A family registers this reader for its own drivers with DRM_CLIENTS_READER,
 * and describes how its fdinfo differs from the rest in a struct drm_quirks. */
#ifndef GPU_CLIENTS_DRM_H
#define GPU_CLIENTS_DRM_H

#include "sources/clients/drm_nodes.h"
#include "sources/clients/fdinfo_walk.h"
#include "sources/clients/interval_load.h"
#include "sources/clients/process_table.h"
#include "sources/linux/kernel_release.h"
#include "sources/linux/runtime_pm.h"
#include "sources/source.h"

struct drm_quirks {
  /* The driver has no figures for the whole GPU, so percent-busy and the
   * engines' loads are the sums over its clients. */
  bool gives_gpu_load;
  bool gives_only_busy; /* the driver has its own engine and memory figures */

  /* Optional. Returns true if another reader gives percent-busy on this
   * machine. This one then gives only the other sums. */
  bool (*has_better_busy)(struct reader_ctx *ctx);

  bool sampled;            /* set by DRM_SAMPLED_CLIENTS_READER */
  bool omits_idle_engines; /* an engine is listed only after its first use */
  bool fdinfo_wakes;       /* reading fdinfo wakes the GPU */

  /* The family's other reads restart the GPU's idle timer. This reader is the
   * one that sees the load, so it must decide when they pause. */
  bool decides_pauses;

  /* If the DRM nodes may belong to another device: that device's drivers. */
  const char *const *node_drivers;

  const char *cpu_engine;  /* an engine that is not part of the GPU */
  const char *vram_region; /* how the names of VRAM's regions begin */

  /* The first Linux release in which the driver's fdinfo has engine times.
   * Optional. */
  struct kernel_release timed_since;

  /* Engines are timed only while this bit is set in the file `profiling`. */
  unsigned profiling_bit;
  const char *untimed_reason; /* why clients give no times, and the cure */

  /* Optional. Returns true if the driver may print times that it never fills in
   * on this GPU. They are then believed only once one has been above 0. */
  bool (*may_leave_times_at_zero)(struct reader_ctx *ctx);

  /* Gives an engine another label than its name in fdinfo. */
  const char *(*engine_label)(const char *engine);

  /* Returns why the clients' times leave out some of the GPU's work, or NULL.
   */
  const char *(*untimed_work)(struct reader_ctx *ctx);

  /* Adds the processes that use the GPU without a DRM node. */
  void (*add_processes)(struct reader_ctx *ctx, struct process_table *table);
};

/* The reader's state, or the first member of it. Each GPU has its own walk of
 * /proc, because a read of a hung GPU's fdinfo does not return. */
struct drm_clients {
  const struct drm_quirks *quirks;
  struct walk walk;
  struct process_table table;
  bool gives_busy; /* there is no better source */
  struct drm_nodes nodes;
  struct runtime_pm pm;
  struct usage usage;
  struct interval_load load;
  double sample_until;        /* samples read the clients until this time */
  uint64_t clients_file_hash; /* when it was last read */
  bool kernel_may_lack_times;
  bool has_real_time; /* the driver is known to fill its times in */
  bool has_figures, has_times, has_memory; /* some client has had them */
  struct cause blank; /* set once a descriptor has had no figures */

  /* Of this round. */
  bool timed;
  int clients, blanks; /* blanks are descriptors without figures */
  double memory;
  struct cause gap; /* why a client may be missing */
};

bool drm_clients_scan(struct reader_ctx *ctx, const struct drm_quirks *quirks);
enum power drm_clients_power(struct reader_ctx *ctx);
void drm_clients_read(struct reader_ctx *ctx);
void drm_clients_close(struct reader_ctx *ctx);
void drm_clients_sample(struct reader_ctx *ctx);

#define DRM_PROCESS_METRICS M_PROCESS_BUSY, M_PROCESS_MEMORY
#define DRM_CLIENTS_METRICS                                                    \
  M_BUSY, M_BUSY_AT_MAX, M_ENGINE, M_MEMORY_USED_ESTIMATE, DRM_PROCESS_METRICS

/* The members of a READER that are the same for every family. */
#define DRM_CLIENTS_MEMBERS                                                    \
  .name = "fdinfo", .priority = PRIORITY_CLIENTS, .power = drm_clients_power,  \
  .read = drm_clients_read, .history_size = sizeof(struct process_labels)

#define DRM_READER(id, driver, metric_list, sample_function, ...)              \
  static const struct drm_quirks id##_quirks = {__VA_ARGS__};                  \
  static bool id##_scan_clients(struct reader_ctx *ctx) {                      \
    return drm_clients_scan(ctx, &id##_quirks);                                \
  }                                                                            \
  READER(id##_clients, DRM_CLIENTS_MEMBERS, .drivers = NAMES(driver),          \
         .metrics = metric_list, .state_size = sizeof(struct drm_clients),     \
         .scan = id##_scan_clients, .sample = sample_function,                 \
         .close = drm_clients_close)

/* The arguments after the metrics are the members of a struct drm_quirks. */
#define DRM_CLIENTS_READER(id, driver, metric_list, ...)                       \
  DRM_READER(id, driver, (metric_list), NULL, __VA_ARGS__)

/* The same, for a GPU whose load is the sum over its clients. It also looks at
 * them between two reports, to see the work of short-lived ones, and sends
 * gauge-busy_suspect when the sum cannot be trusted. A read of fdinfo must not
 * wake the GPU. */
#define DRM_SAMPLED_CLIENTS_READER(id, driver, metric_list, ...)               \
  DRM_READER(id, driver, (metric_list), drm_clients_sample, .sampled = true,   \
             __VA_ARGS__)

#endif
