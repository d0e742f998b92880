#include "sources/vivante/cores.h"

#include "sources/source.h"
#include "sources/util/label.h"

#include <string.h>

bool core_is_npu(const char *name) { return strstr(name, ".npu") != NULL; }

void core_emit_load(struct reader_ctx *ctx, const struct core *core,
                    double load) {
  emit_labelled(ctx, M_ENGINE, core->label, load);
  if (core_is_npu(core->name))
    emit_labelled(ctx, M_ENGINE, "npu", load);
}

static void add(struct cores *cores, struct labels *labels, const char *parent,
                const char *name) {
  struct core *core = &cores->core[cores->count++];

  if (strcmp(core->name, name) != 0)
    core->pm = (struct runtime_pm){0};
  text_copy(core->name, NAME_SIZE, name);
  text_copy(core->label, LABEL_SIZE, labels_add(labels, name));
  path_join(core->dir, parent, name);
}

void cores_scan(struct reader_ctx *ctx, struct cores *cores,
                const char *driver) {
  struct labels labels = {0};
  struct listing names;
  char dir[PATH_SIZE];

  path_join(dir, PLATFORM_DRIVERS, driver);
  if (file_list_devices(ctx, dir, &names) || file_fault(ctx) == FAULT_ABSENT ||
      file_fault(ctx) == FAULT_VANISHED) {
    cores->count = 0;
    for (size_t i = 0; i < names.count && i < CORES_MAX; i++)
      add(cores, &labels, dir, names.name[i]);
    if (names.count == 0) {
      path_join(dir, PLATFORM_DRIVERS, ctx->gpu->driver->name);
      add(cores, &labels, dir, ctx->gpu->address);
    }
  }
  if (names.count > CORES_MAX)
    reader_log(ctx, LEVEL_WARNING, "more than %d cores: the rest are left out",
               CORES_MAX);
  listing_free(&names);
}

enum power cores_power(struct reader_ctx *ctx, const struct cores *cores) {
  enum power all = cores->count ? POWER_ASLEEP : POWER_UNKNOWN;

  for (size_t i = 0; i < cores->count; i++) {
    enum power power = runtime_pm_state(ctx, cores->core[i].dir);

    if (power == POWER_AWAKE)
      return POWER_AWAKE;
    if (power == POWER_UNKNOWN)
      all = POWER_UNKNOWN;
  }
  return all;
}

void cores_emit_awake(struct reader_ctx *ctx, struct cores *cores) {
  double longest = cores->count ? 0 : NAN;

  for (size_t i = 0; i < cores->count; i++) {
    struct core *core = &cores->core[i];
    double share = runtime_pm_awake_share(ctx, &core->pm, core->dir);

    if (cores->count > 1)
      emit_labelled(ctx, M_CORE_AWAKE, core->label, share);
    if (isnan(share))
      longest = emit(ctx, M_AWAKE_SHARE, NAN);
    else if (share > longest)
      longest = share;
  }
  emit(ctx, M_AWAKE_SHARE, longest);
}
