/* A Jetson's memory, which the GPU shares with everything else, and its
 * controller (EMC). Written from NVIDIA's actmon and nvmap drivers in L4T 32.7,
 * 35.5 and 36.4. Nothing here wakes anything. D is debugfs.
 *
 *   /sys/class/devfreq/bwmgr/cur_freq       Hz; Thor
 *   D/bpmp/debug/clk/emc/rate               Hz; TX2 to Orin
 *   D/clk/override.emc/clk_rate             Hz; Nano and TX1
 *   D/clk/emc/clk_rate                      Hz; failing those
 *   /sys/kernel/actmon_avg_activity/mc_all  busy kHz; L4T 32 and 35
 *   D/cactmon/mc_all                        busy kHz; L4T 36
 *   /proc/meminfo, /proc/buddyinfo          KiB; free blocks by order
 *   D/nvmap/{iovmm,iram}/clients            KiB
 *   D/nvmap/iram/size                       bytes, in hex
 */
#include "sources/util/counter.h"
#include "sources/linux/devfreq.h"
#include "sources/source.h"
#include "sources/tegra/chip.h"
#include "sources/tegra/formats.h"

#include <unistd.h>

#define NVMAP DEBUGFS "/nvmap"

struct memory {
  const struct chip *chip;
  struct place clock, activity;
  bool unknown_scale; /* only the firmware's own monitor is there */
};

static bool scan(struct probe *p) {
  struct memory *memory = p->state;
  struct place firmware = {0};

  *memory = (struct memory){.chip = chip_identify(p)};
  if (!memory->chip)
    return false;
  place_try(p, &memory->clock, "cur_freq", DEVFREQ_CLASS "/bwmgr");
  place_try(p, &memory->clock, "rate", BPMP_CLOCKS "/emc");
  place_try(p, &memory->clock, "clk_rate", DEBUGFS "/clk/override.emc");
  place_try(p, &memory->clock, "clk_rate", DEBUGFS "/clk/emc");
  memory->unknown_scale =
      memory->chip->is_thor ||
      (!place_try(p, &memory->activity, "mc_all",
                  "/sys/kernel/actmon_avg_activity") &&
       !place_try(p, &memory->activity, "mc_all", DEBUGFS "/cactmon") &&
       place_try(p, &firmware, "mc_all_avg_activity",
                 DEBUGFS "/bpmp/debug/actmon") &&
       !memory->activity.hidden);
  return true;
}

static void sample(struct probe *p) {
  const struct memory *memory = p->state;
  bool busy = wanted(p, M_MEMORY_BUSY) && !memory->unknown_scale;

  if (!busy && !wanted(p, M_CLOCK_MEMORY))
    return;

  double clock =
      emit(p, M_CLOCK_MEMORY, place_number(p, &memory->clock, false));

  if (busy && isnan(clock))
    emit_derived(p, M_MEMORY_BUSY, NAN, METRICS(M_CLOCK_MEMORY));
  else if (busy)
    emit(p, M_MEMORY_BUSY,
         percent_of(1e3 * place_number(p, &memory->activity, false), clock));
}

static double nvmap_total(struct probe *p, const char *heap) {
  char *text = file_text(p, heap, "clients");
  double bytes = text ? parse_nvmap_total(text) : NAN;

  if (text && isnan(bytes))
    file_reject(p, FAULT_MALFORMED, "its last row is not a total");
  return bytes;
}

static void read_meminfo(struct probe *p, const struct chip *chip) {
  char *text = file_text(p, "/proc", "meminfo");
  struct meminfo ram;

  parse_meminfo(text ? text : (char[]){""}, &ram);

  double used = ram.total - ram.free - ram.buffers - ram.cached;

  if (text && isnan(used))
    file_reject(p, FAULT_MALFORMED, "a line is missing");
  emit(p, M_SYSTEM_TOTAL, ram.total);
  emit(p, M_SYSTEM_USED, used);

  /* Thor's GPU does not allocate from nvmap. Elsewhere both files give the same
   * sum, but only some kernels have the line that needs no root. */
  if (!chip->is_thor)
    emit(p, M_MEMORY_USED,
         isnan(ram.nvmap_used) ? nvmap_total(p, NVMAP "/iovmm")
                               : ram.nvmap_used);
}

static void read_free_blocks(struct probe *p) {
  char *text = file_text(p, "/proc", "buddyinfo");
  struct free_blocks largest = {NAN, NAN};

  if (text && !parse_buddyinfo(text, (double)sysconf(_SC_PAGESIZE), &largest))
    file_reject(p, FAULT_MALFORMED, "a row is not a zone's free blocks");
  emit(p, M_FREE_BLOCK_SIZE, largest.size);
  emit(p, M_FREE_BLOCKS, largest.count);
}

static double iram_size(struct probe *p) {
  const char *line = file_line(p, NVMAP "/iram", "size");
  uint64_t bytes;

  if (!line)
    return NAN;
  if (!take_hex(&line, &bytes) || !at_end(line))
    return file_reject(p, FAULT_MALFORMED, "it is not a hexadecimal number");
  return (double)bytes;
}

static void read_memory(struct probe *p) {
  const struct memory *memory = p->state;

  if (memory->unknown_scale)
    withhold(p, M_MEMORY_BUSY,
             "this release's activity monitor counts in an unknown unit");
  if (!wanted(p, M_SYSTEM_USED))
    return;
  read_meminfo(p, memory->chip);
  read_free_blocks(p);
  if (memory->chip->has_iram) {
    emit(p, M_IRAM_USED, nvmap_total(p, NVMAP "/iram"));
    emit(p, M_IRAM_TOTAL, iram_size(p));
  }
}

READER(jetson_memory, .name = "jetson-memory", .drivers = JETSON_DRIVERS,
       .gives = METRICS(M_MEMORY_BUSY, M_CLOCK_MEMORY, M_MEMORY_USED,
                        M_SYSTEM_USED, M_SYSTEM_TOTAL, M_FREE_BLOCK_SIZE,
                        M_FREE_BLOCKS, M_IRAM_USED, M_IRAM_TOTAL),
       .state_size = sizeof(struct memory), .scan = scan, .sample = sample,
       .read = read_memory);
