/* The pages of text. Each brings `scroll` back to within its length. */
#ifndef GPU_TOP_PAGES_H
#define GPU_TOP_PAGES_H

#include "plugin/top/model.h"

/* The values that are unknown, with the reasons. */
void draw_why_page(struct box box, const struct shown_device *device,
                   int *scroll);

/* The values that are known, with their origins. */
void draw_values_page(struct box box, const struct shown_device *device,
                      int *scroll);

void draw_log_page(struct box box, const struct model *model, int *scroll);
void draw_help_page(struct box box, int *scroll);

/* As much of one message as fits in a row. */
void draw_message(struct box box, const struct message *message);

#endif
