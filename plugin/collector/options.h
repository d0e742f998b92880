/* The options of <Plugin gpu>. The plugin and the command both set them here.
 */
#ifndef GPU_COLLECTOR_OPTIONS_H
#define GPU_COLLECTOR_OPTIONS_H

#include "sources/core/context.h"

enum { GPUS_MAX = 256, PATTERNS_MAX = 16, OPTION_VALUES_MAX = 64 };
enum { SENSOR_OPTIONS_MAX = 16 };

struct selector {
  char text[NAME_SIZE];
  bool is_pattern;         /* written between slashes */
  char pattern[NAME_SIZE]; /* without the slashes */
};

struct alias {
  char gpu[NAME_SIZE]; /* a bus address or an instance */
  char name[NAME_SIZE];
};

/* The lines of Clock, or of ThermalZone. There is one for each `device`. */
struct sensor_options {
  struct sensor_option {
    char device[NAME_SIZE]; /* as in Device; "" for every GPU, but no NPU */
    char name[NAME_SIZE];
  } line[SENSOR_OPTIONS_MAX];
  size_t count;
};

struct options {
  char root[ROOT_SIZE];
  double sample_interval;
  double timeout;
  bool ignore_selected;
  struct selector *selector[GPUS_MAX];
  size_t selectors, patterns;
  struct alias alias[GPUS_MAX];
  size_t aliases;
  struct sensor_options clocks, thermal_zones;
  struct settings settings;
};

/* Sets the defaults, in options that are all zeros. */
void options_init(struct options *options);

/* Applies one line. If it is wrong, `error_text` gets its key, its values and
 * what is accepted. */
bool options_set(struct options *options, const char *key,
                 const char *const *values, size_t count,
                 char error_text[MESSAGE_SIZE]);

/* Reads a number as people type it, such as .4, 2. or +3. NAN if it is not one.
 */
double options_parse_number(const char *text);

bool selector_matches(const struct selector *selector, const char *name);

void options_free(struct options *options);

#endif
