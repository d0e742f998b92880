#include "sources/clients/process_table.h"

#include "sources/clients/process_name.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OTHER "other"

struct client_row client_row_make(uint64_t pid, const char *name, size_t length,
                                  double bytes) {
  struct client_row row = {.pid = (unsigned)pid, .bytes = bytes};

  for (; length > 0 && *name == ' '; length--)
    name++;
  snprintf(row.name, sizeof row.name, "%.*s", (int)length, name);
  return row;
}

void process_table_begin(struct process_table *table) {
  table->count = 0;
  table->failure = (struct cause){0};

  /* Taken first, so that a process of this name gets another label. */
  if (table->labels.count == 0)
    labels_add(&table->labels, OTHER);
}

struct process_use *process_table_find(struct process_table *table,
                                       unsigned pid) {
  for (size_t i = 0; i < table->count; i++)
    if (table->process[i].pid == pid)
      return &table->process[i];
  return NULL;
}

struct process_use *process_table_entry(struct process_table *table,
                                        unsigned pid) {
  struct process_use *process = process_table_find(table, pid);

  if (process)
    return process;
  process = array_grow(table->process, table->count, &table->capacity,
                       sizeof *process);
  if (!process) {
    table->failure =
        (struct cause){FAULT_IO, "the list of processes", "no memory"};
    return NULL;
  }
  table->process = process;
  process[table->count] = (struct process_use){.pid = pid};
  return &process[table->count++];
}

void process_table_add(struct process_table *table,
                       const struct client_row *row) {
  struct process_use *process = process_table_entry(table, row->pid);

  if (process) {
    text_copy(process->name, sizeof process->name, row->name);
    process->memory += row->bytes;
  }
}

void process_table_add_unknown(struct process_table *table, unsigned pid) {
  struct process_use *process = process_table_entry(table, pid);

  if (process)
    process->memory = process->load.engine[0] = NAN;
}

static void add_use(struct process_use *sum,
                    const struct process_use *process) {
  sum->memory += process->memory;
  load_add(&sum->load, &process->load);
}

static void find_names(struct reader_ctx *ctx, struct process_table *table) {
  bool by_cgroup = ctx->settings->processes_by_cgroup;

  if (by_cgroup && !table->failure.fault)
    table->failure = proc_check_view(ctx);
  for (size_t i = 0; i < table->count && !table->failure.fault; i++) {
    struct process_use *process = &table->process[i];

    /* PID 0 is the kernel, which is in no cgroup. */
    if (process->pid && (by_cgroup || !process->name[0]))
      table->failure = process_name_read(ctx, process->pid, process->name);
    process_name_drop_pid(process->name, process->pid);
  }
}

void process_table_group(struct reader_ctx *ctx, struct process_table *table) {
  size_t names = 0;

  find_names(ctx, table);
  for (size_t i = 0; i < table->count; i++) {
    size_t first = 0;

    while (first < names &&
           strcmp(table->process[first].name, table->process[i].name) != 0)
      first++;
    if (first < names)
      add_use(&table->process[first], &table->process[i]);
    else
      table->process[names++] = table->process[i];
  }
  table->count = names;
}

static const char *known_label(const struct process_table *table,
                               const char *name) {
  for (size_t i = 1; i < table->labels.count; i++)
    if (strcmp(table->name[i], name) == 0)
      return table->labels.label[i];
  return NULL;
}

static const char *label_for(struct reader_ctx *ctx,
                             struct process_table *table, const char *name) {
  const char *label = known_label(table, name);

  if (label)
    return label;
  label = labels_add(&table->labels, name);
  if (label)
    text_copy(table->name[table->labels.count - 1], NAME_SIZE, name);
  else
    reader_log(
        ctx, LEVEL_WARNING,
        "the limit of %d process names is reached; until collectd restarts, "
        "new ones count as \"" OTHER "\"",
        LABELS_MAX - 1);
  return label;
}

static double figure(const struct process_use *process, enum metric metric) {
  return metric == M_PROCESS_BUSY ? load_busiest(&process->load)
                                  : process->memory;
}

/* Ties are broken so that idle processes keep their places. */
static bool outranks(const struct process_use *a, const struct process_use *b,
                     enum metric metric) {
  double lead = figure(a, metric) - figure(b, metric);

  if (lead == 0)
    lead = a->memory - b->memory;
  return lead > 0 || (!(lead < 0) && strcmp(a->name, b->name) < 0);
}

static struct process_use *next_in_rank(struct process_table *table,
                                        enum metric metric) {
  struct process_use *best = NULL;

  for (size_t i = 0; i < table->count; i++) {
    struct process_use *process = &table->process[i];

    if (!process->ranked && process->name[0] &&
        !isnan(figure(process, metric)) &&
        (!best || outranks(process, best, metric)))
      best = process;
  }
  return best;
}

void process_table_emit(struct reader_ctx *ctx, struct process_table *table,
                        enum metric metric) {
  struct process_use rest = {0};
  struct process_use *process;

  if (table->failure.fault) {
    proc_report(ctx, table->failure);
    process_emit_other(ctx, metric, NAN);
    return;
  }
  for (unsigned places = ctx->settings->top_processes;
       places > 0 && (process = next_in_rank(table, metric));) {
    const char *label = label_for(ctx, table, process->name);

    process->ranked = true;
    if (label) {
      emit_labelled(ctx, metric, label, figure(process, metric));
      places--;
    } else {
      add_use(&rest, process);
    }
  }
  for (size_t i = 0; i < table->count; i++) {
    if (!table->process[i].ranked)
      add_use(&rest, &table->process[i]);
    table->process[i].ranked = false;
  }
  process_emit_other(ctx, metric, figure(&rest, metric));
}

void process_emit_other(struct reader_ctx *ctx, enum metric metric,
                        double number) {
  emit_labelled(ctx, metric, OTHER, number);
}

void process_table_report(
    struct reader_ctx *ctx,
    enum fill_result (*fill)(struct reader_ctx *ctx,
                             struct process_table *table)) {
  process_table_begin(ctx->shared);

  enum fill_result result = fill(ctx, ctx->shared);

  if (result == FILL_DONE) {
    process_table_group(ctx, ctx->shared);
    process_table_emit(ctx, ctx->shared, M_PROCESS_MEMORY);
  } else if (result == FILL_FAILED) {
    process_emit_other(ctx, M_PROCESS_MEMORY, NAN);
  }
}

void process_table_free(void *table) {
  free(((struct process_table *)table)->process);
}
