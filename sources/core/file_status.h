/* What each file did when it was last read, so that the log can speak on change
 * only. The policy:
 *
 * - A file that never was there is normal: nothing is logged, and it is looked
 *   for again only at rediscovery.
 * - "No reading just now" is normal too, as from a gated sensor: one line of
 *   information, and none when it ends.
 * - Missing rights are told once for the whole GPU, by the collector.
 * - Files that go with their GPU are not told of: the collector tells of that.
 * - Anything else is one warning, and one line when the file answers again.
 */
#ifndef GPU_LEDGER_H
#define GPU_LEDGER_H

#include "sources/core/log.h"
#include "sources/core/values.h"

enum { LEDGER_MAX = 2048 };

struct ledger_entry {
  size_t size; /* of the path, with its NUL */
  enum fault fault, told;
  const char *reason;
  bool existed, warned;
  bool tried; /* since the last rediscovery */
  char path[];
};

struct ledger {
  struct ledger_entry **entry;
  size_t count, capacity;
  size_t next; /* files come in the same order each time: look here first */

  /* For the collector to take and clear. */
  bool vanished;        /* a file that existed is gone: time to rediscover */
  struct cause blocked; /* a file newly out of reach for want of rights */
};

/* An entry lasts as long as the ledger. NULL if there is no room for it. */
struct ledger_entry *ledger_entry(struct ledger *ledger, const char *path);

/* Logs what has changed since the last call. True if a file has begun to fail.
 */
bool ledger_settle(struct ledger *ledger, struct notes *notes, double now);

/* Has a file gone or broken since the last ledger_settle()? */
bool ledger_has_losses(const struct ledger *ledger);

/* Takes those files as not read, so that neither loss nor return is logged. */
void ledger_forget_losses(struct ledger *ledger);

/* At rediscovery: has absent files tried again. */
void ledger_renew(struct ledger *ledger);

void ledger_free(struct ledger *ledger);

#endif
