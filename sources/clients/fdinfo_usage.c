#include "sources/clients/fdinfo_usage.h"

#include "sources/util/buffer.h"
#include "sources/util/parse.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct readings {
  double work; /* nanoseconds, or else cycles */
  double cycles;
  double total_cycles;
};

struct client {
  uint64_t id;
  bool seen;
  struct readings engine[FDINFO_ENGINES_MAX];
};

/* The growth of `held` to `count`, as a percentage of `whole`.
 *
 * A count may step back while a running job is accounted for, and the higher
 * one is then held. A fall of more than the whole is a wrap or a reset. A first
 * count is growth only if it is known to have been 0 at the last round. */
static double share(double *held, double count, double whole, bool from_zero) {
  if (isnan(*held)) {
    *held = count;
    if (!(count > 0))
      return 0;
    return from_zero && count <= whole ? 100 * count / whole : NAN;
  }

  double growth = count - *held;

  if (growth < 0 && -growth <= whole)
    return 0;
  *held = count;
  return growth >= 0 && whole > 0 ? 100 * growth / whole : NAN;
}

/* The interval on the GPU's clock; for a new client, as others have seen it. */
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
    usage->at_max.engine[slot] += share(&held->cycles, engine->cycles,
                                        engine->max_hz * seconds, from_zero);
  }
  if (!isnan(engine->nanoseconds) || isnan(engine->total_cycles))
    return share(&held->work, engine->nanoseconds, 1e9 * seconds, from_zero);

  double cycles =
      cycles_elapsed(usage, slot, &held->total_cycles, engine->total_cycles);

  return share(&held->work, engine->cycles, cycles * engine->capacity,
               from_zero);
}

/* Sets each engine at its place among the GPU's. */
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
  client->id = id;
  for (size_t i = 0; i < FDINFO_ENGINES_MAX; i++)
    client->engine[i] = (struct readings){NAN, NAN, NAN};
  return client;
}

void usage_begin(struct usage *usage, double now) {
  usage->elapsed = usage->complete ? now - usage->time : NAN;
  usage->time = now;
  usage->busy = usage->at_max = (struct load){0};
  usage->has_at_max &= usage->complete;
  for (size_t i = 0; i < usage->clients; i++)
    usage->client[i].seen = false;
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
  return USAGE_COUNTED;
}

void usage_end(struct usage *usage, bool complete) {
  size_t kept = 0;

  for (size_t i = 0; complete && i < usage->clients; i++)
    if (usage->client[i].seen)
      usage->client[kept++] = usage->client[i];
  usage->clients = kept;
  usage->complete = complete;
  if (complete && usage->elapsed > 0)
    return;
  usage->elapsed = NAN;
  usage_add_unknown(usage);
}

void usage_add_unknown(struct usage *usage) {
  for (size_t i = 0; i < FDINFO_ENGINES_MAX; i++)
    usage->busy.engine[i] = usage->at_max.engine[i] = NAN;
}

void usage_free(struct usage *usage) { free(usage->client); }

void load_add(struct load *sum, const struct load *load) {
  for (size_t i = 0; i < FDINFO_ENGINES_MAX; i++)
    sum->engine[i] += load->engine[i];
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
