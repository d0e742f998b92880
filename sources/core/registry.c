#include "sources/core/registry.h"

#include "sources/util/label.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { REGISTRATIONS_MAX = 96 };

/* Filled by constructors, before any thread starts. */
struct registry {
  const void *item[REGISTRATIONS_MAX];
  size_t count;
};

static struct registry drivers, readers, options;
static bool overflowed;

static void insert(struct registry *registry, size_t limit, const void *item,
                   int (*compare)(const void *, const void *)) {
  /* glibc 2.17 runs a program's constructors twice if ld.so is called by name.
   */
  for (size_t i = 0; i < registry->count; i++)
    if (registry->item[i] == item)
      return;
  if (registry->count == limit) {
    overflowed = true;
    return;
  }

  size_t i = registry->count++;

  for (; i > 0 && compare(item, registry->item[i - 1]) < 0; i--)
    registry->item[i] = registry->item[i - 1];
  registry->item[i] = item;
}

static const char *or_unnamed(const char *name) {
  return name ? name : "(unnamed)";
}

/* Orders structs whose first member is a name. */
static int by_name(const void *a, const void *b) {
  return strcmp(or_unnamed(*(const char *const *)a),
                or_unnamed(*(const char *const *)b));
}

static int by_driver_name(const void *a, const void *b) {
  return by_name(&((const struct driver *)a)->name,
                 &((const struct driver *)b)->name);
}

static int by_priority(const void *a, const void *b) {
  int order = (int)((const struct reader *)b)->priority -
              (int)((const struct reader *)a)->priority;

  return order ? order : by_name(a, b);
}

void driver_register(const struct driver *driver) {
  insert(&drivers, REGISTRATIONS_MAX, driver, by_driver_name);
}

void reader_register(const struct reader *reader) {
  insert(&readers, REGISTRATIONS_MAX, reader, by_priority);
}

void family_option_register(const struct family_option *option) {
  insert(&options, FAMILY_OPTIONS_MAX, option, by_name);
}

const struct driver *driver_at(size_t i) {
  return i < drivers.count ? drivers.item[i] : NULL;
}

const struct reader *reader_at(size_t i) {
  return i < readers.count ? readers.item[i] : NULL;
}

const struct family_option *family_option_at(size_t i) {
  return i < options.count ? options.item[i] : NULL;
}

const char *option_value(const struct reader_ctx *ctx, const char *key) {
  const struct family_option *option;

  for (size_t i = 0; (option = family_option_at(i)); i++) {
    const char *given = ctx->settings->family_option[i];

    if (strcmp(option->key, key) == 0)
      return *given ? given : option->default_value;
  }
  return "";
}

bool reader_serves(const struct reader *reader, const struct driver *driver) {
  return name_index(reader->drivers, driver->name) >= 0;
}

static bool lists(const struct reader *reader, enum metric metric) {
  for (const enum metric *listed = reader->metrics; *listed; listed++)
    if (*listed == metric)
      return true;
  return false;
}

bool reader_sends(const struct reader *reader, enum metric metric) {
  if ((metric == M_AWAKE || metric == M_AWAKE_SHARE) && reader->primary &&
      reader->power)
    return true;
  for (size_t i = 0; i < COUNT_OF(ratios); i++)
    if (ratios[i].percent == metric)
      metric = ratios[i].whole;
  for (size_t i = 0; i < COUNT_OF(supplies); i++)
    if (supplies[i].energy == metric)
      metric = supplies[i].power;
  return lists(reader, metric);
}

PRINTF_LIKE(2)
static bool refuse(char error_text[MESSAGE_SIZE], const char *format, ...) {
  va_list arguments;

  va_start(arguments, format);
  vsnprintf(error_text, MESSAGE_SIZE, format, arguments);
  va_end(arguments);
  return false;
}

/* Each of these three returns what the registration needs, or NULL. */
static const char *reader_needs(const struct reader *reader) {
  bool has_driver = false;

  for (size_t i = 0; i < drivers.count; i++)
    has_driver |= driver_at(i)->name && reader_serves(reader, driver_at(i));
  if (!reader->name)
    return ".name";
  if (!has_driver)
    return ".drivers, with the name of a registered DRIVER";
  if (!reader->metrics)
    return ".metrics";
  if (!reader->priority)
    return ".priority";
  if (!reader->read && !reader->sample)
    return ".read or .sample";
  if (reader->shared_size && reader->sample)
    return "either .shared_size or .sample, not both";
  if (reader->primary &&
      (reader->slow || reader->group || reader->without_driver))
    return "no .slow, .group or .without_driver, because it is primary";
  return NULL;
}

static const char *driver_needs(const struct driver *driver) {
  size_t primaries = 0;

  if (!driver->name)
    return ".name";
  if (!driver->family || !label_is_plain(driver->family))
    return ".family, made of [a-z0-9_]";
  if (strchr("0123456789", driver->family[strlen(driver->family) - 1]))
    return "a .family that does not end in a digit, since a number is added";
  if (!driver->kind)
    return ".kind";
  if (!driver->bus || name_index(NAMES("pci", "platform"), driver->bus) < 0)
    return ".bus, \"pci\" or \"platform\"";
  for (size_t i = 0; i < readers.count; i++)
    primaries += reader_at(i)->primary && reader_serves(reader_at(i), driver);
  return primaries == 1 ? NULL : "exactly one READER with .primary = true";
}

static const char *option_needs(const struct family_option *option) {
  return option->key && option->default_value && option->accepts &&
                 option->expected
             ? NULL
             : ".key, .default_value, .accepts and .expected";
}

/* The metric for which neither of two readers would win, or M_NONE. */
static enum metric tie_between(const struct reader *a, const struct reader *b) {
  bool same_gpu = false;

  for (const char *const *name = a->drivers; *name; name++)
    same_gpu |= name_index(b->drivers, *name) >= 0;
  if (!same_gpu || a->priority != b->priority)
    return M_NONE;

  const enum metric *metric = a->metrics;

  while (*metric && !lists(b, *metric))
    metric++;
  return *metric;
}

static bool check_readers(char error_text[MESSAGE_SIZE]) {
  const struct reader *reader;

  for (size_t i = 0; (reader = reader_at(i)); i++) {
    if (reader_needs(reader))
      return refuse(error_text, "the READER %s needs %s",
                    or_unnamed(reader->name), reader_needs(reader));
    for (size_t j = 0; j < i; j++) {
      enum metric tie = tie_between(reader_at(j), reader);

      if (tie)
        return refuse(error_text,
                      "the READERs %s and %s both give %s-%s, so they need "
                      "different priorities",
                      reader_at(j)->name, reader->name, kind_of(tie)->type,
                      catalogue[tie].name);
    }
  }
  return true;
}

static bool check_catalogue(char error_text[MESSAGE_SIZE]) {
  for (enum metric a = M_NONE + 1; a != METRIC_COUNT; a++)
    for (enum metric b = M_NONE + 1; b < a; b++)
      if (strcmp(catalogue[a].name, catalogue[b].name) == 0 &&
          strcmp(kind_of(a)->type, kind_of(b)->type) == 0)
        return refuse(error_text, "two METRICs are named %s-%s",
                      kind_of(a)->type, catalogue[a].name);
  return true;
}

bool registry_check(char error_text[MESSAGE_SIZE]) {
  const struct driver *driver;
  const struct family_option *option;

  if (overflowed)
    return refuse(error_text,
                  "more than %d DRIVERs or READERs, or more than %d OPTIONs",
                  REGISTRATIONS_MAX, FAMILY_OPTIONS_MAX);
  if (!check_catalogue(error_text) || !check_readers(error_text))
    return false;
  for (size_t i = 0; (driver = driver_at(i)); i++)
    if (driver_needs(driver))
      return refuse(error_text, "the DRIVER %s needs %s",
                    or_unnamed(driver->name), driver_needs(driver));
  for (size_t i = 0; (option = family_option_at(i)); i++)
    if (option_needs(option))
      return refuse(error_text, "the OPTION %s needs %s",
                    or_unnamed(option->key), option_needs(option));
  return true;
}
