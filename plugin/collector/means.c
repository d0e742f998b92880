#include "plugin/collector/means.h"

#include "sources/util/buffer.h"

#include <stdlib.h>
#include <string.h>

struct mean {
  struct value value; /* its number is the sum */
  double highest;
  unsigned samples;  /* that were known */
  unsigned attempts; /* all samples */
  bool measured;     /* some sample was really read, and not assumed in sleep */
  struct cause gap;  /* why the last unknown sample was unknown */
  struct cause miss; /* why a sample failed while the GPU was awake */
};

static struct mean *mean_of(struct means *means, const struct value *value) {
  for (size_t i = 0; i < means->count; i++)
    if (means->item[i].value.metric == value->metric &&
        strcmp(means->item[i].value.label, value->label) == 0)
      return &means->item[i];

  struct mean *item =
      array_grow(means->item, means->count, &means->capacity, sizeof *item);

  if (!item)
    return NULL;
  means->item = item;
  item[means->count] = (struct mean){.value = *value};
  return &item[means->count++];
}

void means_add(struct means *means, const struct values *sample) {
  for (size_t i = 0; i < sample->count; i++) {
    const struct value *value = &sample->item[i];
    struct mean *mean = mean_of(means, value);

    if (!mean)
      continue;
    if (mean->samples == 0) {
      mean->value = *value;
      mean->highest = value->number;
    } else if (!isnan(value->number)) {
      mean->value.number += value->number;
      if (value->number > mean->highest)
        mean->highest = value->number;
    }
    mean->attempts++;
    if (isnan(value->number))
      mean->gap = value->cause;
    else
      mean->samples++;
    if (value->cause.fault == FAULT_ASLEEP ||
        value->cause.fault == FAULT_PAUSED)
      continue;
    if (isnan(value->number))
      mean->miss = value->cause;
    else
      mean->measured = true;
  }
}

/* Why the mean would be misleading, if it would. */
static struct cause why_unsound(const struct means *means,
                                const struct mean *mean) {
  /* Every sample of the waking GPU was left out, and the rest are too low. */
  if (mean->miss.fault == FAULT_LEFT_TO_DAEMON)
    return mean->miss;

  /* If only the zeros of sleep are left, their mean says nothing. */
  if (mean->miss.fault && (!mean->measured || means->needs_every_sample))
    return mean->miss;

  /* A GPU can do anything while its reads pause or fail. */
  if (2 * mean->samples < mean->attempts)
    return mean->gap;
  return (struct cause){0};
}

void means_take(struct means *means, struct values *values, bool peak) {
  for (size_t i = 0; i < means->count; i++) {
    struct mean *mean = &means->item[i];
    struct cause unsound = why_unsound(means, mean);

    if (unsound.fault) {
      mean->value.number = mean->highest = NAN;
      mean->value.cause = unsound;
    } else if (catalogue[mean->value.metric].flags & HIGHEST) {
      mean->value.number = mean->highest;
    } else if (mean->samples) {
      mean->value.number /= mean->samples;
    }
    values_put(values, &mean->value);
    if (peak && mean->value.metric == M_BUSY) {
      mean->value.metric = M_BUSY_PEAK;
      mean->value.number = mean->highest;
      values_put(values, &mean->value);
    }
  }
  means->count = 0;
}

void means_free(struct means *means) {
  free(means->item);
  *means = (struct means){0};
}
