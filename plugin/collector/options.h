/* The options of <Plugin gpu>. The plugin and the command both set them here.
 */
#ifndef GPU_COLLECTOR_OPTIONS_H
#define GPU_COLLECTOR_OPTIONS_H

#include "sources/core/context.h"

#include <regex.h>

enum { GPUS_MAX = 256, OPTION_VALUES_MAX = 64 };

struct selector {
  char text[NAME_SIZE];
  bool is_pattern; /* written between slashes */
  regex_t pattern;
};

struct alias {
  char gpu[NAME_SIZE]; /* a bus address or an instance */
  char name[NAME_SIZE];
};

struct options {
  char root[ROOT_SIZE];
  double sample_interval;
  double timeout;
  bool ignore_selected;
  struct selector *selector[GPUS_MAX];
  size_t selectors;
  struct alias alias[GPUS_MAX];
  size_t aliases;
  struct settings settings;
};

/* Sets the defaults, in options that are all zeros. */
void options_init(struct options *options);

/* Applies one line. If it is wrong, `error_text` gets its key, its values and
 * what is accepted. */
bool options_set(struct options *options, const char *key,
                 const char *const *values, size_t count,
                 char error_text[MESSAGE_SIZE]);

bool selector_matches(const struct selector *selector, const char *name);

void options_free(struct options *options);

#endif
