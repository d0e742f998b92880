/* What the PCI device id tells about an AMD chip. */
#ifndef GPU_AMD_PCI_ID_H
#define GPU_AMD_PCI_ID_H

#include "sources/core/file.h"

enum chip_trait {
  CHIP_APU = 1 << 0,
  CHIP_BEFORE_VEGA = 1 << 1,
  CHIP_RDNA = 1 << 2,
  CHIP_RDNA3_CARD = 1 << 3,    /* or a later one */
  CHIP_RAVEN = 1 << 4,         /* also Picasso and Raven 2 */
  CHIP_SLOW_POWER = 1 << 5,    /* a read of its power takes 0.5 to 5 s */
  CHIP_PCIE_COUNTERS = 1 << 6, /* pcie_replay_count is not a stub */
  CHIP_XGMI_EVENTS = 1 << 7,
  CHIP_MAY_LACK_VRAM = 1 << 8,
  CHIP_COUNTS_ACTIVE_CORES = 1 << 9, /* for rocprofiler */
};

/* Reads the id, which does not wake the GPU. Returns false if it should be
 * tried again later. A copy of sysfs may have no file with the id: the result
 * is then true, with an id of 0. */
bool pci_id_read(struct reader_ctx *ctx, uint64_t *id);

/* Does the chip have any of these traits? False for an unknown id. */
bool pci_id_has(uint64_t id, unsigned traits);

/* The chip's code name or generation, or NULL. */
const char *pci_id_name(uint64_t id);

/* Sets a model such as "Polaris ID 67df", if the ID is known. */
void set_model_from_id(struct reader_ctx *ctx, uint64_t id);

/* For a reader's `unsupported`, which has only the GPU's model. Both are false
 * unless the model came from set_model_from_id(). */
bool model_has(const char *model, unsigned traits);
bool model_lacks(const char *model, unsigned traits);

#endif
