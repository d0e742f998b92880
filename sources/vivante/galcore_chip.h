/* Which releases of galcore, and which of their cores, may be asked for a
 * register. Both the plugin and the galcore-idle bridge use this.
 *
 * Nothing here may be guessed. The ioctl has no stable layout: the command that
 * reads a register in 6.2.4.p4 writes one in 6.2.4.p1. And before 6.4.11, the
 * number of a missing core crashes the kernel. */
#ifndef GPU_VIVANTE_GALCORE_CHIP_H
#define GPU_VIVANTE_GALCORE_CHIP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GC_CALL_SIZE_MAX = 424, GC_CORES_MAX = 3 };

/* Of gcsHAL_INTERFACE. It is the same on 32-bit and 64-bit Arm. */
struct gc_layout {
  uint16_t size;
  uint8_t core_at, status_at, arguments_at; /* in bytes */
  uint8_t version_command, read_command;
  uint8_t type_3d, type_2d; /* the first also reaches an NPU */
  uint8_t slot_2d, slot_vg; /* in gc/info */
};

struct gc_release {
  char name[20];
  const struct gc_layout *layout;

  /* Some drivers of this name count the 2D core before a second 3D core or an
   * NPU, and others after it. */
  bool numbering_varies;
};

enum gc_kind { GC_3D, GC_NPU, GC_2D };

struct gc_chip {
  const struct gc_release *release;
  size_t cores;
  struct gc_core {
    const char *label; /* as in percent-engine_LABEL */
    enum gc_kind kind;
    uint32_t type, index; /* how the ioctl names it */
    uint64_t model;
  } core[GC_CORES_MAX];
};

/* Finds the release that gc/version begins with, or returns NULL. */
const struct gc_release *gc_find_release(const char *version);

/* Sets the cores of `chip->release` from gc/info, which it changes in place.
 * Returns NULL, or why no core may be asked. */
const char *gc_find_cores(char *info, struct gc_chip *chip);

bool gc_has_core(const struct gc_chip *chip, enum gc_kind kind);

#endif
