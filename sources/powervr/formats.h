/* Parsers for the text files of Imagination's driver, the DDK. They recognize a
 * format by its lines, not by the driver's release.
 *
 * Each changes its text in place, and returns NULL or the reason for refusing
 * it. A figure that the text does not give is NAN. */
#ifndef GPU_POWERVR_FORMATS_H
#define GPU_POWERVR_FORMATS_H

#include "sources/core/catalogue.h"

#define PVR_DEVICES_MAX 16
#define PVR_MASTERS_MAX 16

enum { PVR_COUNTS = 9 };

struct pvr_count {
  const char *key;
  enum metric metric;
};

extern const struct pvr_count pvr_counts[PVR_COUNTS];

/* Percentages of the time since the file was last read, as printed: they are
 * above 100 where the driver's arithmetic has overflowed. */
struct pvr_load {
  bool listed; /* the text has a "GPU Utilisation" line, which may say "-" */
  double busy;
  double window; /* seconds, where the driver states it */
  size_t masters;
  struct pvr_master {
    char name[8];
    double busy;
  } master[PVR_MASTERS_MAX];
};

enum pvr_health {
  PVR_HEALTH_UNKNOWN,
  PVR_HEALTHY,
  PVR_NOT_RESPONDING,
  PVR_DOWN
};

struct pvr_device {
  int index, minor; /* of gpuNN/ and of its DRM node; -1 before DDK 1.17 */
  enum pvr_health health;
  char firmware[64]; /* its state in the driver's words; printable ASCII */
  bool booted;       /* this kernel has started the firmware */
  bool is_host;      /* the driver is not a guest in a virtual machine */
  double count[PVR_COUNTS];
  struct pvr_load load;
};

struct pvr_status {
  bool driver_bad;
  size_t devices;
  struct pvr_device device[PVR_DEVICES_MAX];
};

/* Bytes, for all the driver's GPUs together. */
struct pvr_memory {
  double allocated, imported;
};

const char *pvr_parse_status(char *text, struct pvr_status *status);
const char *pvr_parse_utilisation(char *text, struct pvr_load *load);
const char *pvr_parse_driver_stats(char *text, struct pvr_memory *memory);

#endif
