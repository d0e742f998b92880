#include "sources/clients/interval_load.h"

#include <math.h>

static void add(struct load_sum *sum, const struct usage *usage) {
  sum->seconds += usage->elapsed;
  load_add_seconds(&sum->busy, &usage->busy, usage->elapsed);
  load_add_seconds(&sum->at_max, &usage->at_max, usage->elapsed);
}

void interval_load_add(struct interval_load *load, const struct usage *usage) {
  add(&load->all, usage);
  if (!usage->client_left && !isnan(load_busiest(&usage->busy)))
    add(&load->whole, usage);
}

struct interval_means interval_load_take(struct interval_load *load) {
  bool enough = load->whole.seconds >= load->all.seconds / 2;
  const struct load_sum *sum = enough ? &load->whole : &load->all;
  struct interval_means means = {
      .busy = load_mean(&sum->busy, sum->seconds),
      .at_max = load_mean(&sum->at_max, sum->seconds),
      .booked = load_mean(&load->all.busy, load->all.seconds),
  };

  means.too_low = !enough && !isnan(load_busiest(&means.busy));
  *load = (struct interval_load){0};
  return means;
}
