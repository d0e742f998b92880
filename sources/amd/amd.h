/* What the parts of an AMD GPU's own reader have in common. */
#ifndef GPU_AMD_H
#define GPU_AMD_H

#include "sources/amd/gpu_metrics.h"
#include "sources/linux/runtime_pm.h"

/* A figure that all but never changes: it is read once after each scan. */
struct fixed {
  bool known;
  double number;
  struct cause cause;
};

enum { POOLS = 3 };

enum presence { UNTRIED, PRESENT, LACKING };

/* What is learnt about the chip is never unlearnt, so no failed read can move
 * a value to another name. */
struct amd_chip {
  uint64_t id; /* on the PCI bus, or 0 */
  bool apu;
  bool id_seen;      /* its PCI id has been checked */
  bool sensors_seen; /* hwmon has been listed */
  bool has_hotspot;  /* as cards do from Vega on */
};

struct amd {
  char hwmon[PATH_SIZE];
  struct amd_chip chip;
  bool has_model;
  struct runtime_pm pm;
  struct fixed top_clock, top_link_speed, pool_size[POOLS];

  /* Of the files that are sampled. */
  enum presence busy, memory_busy, video_busy, core_clock;

  /* The last good table. While it is stale it tells what the chip has, and
   * from_table() keeps its numbers from being sent. */
  struct gpu_metrics table;
  struct cause table_cause; /* its origin, or why it is stale */
  double table_fresh_until;

  struct counter ticks[FIELD_COUNT - F_TICKS];
};

/* Both are false until it is certain which it is. */
static inline bool is_apu(const struct amd *amd) { return amd->chip.apu; }
static inline bool is_card(const struct amd *amd) {
  return !amd->chip.apu && amd->chip.id_seen &&
         (amd->chip.sensors_seen || amd->table.format == 1);
}

/* Reads gpu_metrics, unless that has only just been done. */
void table_read(struct reader_ctx *ctx);

/* True if the chip was asked for one, and has never given one that we know. */
bool has_no_table(const struct reader_ctx *ctx);

/* Passes a number out of the table on to emit(): NAN if the table is stale. */
double from_table(struct reader_ctx *ctx, double number);

/* Emits the elements of a list that the chip has, labelled PREFIX0 and on. */
void emit_list(struct reader_ctx *ctx, enum metric metric, const char *prefix,
               enum field field, double factor);

/* Is the metric wanted, and not known yet? */
bool lacks(const struct reader_ctx *ctx, enum metric metric);

/* A text file that wakes the GPU; NULL if it failed or must be left alone. */
char *waking_text(struct reader_ctx *ctx, const char *name);

/* Emits and returns the figure, with `read` of that file if it is not known. */
double emit_fixed(struct reader_ctx *ctx, enum metric metric,
                  struct fixed *fixed,
                  double (*read)(struct reader_ctx *ctx, const char *file),
                  const char *file);

void activity_sample(struct reader_ctx *ctx);
void activity_read(struct reader_ctx *ctx);
void sensors_read(struct reader_ctx *ctx);
void throttling_sample(struct reader_ctx *ctx);
void throttling_read(struct reader_ctx *ctx);
void links_read(struct reader_ctx *ctx);

#endif
