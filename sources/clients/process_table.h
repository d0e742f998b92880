/* Use by process: grouped by name, ranked, and cut to the top few.
 *
 * A reader keeps one census as its shared state, which lasts as long as the
 * daemon, and so do the names that it has given out. */
#ifndef GPU_PROCESSES_CENSUS_H
#define GPU_PROCESSES_CENSUS_H

#include "sources/clients/fdinfo_usage.h"
#include "sources/util/label.h"
#include "sources/core/context.h"

struct user {
  unsigned pid;
  char name[NAME_SIZE]; /* set it only if the driver gives it */
  double memory;
  struct load load;
  bool ranked;
};

/* A row of a driver's own table of processes. */
struct holding {
  unsigned pid;
  char name[NAME_SIZE];
  double bytes;
};

struct census {
  struct user *user;
  size_t users, capacity;
  struct cause trouble;

  struct labels labels;
  char name[LABELS_MAX][NAME_SIZE]; /* that each label was made from */
};

/* The name is `length` bytes, less the spaces that pad it on the left. */
struct holding holding_of(uint64_t pid, const char *name, size_t length,
                          double bytes);

void census_begin(struct census *census);

/* NULL if the process has no entry. */
struct user *census_find(struct census *census, unsigned pid);

/* The process's entry, which starts as zeros. NULL, and a census that will send
 * nothing, if there is no memory. */
struct user *census_user(struct census *census, unsigned pid);

void census_add(struct census *census, const struct holding *holding);

/* For a process whose use cannot be read. It costs its own name, and `other`.
 */
void census_add_unknown(struct census *census, unsigned pid);

/* Names the processes and merges those of one name. Call it once, after the
 * last entry. */
void census_group(struct probe *p, struct census *census);

/* Emits M_PROCESS_BUSY or M_PROCESS_MEMORY. */
void census_emit(struct probe *p, struct census *census, enum metric metric);

/* Emits `other` alone: NAN when there is no census, 0 when nobody is in it. */
void census_emit_other(struct probe *p, enum metric metric, double number);

/* The whole `read` of a reader whose shared state is a census. `take` adds each
 * row of a table, or returns false. */
void census_of_table(struct probe *p,
                     bool (*take)(struct probe *p, struct census *census));

/* Fit to be a reader's `close_shared`. */
void census_free(void *census);

#endif
