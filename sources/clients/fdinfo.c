#include "sources/clients/fdinfo.h"

#include "sources/util/parse.h"

#include <math.h>
#include <string.h>

#define BAD_VALUE "a drm- key has a value that is not of its kind"
#define TOO_MANY "the limit is 16 engines and 16 regions, named in 31 bytes"

/* These tables hold their texts, because each pointer would need a relocation
 * that is larger than the text. */
struct unit {
  char name[sizeof "KiB"];
  unsigned scale;
};

static const struct unit plain[] = {{"", 1}, {""}};
static const struct unit times[] = {{"ns", 1}, {""}};
static const struct unit clocks[] = {
    {"Hz", 1}, {"KHz", 1000}, {"MHz", 1000000}, {"", 1}, {""}};
static const struct unit sizes[] = {
    {"", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {""}};

#define OF_ENGINE(field) false, offsetof(struct fdinfo_engine, field)
#define OF_REGION(field) true, offsetof(struct fdinfo_region, field)

/* Of two prefixes that begin alike, the longer comes first. */
static const struct key {
  const struct unit *units;
  char prefix[sizeof "drm-engine-capacity-"];
  bool of_region;
  uint8_t offset;
} keys[] = {
    {plain, "drm-engine-capacity-", OF_ENGINE(capacity)},
    {times, "drm-engine-", OF_ENGINE(nanoseconds)},
    {plain, "drm-cycles-", OF_ENGINE(cycles)},
    {clocks, "drm-maxfreq-", OF_ENGINE(max_hz)},
    {plain, "drm-total-cycles-", OF_ENGINE(total_cycles)},
    {sizes, "drm-total-", OF_REGION(total)},
    {sizes, "drm-resident-", OF_REGION(resident)},
    {sizes, "drm-memory-",
     OF_REGION(resident)}, /* an older name for the same */
};

static double quantity(const char *text, const struct unit *units) {
  uint64_t number;

  if (!take_u64(&text, &number))
    return NAN;
  for (; units->scale; units++) {
    const char *rest = text;

    if (take_text(&rest, units->name) && at_end(rest))
      return (double)number * units->scale;
  }
  return NAN;
}

static void *engine_named(struct fdinfo *info, const char *name) {
  struct fdinfo_engine engine = {"", NAN, NAN, NAN, NAN, 1};

  for (size_t i = 0; i < info->engines; i++)
    if (strcmp(info->engine[i].name, name) == 0)
      return &info->engine[i];
  if (info->engines == FDINFO_ENGINES_MAX ||
      !text_copy(engine.name, sizeof engine.name, name))
    return NULL;
  info->engine[info->engines] = engine;
  return &info->engine[info->engines++];
}

static void *region_named(struct fdinfo *info, const char *name) {
  struct fdinfo_region region = {"", NAN, NAN};

  for (size_t i = 0; i < info->regions; i++)
    if (strcmp(info->region[i].name, name) == 0)
      return &info->region[i];
  if (info->regions == FDINFO_REGIONS_MAX ||
      !text_copy(region.name, sizeof region.name, name))
    return NULL;
  info->region[info->regions] = region;
  return &info->region[info->regions++];
}

static const char *store(struct fdinfo *info, const struct key *key,
                         const char *name, const char *value) {
  double number = quantity(value, key->units);

  if (isnan(number) || !*name)
    return BAD_VALUE;

  char *owner =
      key->of_region ? region_named(info, name) : engine_named(info, name);

  if (!owner)
    return TOO_MANY;
  memcpy(owner + key->offset, &number, sizeof number);
  return NULL;
}

static const char *store_word(char word[FDINFO_NAME_SIZE], const char *value) {
  return take_word(&value, word, FDINFO_NAME_SIZE) ? NULL : BAD_VALUE;
}

static const char *parse_pair(struct fdinfo *info, const char *name,
                              const char *value) {
  if (strcmp(name, "drm-driver") == 0)
    return store_word(info->driver, value);
  if (strcmp(name, "drm-pdev") == 0)
    return store_word(info->pdev, value);
  if (strcmp(name, "drm-client-id") == 0) {
    info->has_id = take_u64(&value, &info->id) && at_end(value);
    return info->has_id ? NULL : BAD_VALUE;
  }
  for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++)
    if (starts_with(name, key->prefix))
      return store(info, key, name + strlen(key->prefix), value);
  return NULL;
}

const char *fdinfo_parse(char *text, struct fdinfo *info) {
  *info = (struct fdinfo){0};
  if (!starts_with(text, "pos:"))
    return "it does not begin with pos:";
  if (text[strlen(text) - 1] != '\n')
    return "it is cut short: no newline at its end";
  for (char *line; (line = next_line(&text));) {
    char *colon = strchr(line, ':');

    if (!colon)
      continue;
    *colon = '\0';

    const char *problem = parse_pair(info, line, colon + 1);

    if (problem)
      return problem;
  }
  for (size_t i = 0; i < info->engines; i++)
    if (info->engine[i].capacity == 0)
      return "an engine has a capacity of 0";
  return NULL;
}

bool fdinfo_has_time(const struct fdinfo *info) {
  for (size_t i = 0; i < info->engines; i++) {
    const struct fdinfo_engine *engine = &info->engine[i];

    if (!isnan(engine->nanoseconds) ||
        !isnan(engine->cycles + engine->total_cycles))
      return true;
  }
  return false;
}

static double held_in(const struct fdinfo *info, const char *prefix) {
  double sum = NAN;

  for (size_t i = 0; i < info->regions; i++) {
    const struct fdinfo_region *region = &info->region[i];
    double bytes = isnan(region->resident) ? region->total : region->resident;

    if (starts_with(region->name, prefix))
      sum = isnan(sum) ? bytes : sum + bytes;
  }
  return sum;
}

double fdinfo_memory(const struct fdinfo *info) { return held_in(info, ""); }

double fdinfo_own_memory(const struct fdinfo *info, const char *vram_region) {
  double bytes = vram_region ? held_in(info, vram_region) : NAN;

  return isnan(bytes) ? fdinfo_memory(info) : bytes;
}
