/* What the processor tells about the Intel GPU that is part of it. Written from
 * intel_rapl_common.c and x86_pkg_temp_thermal.c. No read wakes the GPU.
 *
 *   /sys/class/powercap/intel-rapl:0*   one directory for each power domain
 *     name                              "uncore" is the GPU; "package-0" is all
 *     energy_uj                         microjoules; needs root
 *     max_energy_range_uj               where energy_uj wraps
 *   the thermal zone x86_pkg_temp       the hottest sensor of the whole chip
 */
#include "sources/linux/system_memory.h"
#include "sources/linux/thermal.h"
#include "sources/source.h"
#include "sources/util/counter.h"

#define POWERCAP_CLASS "/sys/class/powercap"
#define PACKAGE_ZONE "x86_pkg_temp"

/* An integrated GPU is always at this address, and a card never is. */
#define INTEGRATED_ADDRESS "0000:00:02."

/* No processor with a GPU draws this much. */
#define IMPOSSIBLE_WATTS 1000

struct rapl_domain {
  char dir[PATH_SIZE];
  double range; /* microjoules */
  struct counter energy, time;
};

struct integrated {
  struct gpu_zones zones;
  struct rapl_domain graphics, package;
};

static void find_domains(struct reader_ctx *ctx, struct integrated *gpu) {
  struct listing names;

  file_list(ctx, POWERCAP_CLASS, "intel-rapl:0", &names);
  for (size_t i = 0; i < names.count; i++) {
    char dir[PATH_SIZE];

    path_join(dir, POWERCAP_CLASS, names.name[i]);

    const char *name = file_line(ctx, dir, "name");
    int which = name ? name_index(NAMES("uncore", "package-0"), name) : -1;
    struct rapl_domain *domain = which == 0 ? &gpu->graphics : &gpu->package;

    if (which >= 0) {
      text_copy(domain->dir, PATH_SIZE, dir);
      domain->range = file_number(ctx, dir, "max_energy_range_uj");
    }
  }
  listing_free(&names);
}

static bool scan(struct reader_ctx *ctx) {
  struct integrated *gpu = ctx->state;

  if (!starts_with(ctx->gpu->address, INTEGRATED_ADDRESS))
    return false;
  if (wanted(ctx, M_TEMPERATURE_ZONE))
    thermal_find_zones(
        ctx, &gpu->zones,
        &(struct zone_search){.core_type = PACKAGE_ZONE, .cooling = ""});
  if (wanted(ctx, M_POWER_GPU))
    find_domains(ctx, gpu);
  return true;
}

static double read_watts(struct reader_ctx *ctx, struct rapl_domain *domain) {
  double seconds = counter_growth(&domain->time, reader_now(ctx));
  double microjoules = counter_growth_wrapping(
      &domain->energy, file_number(ctx, domain->dir, "energy_uj"),
      domain->range, IMPOSSIBLE_WATTS * 1e6 * seconds);

  return seconds > 0 ? microjoules / 1e6 / seconds : NAN;
}

static void read_processor(struct reader_ctx *ctx) {
  struct integrated *gpu = ctx->state;

  if (gpu->zones.core[0])
    emit_labelled(ctx, M_TEMPERATURE_ZONE, PACKAGE_ZONE,
                  thermal_celsius(ctx, gpu->zones.core));
  if (wanted(ctx, M_POWER_GPU)) {
    emit(ctx, M_POWER_GPU, read_watts(ctx, &gpu->graphics));
    emit(ctx, M_POWER_SHARED, read_watts(ctx, &gpu->package));
  }
  system_memory_read(ctx);
}

READER(intel_processor, .name = "intel-processor", .priority = PRIORITY_BOARD,
       .drivers = NAMES("i915", "xe"),
       .metrics = METRICS(M_TEMPERATURE_ZONE, M_POWER_GPU, M_POWER_SHARED,
                          M_MEMORY_FULL),
       .state_size = sizeof(struct integrated), .scan = scan,
       .read = read_processor);
