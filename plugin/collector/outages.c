#include "plugin/collector/outages.h"

void outage_see_sample(struct outage_watch *watch, const char *reason) {
  if (reason && !watch->sighted.lasting) {
    watch->sighted.begun++;
    watch->sighted.reason = reason;
  }
  watch->sighted.lasting = reason;

  /* A rebind that ends this outage is not another one. */
  if (reason)
    watch->binding = 0;
}

bool outage_see_binding(struct outage_watch *watch, uint64_t binding) {
  bool is_new = binding && watch->binding && binding != watch->binding;

  if (is_new) {
    watch->sighted.begun++;
    watch->sighted.reason = "its driver was unbound and bound again";
  }
  if (binding && !watch->sighted.lasting)
    watch->binding = binding;
  return is_new;
}

void outages_move(struct sighted_outages *to, struct sighted_outages *from) {
  to->begun += from->begun;
  to->lasting = from->lasting;
  to->reason = from->reason;
  from->begun = 0;
}

/* One outage can show in samples, in a report and in a rebind, in any order. */
bool outages_count(struct outages *outages, bool is_down) {
  struct sighted_outages *sighted = &outages->sighted;
  unsigned before = outages->total;

  if (!outages->was_down) {
    outages->total += sighted->begun;
    outages->total += is_down && !sighted->lasting && !outages->was_lasting;
  }
  outages->was_down = is_down;
  outages->was_lasting = sighted->lasting;
  sighted->begun = 0;
  return outages->total != before;
}
