/* Tells from a thermal zone's type what the zone measures.
 *
 * Each vendor spells types in its own way: gpu-thermal, gpu_thermal_zone,
 * thermal_gpu, GPU-therm, gpuss-0-usr, g3d-thermal. So a type is judged by the
 * words in it. The words come from the Arm device trees of Linux 7.2, and from
 * the kernels of NXP, Allwinner, SpacemiT, MediaTek and Qualcomm. */
#ifndef GPU_LINUX_ZONE_NAMES_H
#define GPU_LINUX_ZONE_NAMES_H

#include <stdbool.h>

enum zone_subject {
  ZONE_GPU,
  ZONE_NPU,
  ZONE_CHIP, /* the chip as a whole */
  ZONE_CPU,
  ZONE_UNKNOWN,
  ZONE_OFF_CHIP, /* a battery, a regulator, the case and so on */
};

enum zone_subject zone_subject(const char *type);

/* Orders two zones with the same subject: first a type with no number in it,
 * then by number. So the order does not depend on which was registered first.
 */
bool zone_precedes(const char *type, const char *other);

#endif
