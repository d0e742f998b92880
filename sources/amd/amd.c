/* AMD GPUs on amdgpu, and the little that the older radeon driver offers.
 * Written from pm/amdgpu_pm.c in Linux 6.1, 6.12 and 7.2.
 *
 * Every sensor wakes a sleeping card, or fails, and restarts its idle timer.
 * The mem_info files do neither.
 */
#include "sources/common/runtime_pm.h"
#include "sources/source.h"

struct amd {
  char hwmon[PATH_SIZE];
  bool apu;
  struct runtime_pm pm;
};

static const struct row loads[] = {
    {M_BUSY, "gpu_busy_percent", 1, .wakes = true},
    {M_MEMORY_BUSY, "mem_busy_percent", 1, .wakes = true},
    {0}};

static const struct row core_clock[] = {
    {M_CLOCK_CORE, "freq1_input", 1, .wakes = true}, {0}};

static const struct row sensors[] = {
    {M_CLOCK_MEMORY, "freq2_input", 1, .wakes = true},
    {M_TEMPERATURE_CORE, "temp1_input", 1e3, .wakes = true},
    {M_TEMPERATURE_JUNCTION, "temp2_input", 1e3, .wakes = true},
    {0}};

static const struct row card_power[] = {
    {M_POWER_GPU, "power1_average", 1e6, .wakes = true},
    {M_POWER_GPU, "power1_input", 1e6, .wakes = true},
    {0}};

/* An APU's figure is the whole package's, CPU cores included. */
static const struct row apu_power[] = {
    {M_POWER_SHARED, "power1_average", 1e6, .wakes = true},
    {M_POWER_SHARED, "power1_input", 1e6, .wakes = true},
    {0}};

static bool scan(struct probe *p) {
  struct amd *amd = p->state;

  file_first(p, amd->hwmon, p->gpu->dir, "hwmon", "hwmon");
  /* Only APUs have a north bridge rail. */
  amd->apu = file_choice(p, amd->hwmon, "in1_label", NAMES("vddnb")) == 0;
  p->idle_timer = runtime_pm_idle_timer(p, p->gpu->dir);
  return true;
}

static void sample(struct probe *p) {
  const struct amd *amd = p->state;

  emit_rows(p, p->gpu->dir, loads);
  emit_rows(p, amd->hwmon, core_clock);
}

static void read_vram(struct probe *p) {
  const char *dir = p->gpu->dir;
  double total =
      emit(p, M_MEMORY_TOTAL, file_number(p, dir, "mem_info_vram_total"));
  double used = file_number(p, dir, "mem_info_vram_used");

  if (used > total)
    used = file_reject(p, FAULT_RANGE, "it exceeds the total");
  used = emit(p, M_MEMORY_USED, used);
  emit_derived(p, M_MEMORY_FREE, total - used,
               METRICS(M_MEMORY_USED, M_MEMORY_TOTAL));
}

static void read_card(struct probe *p) {
  struct amd *amd = p->state;

  emit(p, M_AWAKE_SHARE, runtime_pm_awake_share(p, &amd->pm, p->gpu->dir));
  emit_rows(p, amd->hwmon, sensors);
  emit_rows(p, amd->hwmon, amd->apu ? apu_power : card_power);
  if (wanted(p, M_TEMPERATURE_MEMORY)) {
    double celsius = waking_number(p, amd->hwmon, "temp3_input") / 1e3;

    /* A card without this sensor has the file all the same, and prints 0. */
    emit(p, M_TEMPERATURE_MEMORY, celsius == 0 ? NAN : celsius);
  }
  if (wanted(p, M_MEMORY_USED))
    read_vram(p);
}

DRIVER(amdgpu, .family = "amd", .bus = "pci", .name = "amdgpu",
       .pci_vendor = 0x1002, .pci_accelerators = true);

DRIVER(radeon, .family = "amd", .bus = "pci", .name = "radeon");

READER(amdgpu, .name = "amdgpu", .drivers = NAMES("amdgpu", "radeon"),
       .own = true,
       .gives = METRICS(M_AWAKE_SHARE, M_BUSY, M_BUSY_PEAK, M_MEMORY_BUSY,
                        M_CLOCK_CORE, M_CLOCK_MEMORY, M_TEMPERATURE_CORE,
                        M_TEMPERATURE_JUNCTION, M_TEMPERATURE_MEMORY,
                        M_POWER_GPU, M_POWER_SHARED, M_MEMORY_USED,
                        M_MEMORY_FREE, M_MEMORY_TOTAL),
       .state_size = sizeof(struct amd), .scan = scan, .power = runtime_pm_gpu,
       .sample = sample, .read = read_card);
