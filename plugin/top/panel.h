/* One device: its title, its charts and its readings. */
#ifndef GPU_TOP_PANEL_H
#define GPU_TOP_PANEL_H

#include "plugin/top/model.h"

void draw_panel(struct box box, const struct model *model,
                const struct shown_device *device, bool is_marked);

void draw_title(struct pen pen, const struct shown_device *device,
                bool is_marked);

void draw_history(struct box box, const struct model *model,
                  const struct shown_device *device, enum figure figure);

#endif
