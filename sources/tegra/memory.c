/* A Jetson's memory, which the GPU shares with everything else, and its
 * controller (EMC). Written from NVIDIA's actmon and nvmap drivers in L4T 32.7,
 * 35.5 and 36.4. Nothing here wakes anything. D is debugfs.
 *
 *   /sys/class/devfreq/bwmgr/cur_freq       Hz; Thor
 *   D/bpmp/debug/clk/emc/rate               Hz; TX2 to Orin
 *   D/clk/override.emc/clk_rate             Hz; Nano and TX1
 *   D/clk/emc/clk_rate                      Hz; if there is no other
 *   /sys/kernel/actmon_avg_activity/mc_all  busy kHz; L4T 32 and 35
 *   D/cactmon/mc_all                        busy kHz; L4T 36
 *   /proc/meminfo, /proc/buddyinfo          KiB; free blocks by order
 *   D/nvmap/{iovmm,iram}/clients            KiB
 *   D/nvmap/pagepool/page_pool_available_pages
 *   D/nvmap/iram/size                       bytes, in hex
 */
#include "sources/linux/devfreq.h"
#include "sources/source.h"
#include "sources/tegra/chip.h"
#include "sources/tegra/formats.h"
#include "sources/util/counter.h"

#include <unistd.h>

#define NVMAP DEBUGFS "/nvmap"

struct jetson_memory {
  const struct tegra_chip *chip;
  struct optional_file clock, activity;
  bool unknown_unit; /* only the firmware's own monitor is there */
};

static bool scan(struct reader_ctx *ctx) {
  struct jetson_memory *memory = ctx->state;
  struct optional_file firmware = {0};

  *memory = (struct jetson_memory){.chip = chip_identify(ctx)};
  if (!memory->chip)
    return false;
  optional_file_find(ctx, &memory->clock, "cur_freq", DEVFREQ_CLASS "/bwmgr");
  optional_file_find(ctx, &memory->clock, "rate", BPMP_CLOCKS "/emc");
  optional_file_find(ctx, &memory->clock, "clk_rate",
                     DEBUGFS "/clk/override.emc");
  optional_file_find(ctx, &memory->clock, "clk_rate", DEBUGFS "/clk/emc");
  memory->unknown_unit =
      memory->chip->is_thor ||
      (!optional_file_find(ctx, &memory->activity, "mc_all",
                           "/sys/kernel/actmon_avg_activity") &&
       !optional_file_find(ctx, &memory->activity, "mc_all",
                           DEBUGFS "/cactmon") &&
       optional_file_find(ctx, &firmware, "mc_all_avg_activity",
                          DEBUGFS "/bpmp/debug/actmon") &&
       !memory->activity.hidden);
  return true;
}

static void sample(struct reader_ctx *ctx) {
  const struct jetson_memory *memory = ctx->state;
  bool busy = wanted(ctx, M_MEMORY_BUSY) && !memory->unknown_unit;

  if (!busy && !wanted(ctx, M_CLOCK_MEMORY))
    return;

  double clock = emit(ctx, M_CLOCK_MEMORY,
                      optional_file_number(ctx, &memory->clock, false));

  if (busy && isnan(clock))
    emit_derived(ctx, M_MEMORY_BUSY, NAN, METRICS(M_CLOCK_MEMORY));
  else if (busy)
    emit(ctx, M_MEMORY_BUSY,
         percent_of(1e3 * optional_file_number(ctx, &memory->activity, false),
                    clock));
}

static double nvmap_total(struct reader_ctx *ctx, const char *heap) {
  char *text = file_text(ctx, heap, "clients");
  double bytes = text ? parse_nvmap_total(text) : NAN;

  if (text && isnan(bytes))
    file_reject(ctx, FAULT_MALFORMED, "its last row is not a total");
  return bytes;
}

/* Pages that programs have freed, and that nvmap keeps for its next allocation.
 * L4T 32 also shows them in /proc/meminfo, which needs no root. */
static double nvmap_pool(struct reader_ctx *ctx, const struct meminfo *ram) {
  if (!isnan(ram->nvmap_pool))
    return ram->nvmap_pool;
  return file_number(ctx, NVMAP "/pagepool", "page_pool_available_pages") *
         (double)sysconf(_SC_PAGESIZE);
}

/* MemAvailable leaves out nvmap's pool, although the GPU can have those pages.
 * If the pool's size is unknown, it counts as used. */
static void emit_full(struct reader_ctx *ctx, const struct meminfo *ram,
                      struct cause meminfo) {
  with_cause(ctx, meminfo, NAN);

  double pool = emit(ctx, M_NVMAP_POOL, nvmap_pool(ctx, ram));
  double used = ram->total - ram->available;

  if (isnan(pool) || isnan(used))
    used = with_cause(ctx, meminfo, used);
  else
    used = used > pool ? used - pool : 0;
  emit(ctx, M_MEMORY_FULL, percent_of(used, ram->total));
}

static void read_meminfo(struct reader_ctx *ctx,
                         const struct tegra_chip *chip) {
  char *text = file_text(ctx, "/proc", "meminfo");
  struct meminfo ram;

  parse_meminfo(text ? text : (char[]){""}, &ram);

  double used = ram.total - ram.free - ram.buffers - ram.cached;

  if (text && isnan(used))
    file_reject(ctx, FAULT_MALFORMED, "a line is missing");
  emit(ctx, M_SYSTEM_TOTAL, ram.total);
  emit(ctx, M_SYSTEM_USED, used);

  struct cause meminfo = take_cause(ctx);

  emit_full(ctx, &ram, meminfo);

  /* Thor's GPU does not allocate from nvmap. Elsewhere both files give the same
   * sum, but only some kernels have the line that needs no root. */
  if (chip->is_thor)
    return;
  with_cause(ctx, meminfo, NAN);
  emit(ctx, M_MEMORY_USED,
       isnan(ram.nvmap_used) ? nvmap_total(ctx, NVMAP "/iovmm")
                             : ram.nvmap_used);
}

static void read_free_blocks(struct reader_ctx *ctx) {
  char *text = file_text(ctx, "/proc", "buddyinfo");
  struct free_blocks largest = {NAN, NAN};

  if (text && !parse_buddyinfo(text, (double)sysconf(_SC_PAGESIZE), &largest))
    file_reject(ctx, FAULT_MALFORMED, "a row is not a zone's free blocks");
  emit(ctx, M_FREE_BLOCK_SIZE, largest.size);
  emit(ctx, M_FREE_BLOCKS, largest.count);
}

static double iram_size(struct reader_ctx *ctx) {
  const char *line = file_line(ctx, NVMAP "/iram", "size");
  uint64_t bytes;

  if (!line)
    return NAN;
  if (!take_hex(&line, &bytes) || !at_end(line))
    return file_reject(ctx, FAULT_MALFORMED, "it is not a hexadecimal number");
  return (double)bytes;
}

static void read_memory(struct reader_ctx *ctx) {
  const struct jetson_memory *memory = ctx->state;

  if (memory->unknown_unit)
    withhold(ctx, M_MEMORY_BUSY,
             "this release's activity monitor counts in an unknown unit");
  if (!wanted(ctx, M_SYSTEM_USED))
    return;
  read_meminfo(ctx, memory->chip);
  read_free_blocks(ctx);
  if (memory->chip->has_iram) {
    emit(ctx, M_IRAM_USED, nvmap_total(ctx, NVMAP "/iram"));
    emit(ctx, M_IRAM_TOTAL, iram_size(ctx));
  }
}

READER(jetson_memory, .name = "jetson-memory", JETSON_MODULE_MEMBERS,
       .metrics = METRICS(M_MEMORY_BUSY, M_CLOCK_MEMORY, M_MEMORY_USED,
                          M_SYSTEM_USED, M_SYSTEM_TOTAL, M_FREE_BLOCK_SIZE,
                          M_FREE_BLOCKS, M_IRAM_USED, M_IRAM_TOTAL,
                          M_NVMAP_POOL, M_MEMORY_FULL),
       .state_size = sizeof(struct jetson_memory), .scan = scan,
       .sample = sample, .read = read_memory);
