/* Use by process: grouped by name, ranked, and cut to the top few.
 *
 * A reader that emits a table has a struct process_labels as its history. */
#ifndef GPU_CLIENTS_PROCESS_TABLE_H
#define GPU_CLIENTS_PROCESS_TABLE_H

#include "sources/clients/container_name.h"
#include "sources/clients/fdinfo_usage.h"
#include "sources/clients/process_labels.h"
#include "sources/core/context.h"

struct process_use {
  unsigned pid;
  char name[NAME_SIZE]; /* set it only if the driver gives it */
  double memory;
  struct load load;
  bool ranked;
};

/* A row of a driver's own table of processes. */
struct client_row {
  unsigned pid;
  char name[NAME_SIZE];
  double bytes;
};

struct process_table {
  struct process_use *process;
  size_t count, capacity;
  struct cause failure; /* if it has a fault, nothing is sent */
  struct containers containers;
};

/* The name is `length` bytes, without the spaces that pad it on the left. */
struct client_row client_row_make(uint64_t pid, const char *name, size_t length,
                                  double bytes);

void process_table_begin(struct process_table *table);

/* NULL if the process has no entry. */
struct process_use *process_table_find(struct process_table *table,
                                       unsigned pid);

/* The process's entry, which starts as zeros. If there is no memory it returns
 * NULL, and the table will send nothing. */
struct process_use *process_table_entry(struct process_table *table,
                                        unsigned pid);

void process_table_add(struct process_table *table,
                       const struct client_row *row);

/* For a process whose use cannot be read. Its own values and `other` are then
 * unknown.
 */
void process_table_add_unknown(struct process_table *table, unsigned pid);

/* Names the processes and merges those of one name. Call it once, after the
 * last entry. */
void process_table_group(struct reader_ctx *ctx, struct process_table *table);

/* Emits M_PROCESS_BUSY or M_PROCESS_MEMORY. */
void process_table_emit(struct reader_ctx *ctx, struct process_table *table,
                        enum metric metric);

/* Emits `other` alone: NAN if there is no table, and 0 if the table is empty.
 */
void process_emit_other(struct reader_ctx *ctx, enum metric metric,
                        double number);

enum fill_result { FILL_DONE, FILL_FAILED, FILL_WITHHELD };

/* The whole `read` of a reader whose state is a process table. `fill` adds the
 * driver's rows to it. */
void process_table_report(
    struct reader_ctx *ctx,
    enum fill_result (*fill)(struct reader_ctx *ctx,
                             struct process_table *table));

/* The other members of such a reader. */
#define PROCESS_TABLE_MEMBERS                                                  \
  .priority = PRIORITY_CLIENTS, .metrics = METRICS(M_PROCESS_MEMORY),          \
  .group = G_PROCESSES, .state_size = sizeof(struct process_table),            \
  .history_size = sizeof(struct process_labels), .close = process_table_close

void process_table_close(struct reader_ctx *ctx);

void process_table_free(struct process_table *table);

#endif
