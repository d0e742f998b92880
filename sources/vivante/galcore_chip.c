/* Written from NXP's releases, 6.2.4.p2.3 to 6.4.11.p3.2. To add one, compile
 * its gc_hal_driver.h for the layout, and read gckDEVICE_Dispatch() and the
 * calls of gckDEVICE_AddCore() for the numbering of its cores. */
#include "sources/vivante/galcore_chip.h"

#include "sources/util/parse.h"

#include <string.h>

#define UNKNOWN_CORES "gc/info lists cores whose numbers are not known for sure"

/* Bits 24 to 27 of the product register: 0 is a GC, and 5 a VIP. */
#define IS_NPU(product) (((product) >> 24 & 0xf) == 5)

static const struct gc_layout from_6_2_4 = {.size = 400,
                                            .core_at = 8,
                                            .status_at = 12,
                                            .arguments_at = 40,
                                            .version_command = 41,
                                            .read_command = 22,
                                            .type_3d = 1,
                                            .type_2d = 2,
                                            .slot_2d = 8,
                                            .slot_vg = 9};

static const struct gc_layout from_6_4_0 = {.size = 424,
                                            .core_at = 8,
                                            .status_at = 12,
                                            .arguments_at = 32,
                                            .version_command = 1,
                                            .read_command = 29,
                                            .type_3d = 2,
                                            .type_2d = 3,
                                            .slot_2d = 8,
                                            .slot_vg = 9};

static const struct gc_layout from_6_4_11 = {.size = 384,
                                             .core_at = 12,
                                             .status_at = 16,
                                             .arguments_at = 40,
                                             .version_command = 1,
                                             .read_command = 29,
                                             .type_3d = 2,
                                             .type_2d = 3,
                                             .slot_2d = 16,
                                             .slot_vg = 20};

static const struct gc_release releases[] = {
    {"6.2.4.p2.163672", &from_6_2_4},
    {"6.2.4.p4.190076", &from_6_2_4},
    {"6.4.0.p2.234062", &from_6_4_0, .numbering_varies = true},
    {"6.4.3.p0.286725", &from_6_4_0},
    {"6.4.3.p1.305572", &from_6_4_0},
    {"6.4.3.p2.336687", &from_6_4_0},
    {"6.4.3.p4.398061", &from_6_4_0},
    {"6.4.11.p1.608260", &from_6_4_11},
    {"6.4.11.p1.658245", &from_6_4_11},
    {"6.4.11.p2.684571", &from_6_4_11},
    {"6.4.11.p2.711242", &from_6_4_11},
    {"6.4.11.p2.745085", &from_6_4_11},
    {"6.4.11.p3.1049711", &from_6_4_11},
};

/* The community's copy of a release has the suffix +fslc, and the same ioctl.
 */
const struct gc_release *gc_find_release(const char *version) {
  for (size_t i = 0; i < sizeof releases / sizeof *releases; i++) {
    const char *rest = version;

    if (!take_text(&rest, releases[i].name))
      continue;
    if (starts_with(rest, "+fslc"))
      rest += strlen("+fslc");
    if (*rest == ' ' || at_end(rest))
      return &releases[i];
  }
  return NULL;
}

bool gc_has_core(const struct gc_chip *chip, enum gc_kind kind) {
  for (size_t i = 0; i < chip->cores; i++)
    if (chip->core[i].kind == kind)
      return true;
  return false;
}

/* Steps over the next line that is not blank, if it is "KEY : NUMBER". */
static bool take_line(char **text, const char *key,
                      bool (*take)(const char **, uint64_t *),
                      uint64_t *number) {
  const char *line = next_line(text);

  while (line && at_end(line))
    line = next_line(text);
  return line && take_text(&line, key) && take_text(&line, ":") &&
         take(&line, number) && at_end(line);
}

/* The ioctl finds a 3D core or NPU by its slot in some releases, and by its
 * place among the cores in others. Those agree if the slots have no gap. NXP's
 * chips have at most two such cores, and one 2D core. */
static bool add_core(struct gc_chip *chip, uint64_t slot, uint64_t model,
                     uint64_t product) {
  const struct gc_layout *layout = chip->release->layout;
  struct gc_core core = {"3d", GC_3D, layout->type_3d, (uint32_t)slot, model};
  bool is_2d_or_vg = slot == layout->slot_2d || slot == layout->slot_vg;

  if (is_2d_or_vg ? chip->release->numbering_varies && chip->cores > 1 &&
                        chip->core[1].kind != GC_2D
                  : slot != chip->cores || slot > 1)
    return false;
  if (slot == layout->slot_vg) /* its half of the driver has other commands */
    return true;
  if (gc_has_core(chip, GC_2D) ||
      (IS_NPU(product) && gc_has_core(chip, GC_NPU)))
    return false;
  if (slot == layout->slot_2d) {
    core = (struct gc_core){"2d", GC_2D, layout->type_2d, 0, model};
  } else if (IS_NPU(product)) {
    core.label = "npu";
    core.kind = GC_NPU;
  } else if (gc_has_core(chip, GC_3D)) {
    core.label = "3d_1";
  }
  chip->core[chip->cores++] = core;
  return true;
}

const char *gc_find_cores(char *info, struct gc_chip *chip) {
  chip->cores = 0;
  while (!at_end(info)) {
    uint64_t slot, model, product, unused;

    if (!take_line(&info, "gpu", take_u64, &slot) ||
        !take_line(&info, "model", take_hex, &model) ||
        !take_line(&info, "revision", take_hex, &unused) ||
        !take_line(&info, "product", take_hex, &product) ||
        !take_line(&info, "eco", take_hex, &unused) ||
        !add_core(chip, slot, model, product)) {
      chip->cores = 0;
      break;
    }
  }
  return chip->cores ? NULL : UNKNOWN_CORES;
}
