/* Reads gpu_metrics, sensors and cached values for the rest of the reader. */
#include "sources/amd/amd.h"

#include <errno.h>
#include <stdio.h>

/* If the table is read twice in quick succession, Van Gogh can return zeros. */
#define FRESH_SECONDS 0.05

/* A counter that falls has wrapped if that means no more growth than this.
 * Otherwise it was reset. */
#define WRAP_GROWTH_MAX 0x1p24

void notice_unsupported(struct reader_ctx *ctx) {
  int error = file_errno(ctx);

  if ((error == EINVAL || error == ENODATA) && !file_has_answered(ctx))
    file_reject(ctx, FAULT_ABSENT,
                "the driver does not support it on this chip");
}

double sensor_number(struct reader_ctx *ctx, const char *dir,
                     const char *name) {
  double number = waking_number(ctx, dir, name);

  if (!touch_refusal(ctx))
    notice_unsupported(ctx);
  return number;
}

static void decode(struct reader_ctx *ctx, struct amd *amd) {
  size_t size;
  const char *bytes = file_bytes(ctx, ctx->gpu->dir, "gpu_metrics", &size);

  /* On some chips the file never holds a table that we know, which is normal.
   * But after a good table, a bad one is a fault. */
  enum fault fault = amd->table.format ? FAULT_MALFORMED : FAULT_NOT_GIVEN;

  if (!bytes) {
    notice_unsupported(ctx);
    return;
  }
  if (size == 0) {
    file_reject(ctx, fault, "it is empty");
    return;
  }
  switch (gpu_metrics_decode(bytes, size, &amd->table)) {
  case TABLE_DECODED:
    amd->chip.apu |= table_is_apu(&amd->table);
    if (amd->table.truncated)
      reader_log(
          ctx, LEVEL_WARNING,
          "gpu_metrics: a list is too long; only its first %d values are used",
          ELEMENTS_MAX);
    break;
  case TABLE_UNKNOWN:
    reader_log(ctx, LEVEL_INFO,
               "gpu_metrics: revision %u.%u is unknown, and ignored",
               (uint8_t)bytes[2], (uint8_t)bytes[3]);
    file_reject(ctx, fault, "its revision is unknown");
    break;
  case TABLE_SHORT:
    file_reject(ctx, FAULT_MALFORMED, "it is shorter than its revision");
    break;
  }
}

void table_read(struct reader_ctx *ctx) {
  struct amd *amd = ctx->state;

  if (!may_read(ctx, ctx->gpu->dir, "gpu_metrics")) {
    amd->table_cause = take_cause(ctx);
    amd->table_fresh_until = 0;
  } else if (reader_now(ctx) >= amd->table_fresh_until) {
    decode(ctx, amd);
    amd->table_tried = true;
    amd->table_cause = take_cause(ctx);
    amd->table_fresh_until = reader_now(ctx) + FRESH_SECONDS;
  }
}

bool has_no_table(const struct reader_ctx *ctx) {
  const struct amd *amd = ctx->state;

  return amd->table_tried && amd->table.format == 0;
}

double from_table(struct reader_ctx *ctx, double number) {
  const struct amd *amd = ctx->state;

  return with_cause(ctx, amd->table_cause, number);
}

double table_total(struct reader_ctx *ctx, enum field field) {
  struct amd *amd = ctx->state;
  struct wide_counter *counter = &amd->totals[field];
  double reading = from_table(ctx, table_number(&amd->table, field));

  if (isnan(reading))
    return NAN;
  if (reading < counter->last) {
    double growth = reading + 0x1p32 - counter->last;

    counter->wraps =
        growth > 0 && growth <= WRAP_GROWTH_MAX ? counter->wraps + 1 : 0;
  }
  counter->last = reading;
  return reading + counter->wraps * 0x1p32;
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

bool still_needed(const struct reader_ctx *ctx, enum metric metric) {
  return wanted(ctx, metric) && isnan(emitted(ctx, metric));
}

char *waking_text(struct reader_ctx *ctx, const char *name) {
  if (!may_read(ctx, ctx->gpu->dir, name))
    return NULL;

  char *text = file_attribute(ctx, ctx->gpu->dir, name);

  notice_unsupported(ctx);
  return text;
}

double emit_cached(struct reader_ctx *ctx, enum metric metric,
                   struct cached_value *cached,
                   double (*read)(struct reader_ctx *ctx, const char *file),
                   const char *file) {
  if (!wanted(ctx, metric))
    return NAN;
  if (cached->known)
    return emit(ctx, metric, with_cause(ctx, cached->cause, cached->number));
  cached->number = emit(ctx, metric, read(ctx, file));
  cached->cause = take_cause(ctx);
  cached->known = !isnan(cached->number);
  return cached->number;
}
