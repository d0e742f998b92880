/* AMD GPUs on amdgpu, and the few values that the older radeon driver offers.
 * Written from pm/amdgpu_pm.c in Linux 6.1, 6.12 and 7.2.
 *
 * On a sleeping card, a read of any sensor wakes the card or fails. On an awake
 * card, it restarts the idle timer. These files have no such effect:
 *
 *   mem_info_{vram,vis_vram,gtt}_{total,used}   bytes
 *   device, uevent                              the PCI id
 *   product_name                                on Instinct cards
 *
 * An Instinct card's partitions are platform devices with no sensors. Only the
 * PCI bus is searched, so such a card is counted once.
 */
#include "sources/amd/amd.h"
#include "sources/source.h"

#include <string.h>

/* Only APUs have in1, the north bridge's voltage. That identifies an APU whose
 * PCI id is not known. */
static void identify(struct reader_ctx *ctx, struct amd_chip *chip,
                     const char *hwmon) {
  if (!chip->sensors_seen) {
    struct listing names;

    file_list(ctx, hwmon, "", &names);
    for (size_t i = 0; i < names.count; i++) {
      chip->apu |= starts_with(names.name[i], "in1_");
      chip->has_hotspot |= starts_with(names.name[i], "temp2_");
    }
    chip->sensors_seen = names.count > 0;
    listing_free(&names);
  }

  uint64_t id;

  if (!chip->id && pci_id_read(ctx, &id)) {
    chip->id = id;
    chip->id_seen = true;
    chip->apu |= pci_id_has(id, CHIP_APU);
  }
}

static bool read_model(struct reader_ctx *ctx) {
  const char *name = file_line(ctx, ctx->gpu->dir, "product_name");

  /* It comes from an EEPROM, which may be blank or damaged. */
  for (const char *c = name; name && *c; c++)
    if (*c < ' ' || *c > '~')
      name = NULL;
  if (name)
    set_model(ctx, name);
  file_silence(ctx);
  return name && *name;
}

static bool scan(struct reader_ctx *ctx) {
  struct amd *amd = ctx->state;

  file_first(ctx, amd->hwmon, ctx->gpu->dir, "hwmon", "hwmon");
  identify(ctx, &amd->chip, amd->hwmon);
  npu_scan(ctx);
  if (!amd->has_model)
    amd->has_model = read_model(ctx);
  if (!amd->has_model)
    set_model_from_id(ctx, amd->chip.id);
  amd->top_clock.known = amd->top_link_speed.known = false;
  amd->hotspot_limit.known = false;
  memset(amd->pool_size, 0, sizeof amd->pool_size);
  set_idle_timer(ctx, runtime_pm_idle_timer(ctx, ctx->gpu->dir));
  return true;
}

static const struct memory_pool {
  const char *total_file, *used_file;
  enum metric total, used, free;
} pools[POOLS] = {{"mem_info_vram_total", "mem_info_vram_used", M_MEMORY_TOTAL,
                   M_MEMORY_USED, M_MEMORY_FREE},
                  {"mem_info_vis_vram_total", "mem_info_vis_vram_used",
                   M_VISIBLE_TOTAL, M_VISIBLE_USED, M_VISIBLE_FREE},
                  {"mem_info_gtt_total", "mem_info_gtt_used", M_GTT_TOTAL,
                   M_GTT_USED, M_GTT_FREE}};

static double read_bytes(struct reader_ctx *ctx, const char *file) {
  return file_number(ctx, ctx->gpu->dir, file);
}

static void read_pool(struct reader_ctx *ctx, const struct memory_pool *pool,
                      struct cached_value *size) {
  double total =
      emit_cached(ctx, pool->total, size, read_bytes, pool->total_file);
  double used = read_bytes(ctx, pool->used_file);

  if (used > total) {
    used = file_reject(ctx, FAULT_RANGE, "it exceeds the total");
    size->known = false;
  }
  used = emit(ctx, pool->used, used);
  emit_derived(ctx, pool->free, total - used, METRICS(pool->used, pool->total));
}

/* An APU's VRAM is a small part of system RAM, and is normally almost full: the
 * driver then uses GTT. MI300A may have no VRAM at all. */
static void emit_memory_full(struct reader_ctx *ctx, const struct amd *amd) {
  double used = emitted(ctx, M_MEMORY_USED);
  double total = emitted(ctx, M_MEMORY_TOTAL);
  double gtt_used = emitted(ctx, M_GTT_USED);
  double gtt_total = emitted(ctx, M_GTT_TOTAL);

  if (is_card(amd))
    emit_derived(ctx, M_MEMORY_FULL, percent_of(used, total),
                 METRICS(M_MEMORY_USED, M_MEMORY_TOTAL));
  else if (chip_has(amd, CHIP_MAY_LACK_VRAM) &&
           amd->pool_size[VRAM].cause.fault == FAULT_ABSENT)
    emit_derived(ctx, M_MEMORY_FULL, percent_of(gtt_used, gtt_total),
                 METRICS(M_GTT_USED, M_GTT_TOTAL));
  else if (is_apu(amd))
    emit_derived(
        ctx, M_MEMORY_FULL, percent_of(used + gtt_used, total + gtt_total),
        METRICS(M_MEMORY_USED, M_MEMORY_TOTAL, M_GTT_USED, M_GTT_TOTAL));
}

/* Otherwise `explain` would advise rocprofiler, which cannot give them here. */
static void explain_missing_counters(struct reader_ctx *ctx,
                                     const struct amd *amd) {
  if (strcmp(ctx->gpu->driver->name, "amdgpu") != 0 ||
      !pci_id_name(amd->chip.id) || chip_has(amd, CHIP_COUNTS_ACTIVE_CORES))
    return;
  with_cause(ctx,
             (struct cause){FAULT_UNAVAILABLE, NULL,
                            "only MI200 and later have counters for it"},
             NAN);
  emit(ctx, M_SHADER_ACTIVE, NAN);
  emit(ctx, M_TENSOR_ACTIVE, NAN);
}

static bool table_is_wanted(const struct reader_ctx *ctx) {
  for (const enum metric *metric = METRICS(
           M_BUSY, M_ENGINE, M_ENGINE_JPEG, M_CLOCK_CORE, M_TEMPERATURE_CORE,
           M_POWER_GPU, M_FAN_SPEED, M_THROTTLED, M_PCIE_SPEED, M_XGMI_READ);
       *metric; metric++)
    if (wanted(ctx, *metric))
      return true;
  return false;
}

static void sample_gpu(struct reader_ctx *ctx) {
  const struct amd *amd = ctx->state;

  /* What is sampled depends on the table's revision. */
  if (!amd->table_tried && table_is_wanted(ctx))
    table_read(ctx);
  activity_sample(ctx);
  throttling_sample(ctx);
  if (wanted(ctx, M_ENGINE) || wanted(ctx, M_POWER_NPU))
    npu_sample(ctx);
}

static void read_gpu(struct reader_ctx *ctx) {
  struct amd *amd = ctx->state;

  emit(ctx, M_AWAKE_SHARE,
       runtime_pm_awake_share(ctx, &amd->pm, ctx->gpu->dir));
  explain_missing_counters(ctx, amd);
  load_check_read(ctx);
  if (table_is_wanted(ctx)) {
    table_read(ctx);
    activity_read(ctx);
    sensors_read(ctx);
    throttling_read(ctx);
    links_read(ctx);
  }
  if (wanted(ctx, M_MEMORY_USED)) {
    for (size_t i = 0; i < POOLS; i++)
      read_pool(ctx, &pools[i], &amd->pool_size[i]);
    emit_memory_full(ctx, amd);
  }
}

DRIVER(amdgpu, .family = "amd", .kind = DEVICE_GPU, .bus = "pci",
       .name = "amdgpu", .covers = XDNA_DRIVER,
       .pci_ids = PCI_IDS({0x1002, PCI_CLASS_DISPLAY},
                          {0x1002, PCI_CLASS_ACCELERATOR}));

DRIVER(radeon, .family = "amd", .kind = DEVICE_GPU, .bus = "pci",
       .name = "radeon");

READER(amdgpu, .name = "amdgpu", .priority = PRIORITY_DRIVER,
       .drivers = NAMES("amdgpu", "radeon"), .primary = true,
       .metrics = METRICS(
           M_AWAKE_SHARE, M_BUSY, M_BUSY_PEAK, M_BUSY_SUSPECT, M_MEMORY_FULL,
           M_MEMORY_BUSY, M_ENGINE, M_ENGINE_JPEG, M_ENGINE_CLOCK, M_CLOCK_CORE,
           M_CLOCK_MEMORY, M_CLOCK_MAX, M_MEMORY_USED, M_MEMORY_FREE,
           M_MEMORY_TOTAL, M_VISIBLE_USED, M_VISIBLE_FREE, M_VISIBLE_TOTAL,
           M_GTT_USED, M_GTT_FREE, M_GTT_TOTAL, M_TEMPERATURE_CORE,
           M_TEMPERATURE_JUNCTION, M_TEMPERATURE_MEMORY, M_TEMPERATURE_HBM,
           M_POWER_GPU, M_POWER_SHARED, M_POWER_CAP, M_ENERGY_GPU,
           M_ENERGY_SHARED, M_VOLTAGE_CORE, M_VOLTAGE_SOC, M_VOLTAGE_MEMORY,
           M_VOLTAGE_BOARD, M_FAN_SPEED, M_FAN_DRIVE, M_THROTTLED,
           M_THROTTLED_BY, M_THROTTLED_NOW, M_THROTTLED_TICKS, M_FIRMWARE_TICKS,
           M_PCIE_SPEED, M_PCIE_SPEED_MAX, M_PCIE_WIDTH, M_PCIE_TRAFFIC,
           M_PCIE_REPLAYS, M_PCIE_ROLLOVERS, M_PCIE_RECOVERIES,
           M_PCIE_NAKS_SENT, M_PCIE_NAKS_RECEIVED, M_XGMI_READ, M_XGMI_WRITTEN,
           M_NPU_ACTIVE, M_POWER_NPU),
       .state_size = sizeof(struct amd), .scan = scan, .power = runtime_pm_gpu,
       .sample = sample_gpu, .read = read_gpu);
