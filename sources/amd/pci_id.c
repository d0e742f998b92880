/* The ids are from amdgpu_drv.c and radeon's drm_pciids.h. The driver has no
 * list for chips after RDNA 2, so those rows are wide ranges. */
#include "sources/amd/pci_id.h"

#include <stdio.h>
#include <string.h>

#define OLD_CARD (CHIP_BEFORE_VEGA | CHIP_PCIE_COUNTERS)

/* The first row that matches is used. Rows with one name have the same traits.
 */
static const struct pci_id_range {
  uint16_t first, last;
  char name[20];
  unsigned traits;
} ranges[] = {
    {0x1304, 0x131d, "Kaveri", CHIP_APU | CHIP_BEFORE_VEGA},
    {0x13db, 0x13fe, "Cyan Skillfish", CHIP_APU | CHIP_RDNA},
    {0x15d8, 0x15dd, "Raven or Picasso", CHIP_APU | CHIP_RAVEN},
    {0x1636, 0x1638, "Renoir or Cezanne", CHIP_APU},
    {0x1681, 0x1681, "Rembrandt", CHIP_APU | CHIP_RDNA},
    {0x1000, 0x1fff, "APU", CHIP_APU},
    {0x6640, 0x665f, "Bonaire", OLD_CARD | CHIP_SLOW_POWER},
    {0x66a0, 0x66af, "Vega 20", CHIP_PCIE_COUNTERS | CHIP_XGMI_EVENTS},
    {0x67a0, 0x67bf, "Hawaii", OLD_CARD | CHIP_SLOW_POWER},
    {0x67c0, 0x67ff, "Polaris", OLD_CARD},
    {0x6860, 0x687f, "Vega 10", CHIP_PCIE_COUNTERS},
    {0x6920, 0x693f, "Tonga", OLD_CARD | CHIP_SLOW_POWER},
    {0x6980, 0x699f, "Polaris", OLD_CARD},
    {0x69a0, 0x69af, "Vega 12", CHIP_PCIE_COUNTERS},
    {0x7300, 0x730f, "Fiji", OLD_CARD | CHIP_SLOW_POWER},
    {0x3000, 0x72ff, "Radeon before Vega", OLD_CARD},
    {0x7388, 0x7390, "Arcturus", CHIP_PCIE_COUNTERS | CHIP_XGMI_EVENTS},
    {0x7408, 0x7410, "Aldebaran",
     CHIP_PCIE_COUNTERS | CHIP_COUNTS_ACTIVE_CORES},
    {0x7310, 0x743f, "RDNA 1 or 2", CHIP_RDNA},
    {0x74a0, 0x74a0, "MI300A",
     CHIP_APU | CHIP_MAY_LACK_VRAM | CHIP_COUNTS_ACTIVE_CORES},
    {0x74a1, 0x74bf, "MI300 series", CHIP_COUNTS_ACTIVE_CORES},
    {0x7440, 0x759f, "RDNA 3 or 4", CHIP_RDNA | CHIP_RDNA3_CARD},
    {0x9400, 0x95ff, "Radeon before Vega", OLD_CARD},
    {0x9610, 0x99ff, "APU before Vega", CHIP_APU | CHIP_BEFORE_VEGA},
};

static bool is_missing(const struct reader_ctx *ctx) {
  return file_fault(ctx) == FAULT_ABSENT || file_fault(ctx) == FAULT_VANISHED;
}

bool pci_id_read(struct reader_ctx *ctx, uint64_t *id) {
  static const char key[] = "PCI_ID=1002:";
  const char *text = file_line(ctx, ctx->gpu->dir, "device");

  if (text && take_text(&text, "0x") && take_hex(&text, id) && at_end(text))
    return true;
  *id = 0;
  if (text)
    file_reject(ctx, FAULT_MALFORMED, "it is not a PCI id");

  bool missing = is_missing(ctx);

  text = file_text(ctx, ctx->gpu->dir, "uevent");
  if (!text)
    return missing && is_missing(ctx);
  text = strstr(text, key);
  return text && take_text(&text, key) && take_hex(&text, id);
}

static const struct pci_id_range *find_id(uint64_t id) {
  for (size_t i = 0; i < COUNT_OF(ranges); i++)
    if (id >= ranges[i].first && id <= ranges[i].last)
      return &ranges[i];
  return NULL;
}

static bool is_named(const char *model, const char *name) {
  return starts_with(model, name) && starts_with(model + strlen(name), " ID ");
}

static const struct pci_id_range *find_model(const char *model) {
  for (size_t i = 0; i < COUNT_OF(ranges); i++)
    if (is_named(model, ranges[i].name))
      return &ranges[i];
  return NULL;
}

bool pci_id_has(uint64_t id, unsigned traits) {
  const struct pci_id_range *range = find_id(id);

  return range && (range->traits & traits);
}

const char *pci_id_name(uint64_t id) {
  const struct pci_id_range *range = find_id(id);

  return range ? range->name : NULL;
}

/* One name covers many chips, so the ID follows it. */
void set_model_from_id(struct reader_ctx *ctx, uint64_t id) {
  const char *name = pci_id_name(id);
  char model[NAME_SIZE];

  if (!name)
    return;
  snprintf(model, sizeof model, "%s ID %04x", name, (unsigned)id);
  set_model(ctx, model);
}

bool model_has(const char *model, unsigned traits) {
  const struct pci_id_range *range = find_model(model);

  return range && (range->traits & traits);
}

bool model_lacks(const char *model, unsigned traits) {
  const struct pci_id_range *range = find_model(model);

  return range && !(range->traits & traits);
}
