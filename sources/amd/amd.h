/* The state and functions that the files of the amdgpu reader share. */
#ifndef GPU_AMD_H
#define GPU_AMD_H

#include "sources/amd/formats.h"
#include "sources/amd/gpu_metrics.h"
#include "sources/amd/pci_id.h"
#include "sources/linux/runtime_pm.h"

#define XDNA_DRIVER "amdxdna"

/* A value that almost never changes, and so is read only once after each scan.
 */
struct cached_value {
  bool known;
  double number;
  struct cause cause;
};

/* A 32-bit counter of the firmware, extended so that it does not wrap. */
struct wide_counter {
  double last; /* reading */
  double wraps;
};

/* The known samples of gpu_busy_percent in this interval. */
struct load_samples {
  unsigned count;
  unsigned unsent; /* samples of 100 that load_check_read() must decide on */
  double sum;
  double lowest_clock; /* NAN if any of the clocks is unknown */
  double highest_clock;
  bool memory_was_used;
};

struct load_check {
  struct load_samples samples;
  struct cause busy_cause, clock_cause; /* of the last sample */
  bool has_varied;   /* the file has shown a number below 100 */
  bool contradicted; /* by other readings, in the last interval */
  double contradicted_since;
};

enum { VRAM, VISIBLE_VRAM, GTT, POOLS };

enum presence { NOT_TRIED, PRESENT, MISSING };

/* Once a fact about the chip is known, it is kept. So a failed read cannot give
 * a value another name, such as power-gpu for power-shared. */
struct amd_chip {
  uint64_t id; /* the PCI device id, or 0 */
  bool apu;
  bool id_seen;      /* its PCI id has been checked */
  bool sensors_seen; /* hwmon has been listed */
  bool has_hotspot;  /* true for cards from Vega on */
};

struct amd {
  char hwmon[PATH_SIZE];
  struct amd_chip chip;
  bool has_model;
  bool has_npu; /* it has had its driver, or has been seen at work */
  struct runtime_pm pm;
  struct cached_value top_clock, top_link_speed, pool_size[POOLS];
  struct cached_value hotspot_limit;
  struct load_check load_check;

  /* Whether each of the sampled files exists. */
  enum presence busy, memory_busy, video_busy, core_clock;

  /* The last table that was decoded. If a later read fails, it still shows
   * which fields the chip has, but from_table() does not pass its numbers on.
   */
  struct gpu_metrics table;
  struct cause table_cause; /* its origin, or why it is stale */
  double table_fresh_until;
  bool table_tried;

  struct counter ticks[FIELD_COUNT - F_TICKS];
  struct wide_counter totals[FIELD_COUNT];
};

/* Both are false until the kind of GPU is known for certain. */
static inline bool is_apu(const struct amd *amd) { return amd->chip.apu; }
static inline bool is_card(const struct amd *amd) {
  return !amd->chip.apu && amd->chip.id_seen &&
         (pci_id_name(amd->chip.id) || amd->chip.sensors_seen ||
          amd->table.format == 1);
}

static inline bool chip_has(const struct amd *amd, unsigned traits) {
  return pci_id_has(amd->chip.id, traits);
}

/* Reads gpu_metrics, unless it was read a moment ago. */
void table_read(struct reader_ctx *ctx);

/* True if gpu_metrics has been tried, and has never held a table that we can
 * decode. */
bool has_no_table(const struct reader_ctx *ctx);

/* Wrap each number from the table in this before emit(). It names the table as
 * the cause, and returns NAN if the last read of the table failed. */
double from_table(struct reader_ctx *ctx, double number);

/* Emits each known element of a list, labelled PREFIX0, PREFIX1 and so on. */
void emit_list(struct reader_ctx *ctx, enum metric metric, const char *prefix,
               enum field field, double factor);

/* from_table() for a running total that the firmware keeps in 32 bits. */
double table_total(struct reader_ctx *ctx, enum field field);

/* Is the metric wanted, and not known yet? */
bool still_needed(const struct reader_ctx *ctx, enum metric metric);

/* Call this after a read. amdgpu has files for sensors that a chip lacks, and
 * fails each read of them with EINVAL or ENODATA. This marks them as absent. */
void notice_unsupported(struct reader_ctx *ctx);

/* waking_number(), followed by notice_unsupported(). */
double sensor_number(struct reader_ctx *ctx, const char *dir, const char *name);

/* Reads a text file that wakes the GPU. Returns NULL if the read fails, or is
 * not allowed now. */
char *waking_text(struct reader_ctx *ctx, const char *name);

/* Emits and returns the cached value. If there is none, calls `read` first. */
double emit_cached(struct reader_ctx *ctx, enum metric metric,
                   struct cached_value *cached,
                   double (*read)(struct reader_ctx *ctx, const char *file),
                   const char *file);

struct dpm_clock read_clock_levels(struct reader_ctx *ctx, const char *name);

#define NO_CARD_POWER                                                          \
  "the driver says 0 W, which means that it has no measurement"

/* A card's power from hwmon. emit_card_watts() withholds a 0. */
double card_watts(struct reader_ctx *ctx, const char *hwmon);
void emit_card_watts(struct reader_ctx *ctx, double watts);

/* Emits a sample of gpu_busy_percent, which must be the file that was read
 * last. A doubtful 100 is kept for load_check_read() instead. */
void load_check_sample(struct reader_ctx *ctx, double busy, double memory_busy,
                       double clock);
void load_check_read(struct reader_ctx *ctx);

void activity_sample(struct reader_ctx *ctx);
void activity_read(struct reader_ctx *ctx);
void npu_scan(struct reader_ctx *ctx);
void npu_sample(struct reader_ctx *ctx);
void sensors_read(struct reader_ctx *ctx);
void throttling_sample(struct reader_ctx *ctx);
void throttling_read(struct reader_ctx *ctx);
void links_read(struct reader_ctx *ctx);

#endif
