/* One GPU's clients over time: their counters, turned into shares.
 *
 * A round is usage_begin(), usage_add() for each descriptor, and usage_end().
 * Shares are worked out client by client, so one that leaves takes nothing from
 * the rest. They are NAN unless the round before was complete. */
#ifndef GPU_CLIENTS_FDINFO_USAGE_H
#define GPU_CLIENTS_FDINFO_USAGE_H

#include "sources/clients/fdinfo.h"

/* Percent of the interval for each of a `struct usage`'s engines. */
struct load {
  double engine[FDINFO_ENGINES_MAX];
};

struct usage {
  size_t engines;
  char engine[FDINFO_ENGINES_MAX][FDINFO_NAME_SIZE];
  double cycle_hz[FDINFO_ENGINES_MAX]; /* of total_cycles; 0 until measured */

  struct client *client;
  size_t clients, capacity;

  bool complete;
  double time, elapsed;

  struct load busy;   /* of all clients, this round */
  struct load at_max; /* their cycles, over those of the top clock */
  bool has_at_max;
};

enum usage_result { USAGE_COUNTED, USAGE_DUPLICATE, USAGE_NO_ROOM };

void usage_begin(struct usage *usage, double now);

/* Gives the client's own load. `newborn` says that the descriptor is known not
 * to have been open at the last round. */
enum usage_result usage_add(struct usage *usage, const struct fdinfo *info,
                            bool newborn, struct load *load);

/* For a client that cannot be read: this round's sums become NAN. */
void usage_add_unknown(struct usage *usage);

/* `complete` says that the clients were read, and had their engines' times. */
void usage_end(struct usage *usage, bool complete);

void usage_free(struct usage *usage);

void load_add(struct load *sum, const struct load *load);

/* One engine's share. Some drivers add a job's time only when it ends, so a
 * long one can exceed the interval: the share stops at 100. */
double load_of(const struct load *load, size_t engine);

/* The highest load_of(); NAN if any is. */
double load_busiest(const struct load *load);

#endif
