#include "sources/clients/process_table.h"

#include "sources/clients/process_name.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
  if (ctx->settings->processes_by != BY_NAME && !table->failure.fault)
    table->failure = proc_check_view(ctx);
  for (size_t i = 0; i < table->count && !table->failure.fault; i++)
    table->failure = process_name_read(
        ctx, &table->containers, table->process[i].pid, table->process[i].name);
}

void process_table_group(struct reader_ctx *ctx, struct process_table *table) {
  size_t names = 0;

  find_names(ctx, table);
  if (ctx->settings->processes_with_pid)
    return;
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

/* The result may be in `own`. */
static const char *label_for(struct reader_ctx *ctx,
                             const struct process_use *process,
                             char own[LABEL_SIZE]) {
  const char *name = process->name;
  const char *text = name + (ctx->settings->processes_by == BY_CONTAINER &&
                             *name == CONTAINER_MARK);

  if (ctx->settings->processes_with_pid) {
    char with_pid[PATH_SIZE];

    path_format(with_pid, "%u_%s", process->pid, text);
    label_fold(own, with_pid);
    return own;
  }

  const char *label = process_label(ctx->history, name, text, reader_now(ctx));

  if (!label)
    reader_log(ctx, LEVEL_WARNING,
               "the limit of %d process names is reached; a new name counts as "
               "\"" PROCESS_OTHER "\" until a place is free, which happens at "
               "most once in %d minutes",
               LABELS_MAX - 1, PROCESS_PLACE_SECONDS / 60);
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

/* Without this, a stream of large, short jobs would take every free place, and
 * a smaller service would never get one. */
static void serve_largest_claim(struct reader_ctx *ctx,
                                const struct process_table *table) {
  const struct process_use *first = NULL;
  char unused[LABEL_SIZE];
  double largest = 0;

  for (size_t i = 0; i < table->count; i++) {
    double claim = *process_label_claim(ctx->history, table->process[i].name);

    if (claim > largest && table->process[i].name[0]) {
      largest = claim;
      first = &table->process[i];
    }
  }
  if (first)
    label_for(ctx, first, unused);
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
  serve_largest_claim(ctx, table);
  for (unsigned places = ctx->settings->top_processes;
       places > 0 && (process = next_in_rank(table, metric));) {
    char own[LABEL_SIZE];
    const char *label = label_for(ctx, process, own);

    process->ranked = true;
    if (label) {
      emit_labelled(ctx, metric, label, figure(process, metric));
      places--;
    } else {
      *process_label_claim(ctx->history, process->name) += process->memory;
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
  emit_labelled(ctx, metric, PROCESS_OTHER, number);
}

void process_table_report(
    struct reader_ctx *ctx,
    enum fill_result (*fill)(struct reader_ctx *ctx,
                             struct process_table *table)) {
  process_table_begin(ctx->state);

  enum fill_result result = fill(ctx, ctx->state);

  if (result == FILL_DONE) {
    process_table_group(ctx, ctx->state);
    process_table_emit(ctx, ctx->state, M_PROCESS_MEMORY);
  } else if (result == FILL_FAILED) {
    process_emit_other(ctx, M_PROCESS_MEMORY, NAN);
  }
}

void process_table_close(struct reader_ctx *ctx) {
  process_table_free(ctx->state);
}

void process_table_free(struct process_table *table) {
  free(table->process);
  free(table->containers.known);
}
