/* The releases whose nvgpu the warp-masks bridge was checked against. Both the
 * plugin and the bridge link this. */
#ifndef GPU_TEGRA_CHECKED_RELEASES_H
#define GPU_TEGRA_CHECKED_RELEASES_H

/* Gives 35 for "L4T 35.4.1". Gives 0 for a release that was not checked, and
 * for any other text. */
unsigned checked_l4t_major(const char *release);

#endif
