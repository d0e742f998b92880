/* The names that the plugin sends, with their types, units and ranges. */
#ifndef GPU_CORE_CATALOGUE_H
#define GPU_CORE_CATALOGUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum group {
#define GROUP(id, ...) G_##id,
#include "sources/core/all.def"
  GROUP_COUNT
};

/* Packed, because every reader has a list of these. */
enum __attribute__((packed)) metric {
  M_NONE, /* ends a list */
#define METRIC(id, ...) M_##id,
#include "sources/core/all.def"
  METRIC_COUNT
};

#define METRICS(...) ((const enum metric[]){__VA_ARGS__, M_NONE})

enum {
  NAME_SIZE = 64,       /* of an instance or a name, with its NUL */
  LABEL_SIZE = 32,      /* of what stands for the "*" in a name */
  LONG_LABEL_SIZE = 51, /* the same, in gauge-info_* */
};

enum metric_flag {
  SENSOR = 1,      /* a reading of it shows that the GPU answers */
  ZERO_ASLEEP = 2, /* known to be 0 while the GPU is powered down */
  HIGHEST = 4,     /* the highest of its samples is sent, not their mean */
  NAMED = 8, /* it is 1 under one label at a time, such as a mode's name */
};

struct value_kind {
  char type[16]; /* a stock collectd GAUGE */
  char unit[8];
  double min, max;
};

/* It holds no pointers, since each one adds a relocation to gpu.so. */
struct metric_info {
  char name[37];
  uint8_t kind;  /* see kind_of() */
  uint8_t group; /* an enum group */
  uint8_t flags;
};

struct group_info {
  char name[23];
  bool on_by_default;
};

/* A percentage that the collector works out wherever both parts are given. */
struct ratio {
  enum metric percent, part, whole;
};

/* The collector sums the power to give the energy, if no reader counts that. */
struct supply {
  enum metric power, energy;
};

extern const struct ratio ratios[2];
extern const struct supply supplies[4];
extern const struct metric_info catalogue[METRIC_COUNT];
extern const struct group_info groups[GROUP_COUNT];

const struct value_kind *kind_of(enum metric metric);

static inline uint64_t group_bit(enum group group) {
  return UINT64_C(1) << group;
}

/* Writes the NAME part of an identifier. An empty label leaves the "*". */
void metric_name(char name[NAME_SIZE], enum metric metric, const char *label);

/* Tells whether "TYPE-NAME" is this metric's, and with which label. */
bool metric_matches(enum metric metric, const char *identifier,
                    char label[LONG_LABEL_SIZE]);

#endif
