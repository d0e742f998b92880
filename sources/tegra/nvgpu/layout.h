/* Finds the registers that hold each SM's mask of valid warps. Whatever is not
 * known ends the bridge, through serve_fail(). */
#ifndef GPU_TEGRA_NVGPU_LAYOUT_H
#define GPU_TEGRA_NVGPU_LAYOUT_H

#include "sources/bridge/serve/node.h"

enum { SMS_MAX = 16, MASK_WORDS_MAX = 4 };

struct layout {
  unsigned sms;
  unsigned warps_per_sm; /* the most that fit */
  unsigned mask_words;
  uint32_t mask_offset[SMS_MAX]; /* of each mask's first word */
};

/* Asks the control node, which powers the GPU up. Each offset is on the
 * driver's allow-list, and belongs to an SM that this GPU has. */
void layout_find(struct layout *layout, const struct node *control,
                 unsigned l4t_major);

#endif
