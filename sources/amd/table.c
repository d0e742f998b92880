/* Reading gpu_metrics and the fixed figures, and passing them on. */
#include "sources/amd/amd.h"

#include <stdio.h>

/* Van Gogh can answer a read that follows another at once with zeros. */
#define FRESH_SECONDS 0.05

static void decode(struct reader_ctx *ctx, struct amd *amd) {
  size_t size;
  const char *bytes = file_bytes(ctx, ctx->gpu->dir, "gpu_metrics", &size);

  /* Some chips have the file and no table that we know, but none loses one. */
  enum fault lack = amd->table.format ? FAULT_MALFORMED : FAULT_NOT_GIVEN;

  if (!bytes)
    return;
  if (size == 0) {
    file_reject(ctx, lack, "it is empty");
    return;
  }
  switch (gpu_metrics_decode(bytes, size, &amd->table)) {
  case TABLE_DECODED:
    amd->chip.apu |= table_is_apu(&amd->table);
    if (amd->table.clipped)
      reader_log(ctx, LEVEL_WARNING,
                 "gpu_metrics: a list is cut at the limit of %d", ELEMENTS_MAX);
    break;
  case TABLE_UNKNOWN:
    reader_log(ctx, LEVEL_INFO,
               "gpu_metrics: revision %u.%u is unknown, and ignored",
               (uint8_t)bytes[2], (uint8_t)bytes[3]);
    file_reject(ctx, lack, "its revision is unknown");
    break;
  case TABLE_SHORT:
    file_reject(ctx, FAULT_MALFORMED, "it is shorter than its revision");
    break;
  }
}

void table_read(struct reader_ctx *ctx) {
  struct amd *amd = ctx->state;

  if (!may_touch(ctx)) {
    amd->table_cause = take_cause(ctx);
    amd->table_fresh_until = 0;
  } else if (reader_now(ctx) >= amd->table_fresh_until) {
    decode(ctx, amd);
    amd->table_cause = take_cause(ctx);
    amd->table_fresh_until = reader_now(ctx) + FRESH_SECONDS;
  }
}

bool has_no_table(const struct reader_ctx *ctx) {
  const struct amd *amd = ctx->state;
  enum fault fault = amd->table_cause.fault;

  return amd->table.format == 0 && fault != FAULT_NONE &&
         fault != FAULT_ASLEEP && fault != FAULT_PAUSED;
}

double from_table(struct reader_ctx *ctx, double number) {
  const struct amd *amd = ctx->state;

  return with_cause(ctx, amd->table_cause, number);
}

void emit_list(struct reader_ctx *ctx, enum metric metric, const char *prefix,
               enum field field, double factor) {
  const struct gpu_metrics *table = &((struct amd *)ctx->state)->table;

  for (size_t i = 0; wanted(ctx, metric) && i < table->count[field]; i++) {
    double number = table_element(table, field, i);
    char label[LABEL_SIZE];

    if (isnan(number))
      continue;
    snprintf(label, sizeof label, "%s%zu", prefix, i);
    emit_labelled(ctx, metric, label, from_table(ctx, number * factor));
  }
}

bool lacks(const struct reader_ctx *ctx, enum metric metric) {
  return wanted(ctx, metric) && isnan(emitted(ctx, metric));
}

char *waking_text(struct reader_ctx *ctx, const char *name) {
  return may_touch(ctx) ? file_attribute(ctx, ctx->gpu->dir, name) : NULL;
}

double emit_fixed(struct reader_ctx *ctx, enum metric metric,
                  struct fixed *fixed,
                  double (*read)(struct reader_ctx *ctx, const char *file),
                  const char *file) {
  if (!wanted(ctx, metric))
    return NAN;
  if (fixed->known)
    return emit(ctx, metric, with_cause(ctx, fixed->cause, fixed->number));
  fixed->number = emit(ctx, metric, read(ctx, file));
  fixed->cause = take_cause(ctx);
  fixed->known = !isnan(fixed->number);
  return fixed->number;
}
