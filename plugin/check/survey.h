/* Finds the GPUs, and what each group could give on them, without measuring.
 * The readers look for their files as in the plugin, and then run once on a
 * dry machine. */
#ifndef GPU_CHECK_SURVEY_H
#define GPU_CHECK_SURVEY_H

#include "plugin/check/dry_machine.h"
#include "plugin/collector/inventory.h"

/* For a group that is switched on. */
struct group_survey {
  bool available; /* some of its values have a source that this user can read */
  struct obstacle obstacle; /* the first right or bridge that others lack */
  char never[MESSAGE_SIZE]; /* why this GPU cannot give it, if that is known */
};

struct gpu_survey {
  const struct device *device;
  char model[NAME_SIZE];
  struct group_survey group[GROUP_COUNT];
};

struct zone {
  char dir[PATH_SIZE];
  char type[NAME_SIZE];
};

struct survey {
  struct dry_machine dry;
  struct discovery discovery;
  struct inventory inventory;
  struct gpu_survey *gpu; /* one for each device of the inventory */
  struct zone *zone;      /* listed only if ThermalZone is set */
  size_t zones;
};

/* Returns false if a driver has not answered within `seconds`. The survey must
 * then be neither used nor freed. */
bool survey_run(struct survey *survey, const struct setup *setup,
                double seconds);

#endif
