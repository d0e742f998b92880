/* The idle register, which every Vivante core has. The bits are from etnaviv's
 * state_hi.xml.h. A bit says whether a unit has work at this instant, and not
 * how much of the unit that work uses. */
#ifndef GPU_VIVANTE_IDLE_REGISTER_H
#define GPU_VIVANTE_IDLE_REGISTER_H

#include <stdbool.h>
#include <stdint.h>

enum { IDLE_REGISTER = 0x4 };

enum {
  UNIT_PIXELS = 1 << 2,  /* PE */
  UNIT_SHADERS = 1 << 3, /* SH */
  UNIT_NEURAL = 1 << 17, /* NN */
  UNIT_TENSOR = 1 << 18, /* TP */
};

enum { NPU_UNITS = 3 };

/* As in percent-block_npu_LABEL. */
static const struct npu_unit {
  char label[8];
  uint32_t bit;
} npu_units[NPU_UNITS] = {{"neural", UNIT_NEURAL},
                          {"tensor", UNIT_TENSOR},
                          {"shaders", UNIT_SHADERS}};

/* In the register a set bit is an idle unit. The front end (bit 0) is ignored
 * because it polls between jobs. The memory controller (bit 14) is ignored
 * because both drivers ignore it. Bit 31 is not a unit. */
#define ALL_UNITS UINT32_C(0x7fffbffe)

/* The GC300 and GC600 have a clear bit for each unit that they lack. */
#define UNITS_OF_SMALL_CORES UINT32_C(0xfe)

static inline uint32_t working_units(uint64_t model, uint32_t idle) {
  bool is_small = model == 0x300 || model == 0x600;

  return ~idle & (is_small ? UNITS_OF_SMALL_CORES : ALL_UNITS);
}

#endif
