#include "sources/clients/fdinfo_usage.h"

#include "sources/util/buffer.h"
#include "sources/util/parse.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A count that falls by more than this much time has wrapped or been reset. */
#define STEP_BACK_SECONDS_MAX 1.0

struct readings {
  double work; /* nanoseconds, or else cycles */
  double cycles;
  double total_cycles;
};

struct client {
  uint64_t id;
  bool seen;
  struct readings engine[FDINFO_ENGINES_MAX];
  struct load work; /* percent times seconds, in this interval */
};

/* Returns the growth from `held` to `count`, as a percentage of `whole`, which
 * is how much a fully busy engine would have counted in this round.
 *
 * A count may step back a little while the driver accounts for a running job.
 * The higher count is then kept. A client's first count is growth only if it is
 * known to have been 0 at the last round. */
static double share(const struct usage *usage, double *held, double count,
                    double whole, bool from_zero) {
  if (isnan(*held)) {
    *held = count;
    if (!(count > 0))
      return 0;
    return from_zero && count <= whole ? 100 * count / whole : NAN;
  }

  double growth = count - *held;
  double step_back_max = whole / usage->elapsed * STEP_BACK_SECONDS_MAX;

  if (growth < 0 && -growth <= whole && -growth <= step_back_max)
    return 0;
  *held = count;
  return growth >= 0 && whole > 0 ? 100 * growth / whole : NAN;
}

/* The length of the round on the GPU's clock. A new client has no earlier
 * reading, so the clock's rate is taken from the other clients. */
static double cycles_elapsed(struct usage *usage, size_t slot, double *held,
                             double total) {
  double elapsed =
      isnan(*held) ? usage->cycle_hz[slot] * usage->elapsed : total - *held;

  if (elapsed > 0 && usage->elapsed > 0)
    usage->cycle_hz[slot] = elapsed / usage->elapsed;
  *held = total;
  return elapsed;
}

static double engine_share(struct usage *usage, size_t slot,
                           struct readings *held,
                           const struct fdinfo_engine *engine, bool from_zero) {
  double seconds = usage->elapsed * engine->capacity;

  if (engine->max_hz > 0 && !isnan(engine->cycles)) {
    usage->has_at_max = true;
    usage->at_max.engine[slot] += share(usage, &held->cycles, engine->cycles,
                                        engine->max_hz * seconds, from_zero);
  }
  if (!isnan(engine->nanoseconds) || isnan(engine->total_cycles))
    return share(usage, &held->work, engine->nanoseconds, 1e9 * seconds,
                 from_zero);

  double cycles =
      cycles_elapsed(usage, slot, &held->total_cycles, engine->total_cycles);

  return share(usage, &held->work, engine->cycles, cycles * engine->capacity,
               from_zero);
}

/* Puts the client's engines in the order of usage->engine, adding new ones. */
static bool arrange(struct usage *usage, const struct fdinfo *info,
                    const struct fdinfo_engine *by_slot[FDINFO_ENGINES_MAX]) {
  for (size_t i = 0; i < info->engines; i++) {
    const char *name = info->engine[i].name;
    size_t slot = 0;

    while (slot < usage->engines && strcmp(usage->engine[slot], name) != 0)
      slot++;
    if (slot == FDINFO_ENGINES_MAX)
      return false;
    if (slot == usage->engines)
      text_copy(usage->engine[usage->engines++], FDINFO_NAME_SIZE, name);
    by_slot[slot] = &info->engine[i];
  }
  return true;
}

static struct client *find_client(struct usage *usage, uint64_t id) {
  for (size_t i = 0; i < usage->clients; i++)
    if (usage->client[i].id == id)
      return &usage->client[i];
  return NULL;
}

static struct client *add_client(struct usage *usage, uint64_t id) {
  struct client *client = array_grow(usage->client, usage->clients,
                                     &usage->capacity, sizeof *client);

  if (!client)
    return NULL;
  usage->client = client;
  client += usage->clients++;
  *client = (struct client){.id = id};
  for (size_t i = 0; i < FDINFO_ENGINES_MAX; i++)
    client->engine[i] = (struct readings){NAN, NAN, NAN};
  return client;
}

void usage_begin(struct usage *usage, double now) {
  usage->elapsed = usage->complete ? now - usage->time : NAN;
  if (!usage->complete)
    usage->start = NAN;
  else if (!usage->continues)
    usage->start = usage->time;
  usage->time = now;
  usage->busy = usage->at_max = (struct load){0};
  usage->has_at_max &= usage->complete;
  for (size_t i = 0; i < usage->clients; i++) {
    usage->client[i].seen = false;
    if (!usage->continues)
      usage->client[i].work = (struct load){0};
  }
  usage->continues = false;
}

enum usage_result usage_add(struct usage *usage, const struct fdinfo *info,
                            bool newborn, struct load *load) {
  static const struct fdinfo_engine unlisted = {"", NAN, NAN, NAN, NAN, 1};
  const struct fdinfo_engine *by_slot[FDINFO_ENGINES_MAX] = {0};
  struct client *client = find_client(usage, info->id);

  /* Some drivers list an engine only once the client has used it. */
  bool from_zero = client || newborn;

  if (client && client->seen)
    return USAGE_DUPLICATE;
  if (!client)
    client = add_client(usage, info->id);
  if (!client || !arrange(usage, info, by_slot))
    return USAGE_NO_ROOM;
  client->seen = true;
  *load = (struct load){0};
  for (size_t i = 0; i < usage->engines; i++)
    load->engine[i] =
        engine_share(usage, i, &client->engine[i],
                     by_slot[i] ? by_slot[i] : &unlisted, from_zero);
  load_add(&usage->busy, load);
  load_add_seconds(&client->work, load, usage->elapsed);
  *load = load_mean(&client->work, usage->time - usage->start);
  return USAGE_COUNTED;
}

void usage_end(struct usage *usage, bool complete) {
  size_t kept = 0;

  for (size_t i = 0; complete && i < usage->clients; i++)
    if (usage->client[i].seen)
      usage->client[kept++] = usage->client[i];
  usage->client_left = kept < usage->clients;
  usage->clients = kept;
  usage->complete = complete;
  if (!complete)
    usage->start = usage->elapsed = NAN;
  if (!(usage->elapsed > 0))
    usage_add_unknown(usage);
}

void usage_continue(struct usage *usage) { usage->continues = true; }

void usage_add_unknown(struct usage *usage) {
  for (size_t i = 0; i < FDINFO_ENGINES_MAX; i++)
    usage->busy.engine[i] = usage->at_max.engine[i] = NAN;
}

void usage_free(struct usage *usage) { free(usage->client); }

void load_add(struct load *sum, const struct load *load) {
  for (size_t i = 0; i < FDINFO_ENGINES_MAX; i++)
    sum->engine[i] += load->engine[i];
}

void load_add_seconds(struct load *sum, const struct load *load,
                      double seconds) {
  for (size_t i = 0; seconds != 0 && i < FDINFO_ENGINES_MAX; i++)
    sum->engine[i] += load->engine[i] * seconds;
}

struct load load_mean(const struct load *sum, double seconds) {
  struct load mean;

  for (size_t i = 0; i < FDINFO_ENGINES_MAX; i++)
    mean.engine[i] = seconds > 0 ? sum->engine[i] / seconds : NAN;
  return mean;
}

double load_of(const struct load *load, size_t engine) {
  return load->engine[engine] > 100 ? 100 : load->engine[engine];
}

double load_busiest(const struct load *load) {
  double busiest = 0;

  for (size_t i = 0; i < FDINFO_ENGINES_MAX && !isnan(busiest); i++)
    if (!(load_of(load, i) <= busiest))
      busiest = load_of(load, i);
  return busiest;
}
