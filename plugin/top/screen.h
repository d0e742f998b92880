/* What the user has chosen to see, and the keys that change it. */
#ifndef GPU_TOP_SCREEN_H
#define GPU_TOP_SCREEN_H

#include "plugin/top/feed.h"
#include "plugin/top/processes.h"

enum page {
  PAGE_OVERVIEW,
  PAGE_PROCESSES,
  PAGE_WHY,
  PAGE_VALUES,
  PAGE_LOG,
  PAGE_HELP
};

struct screen {
  const struct model *model;
  struct feed *feed;
  char machine[MESSAGE_SIZE]; /* its name */
  const char *config_warning; /* may be empty */

  enum page page;
  struct process_order order;
  int most_processes; /* that there have been at one time */

  /* Keys move these freely. Drawing brings them back into range. */
  int selected; /* a device */
  int scroll;   /* rows */
};

void screen_init(struct screen *screen, const struct setup *setup,
                 const struct model *model, struct feed *feed);

/* The caller holds the model's lock. */
void screen_draw(struct screen *screen);

/* Takes a key of ncurses. Returns false if it means to quit. */
bool screen_press(struct screen *screen, int key);

#endif
