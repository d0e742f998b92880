#include "sources/core/catalogue.h"

#include "sources/util/label.h"
#include "sources/util/parse.h"

#include <string.h>

_Static_assert(GROUP_COUNT <= 64, "a set of groups is one 64-bit word");

enum kind_id {
  K_PERCENT,
  K_FLAG,
  K_FREQUENCY,
  K_MEMORY,
  K_TEMPERATURE,
  K_POWER,
  K_ENERGY,
  K_VOLTAGE,
  K_CURRENT,
  K_FAN,
  K_COUNT,
  K_BYTES,
  K_NUMBER,
  K_RATE,
  K_BYTE_RATE,
};

/* Ranges are wide enough for any real part and narrow enough to stop the
 * drivers' sentinels: all ones, INT_MIN, -256 and -273 degrees. */
static const struct value_kind kinds[] = {
    [K_PERCENT] = {"percent", "%", 0, 100},
    [K_FLAG] = {"gauge", "", 0, 1},
    [K_FREQUENCY] = {"frequency", "Hz", 0, 2e10},
    [K_MEMORY] = {"memory", "bytes", 0, 0x1p46},
    [K_TEMPERATURE] = {"temperature", "°C", -70, 200},
    [K_POWER] = {"power", "W", 0, 4000},
    [K_ENERGY] = {"energy", "J", 0, 1e13},
    [K_VOLTAGE] = {"voltage", "V", 0, 60},
    [K_CURRENT] = {"current", "A", 0, 2000},
    [K_FAN] = {"fanspeed", "rpm", 0, 50000},
    [K_COUNT] = {"count", "", 0, 0x1p62},
    [K_BYTES] = {"bytes", "bytes", 0, 0x1p63},
    [K_NUMBER] = {"gauge", "", 0, 1e9},
    [K_RATE] = {"gauge", "1/s", 0, 1e17},
    [K_BYTE_RATE] = {"gauge", "bytes/s", 0, 1e14},
};

const struct metric_info catalogue[METRIC_COUNT] = {
#define METRIC(id, kind, name, group, flags, meaning)                          \
  [M_##id] = {name, K_##kind, G_##group, flags},
#include "sources/core/all.def"
};

#define METRIC(id, kind, text, ...)                                            \
  _Static_assert(sizeof(text) <= sizeof catalogue->name, text " is too long");
#include "sources/core/all.def"

const struct value_kind *kind_of(enum metric metric) {
  return &kinds[catalogue[metric].kind];
}

const struct ratio ratios[] = {
    {M_MEMORY_USED_SHARE, M_MEMORY_USED, M_MEMORY_TOTAL},
    {M_SYSTEM_USED_SHARE, M_SYSTEM_USED, M_SYSTEM_TOTAL},
};

const struct supply supplies[] = {
    {M_POWER_GPU, M_ENERGY_GPU},
    {M_POWER_SHARED, M_ENERGY_SHARED},
    {M_POWER_BOARD, M_ENERGY_BOARD},
    {M_POWER_NPU, M_ENERGY_NPU},
};

enum { OFF, ON };

const struct group_info groups[GROUP_COUNT] = {
#define GROUP(id, name, state, meaning) [G_##id] = {name, state},
#include "sources/core/all.def"
};

#define GROUP(id, text, ...)                                                   \
  _Static_assert(sizeof(text) <= sizeof groups->name, text " is too long");
#include "sources/core/all.def"

void metric_name(char name[NAME_SIZE], enum metric metric, const char *label) {
  const char *pattern = catalogue[metric].name;
  const char *star = *label ? strchr(pattern, '*') : NULL;

  text_copy(name, NAME_SIZE, pattern);
  if (!star)
    return;

  size_t length = (size_t)(star - pattern);

  text_copy(name + length, NAME_SIZE - length, label);
  length += strlen(name + length);
  text_copy(name + length, NAME_SIZE - length, star + 1);
}

bool metric_matches(enum metric metric, const char *identifier,
                    char label[LONG_LABEL_SIZE]) {
  const char *type = kind_of(metric)->type;
  const char *pattern = catalogue[metric].name;
  size_t type_length = strlen(type);

  if (strncmp(identifier, type, type_length) != 0 ||
      identifier[type_length] != '-')
    return false;

  const char *name = identifier + type_length + 1;
  const char *star = strchr(pattern, '*');

  label[0] = '\0';
  if (!star)
    return strcmp(name, pattern) == 0;

  size_t before = (size_t)(star - pattern);
  size_t after = strlen(star + 1);
  size_t length = strlen(name);
  size_t label_size =
      catalogue[metric].group == G_INFO ? LONG_LABEL_SIZE : LABEL_SIZE;

  if (length <= before + after || length - before - after >= label_size ||
      strncmp(name, pattern, before) != 0 ||
      strcmp(name + length - after, star + 1) != 0)
    return false;
  memcpy(label, name + before, length - before - after);
  label[length - before - after] = '\0';
  return label_is_plain(label);
}
