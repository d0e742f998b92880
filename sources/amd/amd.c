/* AMD GPUs on amdgpu, and the little that the older radeon driver offers.
 * Written from pm/amdgpu_pm.c in Linux 6.1, 6.12 and 7.2.
 *
 * Every sensor wakes a sleeping card, or fails, and restarts its idle timer.
 * The files read here do neither:
 *
 *   mem_info_{vram,vis_vram,gtt}_{total,used}   bytes
 *   device, uevent                              the PCI id
 *   product_name                                on Instinct cards
 *
 * An Instinct card's partitions are platform devices with no sensors, so going
 * by the PCI bus counts it once.
 */
#include "sources/amd/amd.h"
#include "sources/source.h"

#include <string.h>

enum { MI300A = 0x74a0 };

static bool is_missing(const struct probe *p) {
  return file_fault(p) == FAULT_ABSENT || file_fault(p) == FAULT_VANISHED;
}

/* Also true, with an id of 0, in a copy of sysfs that has neither file. */
static bool take_device_id(struct probe *p, uint64_t *id) {
  static const char key[] = "PCI_ID=1002:";
  const char *text = file_line(p, p->gpu->dir, "device");

  if (text && take_text(&text, "0x") && take_hex(&text, id) && at_end(text))
    return true;
  *id = 0;
  if (text)
    file_reject(p, FAULT_MALFORMED, "it is not a PCI id");

  bool missing = is_missing(p);

  text = file_text(p, p->gpu->dir, "uevent");
  if (!text)
    return missing && is_missing(p);
  text = strstr(text, key);
  return text && take_text(&text, key) && take_hex(&text, id);
}

/* Only APUs have in1, the north bridge's rail. MI300A is the one without. */
static void identify(struct probe *p, struct chip *chip, const char *hwmon) {
  if (!chip->sensors_seen) {
    struct listing names;

    file_list(p, hwmon, "", &names);
    for (size_t i = 0; i < names.count; i++) {
      chip->apu |= starts_with(names.name[i], "in1_");
      chip->has_hotspot |= starts_with(names.name[i], "temp2_");
    }
    chip->sensors_seen = names.count > 0;
    listing_free(&names);
  }

  uint64_t id;

  if (!chip->id && take_device_id(p, &id)) {
    chip->id = id;
    chip->id_seen = true;
    chip->apu |= id == MI300A;
  }
}

static void read_model(struct probe *p) {
  const char *name = file_line(p, p->gpu->dir, "product_name");

  if (name)
    text_copy(p->model, sizeof p->model, name);
  file_excuse(p);
}

static bool scan(struct probe *p) {
  struct amd *amd = p->state;

  file_first(p, amd->hwmon, p->gpu->dir, "hwmon", "hwmon");
  identify(p, &amd->chip, amd->hwmon);
  if (!p->model[0])
    read_model(p);
  amd->top_clock.known = amd->top_link_speed.known = false;
  memset(amd->pool_size, 0, sizeof amd->pool_size);
  p->idle_timer = runtime_pm_idle_timer(p, p->gpu->dir);
  return true;
}

static const struct pool {
  const char *total_file, *used_file;
  enum metric total, used, free;
} pools[POOLS] = {{"mem_info_vram_total", "mem_info_vram_used", M_MEMORY_TOTAL,
                   M_MEMORY_USED, M_MEMORY_FREE},
                  {"mem_info_vis_vram_total", "mem_info_vis_vram_used",
                   M_VISIBLE_TOTAL, M_VISIBLE_USED, M_VISIBLE_FREE},
                  {"mem_info_gtt_total", "mem_info_gtt_used", M_GTT_TOTAL,
                   M_GTT_USED, M_GTT_FREE}};

static double read_bytes(struct probe *p, const char *file) {
  return file_number(p, p->gpu->dir, file);
}

static void read_pool(struct probe *p, const struct pool *pool,
                      struct fixed *size) {
  double total = emit_fixed(p, pool->total, size, read_bytes, pool->total_file);
  double used = read_bytes(p, pool->used_file);

  if (used > total) {
    used = file_reject(p, FAULT_RANGE, "it exceeds the total");
    size->known = false;
  }
  used = emit(p, pool->used, used);
  emit_derived(p, pool->free, total - used, METRICS(pool->used, pool->total));
}

static bool table_is_wanted(const struct probe *p) {
  for (const enum metric *metric = METRICS(
           M_BUSY, M_ENGINE, M_ENGINE_JPEG, M_CLOCK_CORE, M_TEMPERATURE_CORE,
           M_POWER_GPU, M_FAN_SPEED, M_THROTTLED, M_PCIE_SPEED, M_XGMI_READ);
       *metric; metric++)
    if (wanted(p, *metric))
      return true;
  return false;
}

static void sample_gpu(struct probe *p) {
  activity_sample(p);
  throttling_sample(p);
}

static void read_gpu(struct probe *p) {
  struct amd *amd = p->state;

  emit(p, M_AWAKE_SHARE, runtime_pm_awake_share(p, &amd->pm, p->gpu->dir));
  for (size_t i = 0; wanted(p, M_MEMORY_USED) && i < POOLS; i++)
    read_pool(p, &pools[i], &amd->pool_size[i]);
  if (!table_is_wanted(p))
    return;
  table_read(p);
  activity_read(p);
  sensors_read(p);
  throttling_read(p);
  links_read(p);
}

DRIVER(amdgpu, .family = "amd", .bus = "pci", .name = "amdgpu",
       .pci_vendor = 0x1002, .pci_accelerators = true);

DRIVER(radeon, .family = "amd", .bus = "pci", .name = "radeon");

READER(amdgpu, .name = "amdgpu", .drivers = NAMES("amdgpu", "radeon"),
       .own = true,
       .gives = METRICS(
           M_AWAKE_SHARE, M_BUSY, M_BUSY_PEAK, M_MEMORY_BUSY, M_ENGINE,
           M_ENGINE_JPEG, M_ENGINE_CLOCK, M_CLOCK_CORE, M_CLOCK_MEMORY,
           M_CLOCK_MAX, M_MEMORY_USED, M_MEMORY_FREE, M_MEMORY_TOTAL,
           M_VISIBLE_USED, M_VISIBLE_FREE, M_VISIBLE_TOTAL, M_GTT_USED,
           M_GTT_FREE, M_GTT_TOTAL, M_TEMPERATURE_CORE, M_TEMPERATURE_JUNCTION,
           M_TEMPERATURE_MEMORY, M_TEMPERATURE_HBM, M_POWER_GPU, M_POWER_SHARED,
           M_POWER_CAP, M_ENERGY_GPU, M_ENERGY_SHARED, M_VOLTAGE_CORE,
           M_VOLTAGE_SOC, M_VOLTAGE_MEMORY, M_VOLTAGE_BOARD, M_FAN_SPEED,
           M_FAN_DRIVE, M_THROTTLED, M_THROTTLED_BY, M_THROTTLED_NOW,
           M_THROTTLED_TICKS, M_FIRMWARE_TICKS, M_PCIE_SPEED, M_PCIE_SPEED_MAX,
           M_PCIE_WIDTH, M_PCIE_TRAFFIC, M_PCIE_REPLAYS, M_PCIE_ROLLOVERS,
           M_PCIE_RECOVERIES, M_PCIE_NAKS_SENT, M_PCIE_NAKS_RECEIVED,
           M_XGMI_READ, M_XGMI_WRITTEN),
       .state_size = sizeof(struct amd), .scan = scan, .power = runtime_pm_gpu,
       .sample = sample_gpu, .read = read_gpu);
