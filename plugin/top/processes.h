/* The table of the processes on all devices. */
#ifndef GPU_TOP_PROCESSES_H
#define GPU_TOP_PROCESSES_H

#include "plugin/top/model.h"

/* In the order in which the sort key goes through them. */
enum process_column {
  COLUMN_BUSY,
  COLUMN_MEMORY,
  COLUMN_NAME,
  COLUMN_PID,
  COLUMN_DEVICE,
  COLUMN_COUNT
};

/* Unless it is reversed, the largest figure or the first name is at the top. */
struct process_order {
  enum process_column column;
  bool reversed;
};

/* Sets the options under which the collector reports each process. */
void processes_switch_on(struct settings *settings);

int count_processes(const struct model *model);

/* Brings `scroll` back to within the table. */
void draw_processes(struct box box, const struct model *model,
                    struct process_order order, int *scroll);

#endif
