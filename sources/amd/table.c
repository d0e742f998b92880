/* Reading gpu_metrics and the fixed figures, and passing them on. */
#include "sources/amd/amd.h"

#include <stdio.h>

/* Van Gogh can answer a read that follows another at once with zeros. */
#define FRESH_SECONDS 0.05

/* The cause for a value that is emitted later than its file was read. */
static struct cause last_cause(const struct probe *p) {
  return file_fault(p) ? p->failed : p->found;
}

static void decode(struct probe *p, struct amd *amd) {
  size_t size;
  const char *bytes = file_bytes(p, p->gpu->dir, "gpu_metrics", &size);

  /* Some chips have the file and no table that we know, but none loses one. */
  enum fault lack = amd->table.format ? FAULT_MALFORMED : FAULT_NOT_GIVEN;

  if (!bytes)
    return;
  if (size == 0) {
    file_reject(p, lack, "it is empty");
    return;
  }
  switch (gpu_metrics_decode(bytes, size, &amd->table)) {
  case TABLE_DECODED:
    amd->chip.apu |= table_is_apu(&amd->table);
    if (amd->table.clipped)
      note(p, NOTE_WARNING, "gpu_metrics: a list is cut at the limit of %d",
           ELEMENTS_MAX);
    break;
  case TABLE_UNKNOWN:
    note(p, NOTE_INFO, "gpu_metrics: revision %u.%u is unknown, and ignored",
         (uint8_t)bytes[2], (uint8_t)bytes[3]);
    file_reject(p, lack, "its revision is unknown");
    break;
  case TABLE_SHORT:
    file_reject(p, FAULT_MALFORMED, "it is shorter than its revision");
    break;
  }
}

void table_read(struct probe *p) {
  struct amd *amd = p->state;

  if (!may_touch(p)) {
    amd->table_cause = p->failed;
    amd->table_fresh_until = 0;
  } else if (probe_now(p) >= amd->table_fresh_until) {
    decode(p, amd);
    amd->table_cause = last_cause(p);
    amd->table_fresh_until = probe_now(p) + FRESH_SECONDS;
  }
  /* Or the next value would be blamed on the table, whatever its file. */
  p->found = p->failed = (struct cause){0};
}

bool has_no_table(const struct probe *p) {
  const struct amd *amd = p->state;
  enum fault fault = amd->table_cause.fault;

  return amd->table.format == 0 && fault != FAULT_NONE &&
         fault != FAULT_ASLEEP && fault != FAULT_RESTING;
}

double from_table(struct probe *p, double number) {
  const struct amd *amd = p->state;

  probe_blame(p, amd->table_cause);
  return amd->table_cause.fault ? NAN : number;
}

void emit_list(struct probe *p, enum metric metric, const char *prefix,
               enum field field, double factor) {
  const struct gpu_metrics *table = &((struct amd *)p->state)->table;

  for (size_t i = 0; wanted(p, metric) && i < table->count[field]; i++) {
    double number = table_element(table, field, i);
    char label[LABEL_SIZE];

    if (isnan(number))
      continue;
    snprintf(label, sizeof label, "%s%zu", prefix, i);
    emit_labelled(p, metric, label, from_table(p, number * factor));
  }
}

bool lacks(const struct probe *p, enum metric metric) {
  return wanted(p, metric) && isnan(values_number(p->values, metric));
}

char *waking_text(struct probe *p, const char *name) {
  return may_touch(p) ? file_attribute(p, p->gpu->dir, name) : NULL;
}

double emit_fixed(struct probe *p, enum metric metric, struct fixed *fixed,
                  double (*read)(struct probe *p, const char *file),
                  const char *file) {
  if (!wanted(p, metric))
    return NAN;
  if (fixed->known) {
    probe_blame(p, fixed->cause);
    return emit(p, metric, fixed->number);
  }
  fixed->number = emit(p, metric, read(p, file));
  fixed->cause = p->found;
  fixed->known = !isnan(fixed->number);
  return fixed->number;
}
