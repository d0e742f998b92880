#include "sources/clients/process_table.h"

#include "sources/clients/process_name.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OTHER "other"

struct holding holding_of(uint64_t pid, const char *name, size_t length,
                          double bytes) {
  struct holding holding = {.pid = (unsigned)pid, .bytes = bytes};

  for (; length > 0 && *name == ' '; length--)
    name++;
  snprintf(holding.name, sizeof holding.name, "%.*s", (int)length, name);
  return holding;
}

void census_begin(struct census *census) {
  census->users = 0;
  census->trouble = (struct cause){0};

  /* Taken first, so that a process of this name gets another label. */
  if (census->labels.count == 0)
    labels_add(&census->labels, OTHER);
}

struct user *census_find(struct census *census, unsigned pid) {
  for (size_t i = 0; i < census->users; i++)
    if (census->user[i].pid == pid)
      return &census->user[i];
  return NULL;
}

struct user *census_user(struct census *census, unsigned pid) {
  struct user *user = census_find(census, pid);

  if (user)
    return user;
  user =
      array_grow(census->user, census->users, &census->capacity, sizeof *user);
  if (!user) {
    census->trouble =
        (struct cause){FAULT_IO, "the list of processes", "no memory"};
    return NULL;
  }
  census->user = user;
  user[census->users] = (struct user){.pid = pid};
  return &user[census->users++];
}

void census_add(struct census *census, const struct holding *holding) {
  struct user *user = census_user(census, holding->pid);

  if (user) {
    text_copy(user->name, sizeof user->name, holding->name);
    user->memory += holding->bytes;
  }
}

void census_add_unknown(struct census *census, unsigned pid) {
  struct user *user = census_user(census, pid);

  if (user)
    user->memory = user->load.engine[0] = NAN;
}

static void add_use(struct user *sum, const struct user *user) {
  sum->memory += user->memory;
  load_add(&sum->load, &user->load);
}

static void find_names(struct probe *p, struct census *census) {
  bool by_cgroup = p->settings->processes_by_cgroup;

  if (by_cgroup && !census->trouble.fault)
    census->trouble = proc_check_view(p);
  for (size_t i = 0; i < census->users && !census->trouble.fault; i++) {
    struct user *user = &census->user[i];

    /* PID 0 is the kernel, which is in no cgroup. */
    if (user->pid && (by_cgroup || !user->name[0]))
      census->trouble = owner_read(p, user->pid, user->name);
    owner_drop_pid(user->name, user->pid);
  }
}

void census_group(struct probe *p, struct census *census) {
  size_t names = 0;

  find_names(p, census);
  for (size_t i = 0; i < census->users; i++) {
    size_t first = 0;

    while (first < names &&
           strcmp(census->user[first].name, census->user[i].name) != 0)
      first++;
    if (first < names)
      add_use(&census->user[first], &census->user[i]);
    else
      census->user[names++] = census->user[i];
  }
  census->users = names;
}

static const char *known_label(const struct census *census, const char *name) {
  for (size_t i = 1; i < census->labels.count; i++)
    if (strcmp(census->name[i], name) == 0)
      return census->labels.label[i];
  return NULL;
}

static const char *label_for(struct probe *p, struct census *census,
                             const char *name) {
  const char *label = known_label(census, name);

  if (label)
    return label;
  label = labels_add(&census->labels, name);
  if (label)
    text_copy(census->name[census->labels.count - 1], NAME_SIZE, name);
  else
    note(p, NOTE_WARNING,
         "the limit of %d process names is reached; until collectd restarts, "
         "new ones count as \"" OTHER "\"",
         LABELS_MAX - 1);
  return label;
}

static double figure(const struct user *user, enum metric metric) {
  return metric == M_PROCESS_BUSY ? load_busiest(&user->load) : user->memory;
}

/* Ties are broken so that idle processes keep their places. */
static bool outranks(const struct user *a, const struct user *b,
                     enum metric metric) {
  double lead = figure(a, metric) - figure(b, metric);

  if (lead == 0)
    lead = a->memory - b->memory;
  return lead > 0 || (!(lead < 0) && strcmp(a->name, b->name) < 0);
}

static struct user *next_in_rank(struct census *census, enum metric metric) {
  struct user *best = NULL;

  for (size_t i = 0; i < census->users; i++) {
    struct user *user = &census->user[i];

    if (!user->ranked && user->name[0] && !isnan(figure(user, metric)) &&
        (!best || outranks(user, best, metric)))
      best = user;
  }
  return best;
}

void census_emit(struct probe *p, struct census *census, enum metric metric) {
  struct user rest = {0};
  struct user *user;

  if (census->trouble.fault) {
    proc_blame(p, census->trouble);
    census_emit_other(p, metric, NAN);
    return;
  }
  for (unsigned places = p->settings->top_processes;
       places > 0 && (user = next_in_rank(census, metric));) {
    const char *label = label_for(p, census, user->name);

    user->ranked = true;
    if (label) {
      emit_labelled(p, metric, label, figure(user, metric));
      places--;
    } else {
      add_use(&rest, user);
    }
  }
  for (size_t i = 0; i < census->users; i++) {
    if (!census->user[i].ranked)
      add_use(&rest, &census->user[i]);
    census->user[i].ranked = false;
  }
  census_emit_other(p, metric, figure(&rest, metric));
}

void census_emit_other(struct probe *p, enum metric metric, double number) {
  emit_labelled(p, metric, OTHER, number);
}

void census_of_table(struct probe *p,
                     bool (*take)(struct probe *p, struct census *census)) {
  census_begin(p->shared);
  if (take(p, p->shared)) {
    census_group(p, p->shared);
    census_emit(p, p->shared, M_PROCESS_MEMORY);
  } else if (!values_find(p->values, M_PROCESS_MEMORY, "")) {
    census_emit_other(p, M_PROCESS_MEMORY, NAN);
  }
}

void census_free(void *census) { free(((struct census *)census)->user); }
