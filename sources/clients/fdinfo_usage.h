/* One GPU's clients over time: their counters, turned into shares.
 *
 * A round is usage_begin(), usage_add() for each descriptor, and usage_end().
 * Shares are worked out for each client, so they do not fall when another
 * client leaves. They are NAN unless the round before was complete. An interval
 * is one round, unless usage_continue() joins several. */
#ifndef GPU_CLIENTS_FDINFO_USAGE_H
#define GPU_CLIENTS_FDINFO_USAGE_H

#include "sources/clients/fdinfo.h"

/* A percentage for each engine, in the order of `engine` in struct usage. */
struct load {
  double engine[FDINFO_ENGINES_MAX];
};

struct usage {
  size_t engines;
  char engine[FDINFO_ENGINES_MAX][FDINFO_NAME_SIZE];
  double cycle_hz[FDINFO_ENGINES_MAX]; /* rate of total_cycles, or 0 */

  struct client *client;
  size_t clients, capacity;

  bool complete;
  bool continues;       /* the next round belongs to the same interval */
  double start;         /* of the interval, or NAN */
  double time, elapsed; /* of this round, and since the one before */

  /* Of this round. */
  struct load busy;   /* of all clients */
  struct load at_max; /* their cycles, over those of the top clock */
  bool has_at_max;
  bool client_left; /* so its work since the round before is not in `busy` */
};

enum usage_result { USAGE_COUNTED, USAGE_DUPLICATE, USAGE_NO_ROOM };

void usage_begin(struct usage *usage, double now);

/* Gives the client's own load in the interval so far. `newborn` says that the
 * descriptor is known not to have been open at the last round. */
enum usage_result usage_add(struct usage *usage, const struct fdinfo *info,
                            bool newborn, struct load *load);

/* For a client that cannot be read: this round's sums become NAN. */
void usage_add_unknown(struct usage *usage);

/* `complete` says that the clients were read, and had their engines' times. */
void usage_end(struct usage *usage, bool complete);

/* Call this after a round that is not the last of its interval. */
void usage_continue(struct usage *usage);

void usage_free(struct usage *usage);

void load_add(struct load *sum, const struct load *load);

/* For a mean over time: adds `load`, weighted by its length. */
void load_add_seconds(struct load *sum, const struct load *load,
                      double seconds);
struct load load_mean(const struct load *sum, double seconds);

/* One engine's share. Some drivers add a job's time only when it ends, so a
 * long one can exceed the interval: the share stops at 100. */
double load_of(const struct load *load, size_t engine);

/* The highest load_of(); NAN if any is. */
double load_busiest(const struct load *load);

#endif
