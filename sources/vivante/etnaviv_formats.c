/* Written from etnaviv_gpu_debugfs() and etnaviv_gem_describe_objects(). */
#include "sources/vivante/formats.h"

#include "sources/util/parse.h"
#include "sources/vivante/idle_register.h"

#include <string.h>

/* In major_features. */
#define PIPE_3D UINT32_C(0x4)

/* In minor_features2. */
#define DYNAMIC_FREQUENCY_SCALING UINT32_C(0x4000)

static bool is_heading(const char *line, char name[NAME_SIZE]) {
  return take_word(&line, name, NAME_SIZE) && take_text(&line, "Status:");
}

static enum etnaviv_scaling parse_scaling(const char *text) {
  uint64_t features;

  if (!take_hex(&text, &features) || !at_end(text))
    return SCALING_UNKNOWN;
  return features & DYNAMIC_FREQUENCY_SCALING ? SCALING_RATE : SCALING_DIVIDER;
}

static bool lacks_3d_pipe(const char *text) {
  uint64_t features;

  return take_hex(&text, &features) && at_end(text) && !(features & PIPE_3D);
}

/* Only the shaders are told apart here: such a kernel drives no NPU. */
static uint32_t named_working_unit(const char *line) {
  char unit[16];

  if (!take_word(&line, unit, sizeof unit) ||
      !take_text(&line, "is not idle") ||
      name_index(NAMES("FE", "MC"), unit) >= 0)
    return 0;
  return strcmp(unit, "SH") == 0 ? UNIT_SHADERS : UNIT_PIXELS;
}

static bool parse_idle_register(const char *text, struct etnaviv_core *core) {
  uint64_t idle;

  if (!take_hex(&text, &idle) || !at_end(text))
    return false;
  if (core->model)
    core->working = working_units(core->model, (uint32_t)idle);
  return true;
}

/* The mask for the idle register depends on the model. If the file gives no
 * model, the lines "UNIT is not idle" are used instead. They are the second
 * choice because old kernels name only twelve of the units. */
const char *etnaviv_parse_gpu(char *text, struct etnaviv_status *status) {
  struct etnaviv_core *core = NULL;
  bool has_register = true;

  status->cores = 0;
  for (const char *line; (line = next_line(&text));) {
    struct etnaviv_core next = {0};

    if (is_heading(line, next.name)) {
      if (!has_register)
        break;
      if (status->cores == BLOCKS_MAX)
        return "more than 16 cores";
      core = &status->core[status->cores++];
      *core = next;
      has_register = false;
    } else if (!core) {
      break;
    } else if (take_text(&line, "model:")) {
      if (!take_hex(&line, &core->model) || !at_end(line))
        return "a model is not a number";
    } else if (take_text(&line, "major_features:")) {
      core->lacks_shaders = lacks_3d_pipe(line);
    } else if (take_text(&line, "minor_features2:")) {
      core->scaling = parse_scaling(line);
    } else if (take_text(&line, "idle:")) {
      has_register = parse_idle_register(line, core);
    } else if (!core->model) {
      core->working |= named_working_unit(line);
    }
  }
  if (!core)
    return "it does not begin with a core";
  return has_register ? NULL : "a core has no idle register";
}

const char *etnaviv_parse_gem(const char *text, double *bytes) {
  const char *last = memrchr(text, '\n', strlen(text) - (*text != '\0'));
  const char *line = last ? last + 1 : text;
  uint64_t objects;
  uint64_t size;

  if (!take_text(&line, "Total") || !take_u64(&line, &objects) ||
      !take_text(&line, "objects,") || !take_u64(&line, &size) ||
      !take_text(&line, "bytes"))
    return "it does not end with a total";
  *bytes = (double)size;
  return NULL;
}
