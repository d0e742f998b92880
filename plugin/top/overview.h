/* The first page: the devices, and their processes below them. */
#ifndef GPU_TOP_OVERVIEW_H
#define GPU_TOP_OVERVIEW_H

#include "plugin/top/screen.h"

void draw_overview(struct box box, struct screen *screen);

#endif
