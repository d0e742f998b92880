#include "plugin/collector/info.h"

#include "sources/core/registry.h"
#include "sources/util/label.h"

#include <string.h>

static bool read_vendors_release(struct reader_ctx *ctx,
                                 char name[IDENTITY_SIZE]) {
  const struct driver *driver;

  for (size_t i = 0; (driver = driver_at(i)); i++)
    if (driver->system_release &&
        driver->system_release(ctx, name, IDENTITY_SIZE))
      return true;
  return false;
}

void host_info_read(struct reader_ctx *ctx, struct host_info *info) {
  identify_board(ctx, info->board);
  if (!read_vendors_release(ctx, info->release))
    identify_distribution(ctx, info->release);
  identify_kernel(ctx, info->kernel);
}

void info_put(struct values *values, enum metric metric, const char *text) {
  struct value value = {.metric = metric, .number = 1};

  if (*text) {
    label_fold_long(value.label, text);
  } else {
    value.number = NAN;
    value.cause.fault = FAULT_ABSENT;
  }
  values_put(values, &value);
}

void host_info_put(struct values *values, const struct host_info *info) {
  info_put(values, M_INFO_BOARD, info->board);
  info_put(values, M_INFO_RELEASE, info->release);
  info_put(values, M_INFO_KERNEL, info->kernel);
  info_put(values, M_INFO_PLUGIN, VERSION_TEXT);
}

static char *last_label(struct last_names *last, enum metric metric) {
  for (size_t i = 0; i < NAMED_METRICS_MAX; i++) {
    if (!last->item[i].metric)
      last->item[i].metric = metric;
    if (last->item[i].metric == metric)
      return last->item[i].label;
  }
  return NULL;
}

/* A name has ended if its file gives another, or gives none. If the file cannot
 * be read, the name may still hold. */
static bool replaces_a_name(const struct value *value) {
  return (catalogue[value->metric].flags & NAMED) &&
         (value->number == 1 || value->cause.fault == FAULT_NOT_GIVEN);
}

void info_end_names(struct values *values, struct last_names *last) {
  for (size_t i = 0, count = values->count; i < count; i++) {
    const struct value *value = &values->item[i];
    char *label =
        replaces_a_name(value) ? last_label(last, value->metric) : NULL;

    if (!label || strcmp(label, value->label) == 0)
      continue;

    struct value ended = {.metric = value->metric,
                          .cause.reason = "this name has ended"};

    memcpy(ended.label, label, LONG_LABEL_SIZE);
    memcpy(label, value->label, LONG_LABEL_SIZE);
    if (ended.label[0])
      values_put(values, &ended);
  }
}
