/* Written from gc_hal_kernel_device.c and gc_hal_kernel_platform_imx.c. */
#include "sources/vivante/formats.h"

#include "sources/util/parse.h"

#include <math.h>
#include <string.h>

/* 12345678901, or 12,345,678,901. */
static bool take_grouped(const char **cursor, double *number) {
  uint64_t group;

  if (!take_u64(cursor, &group))
    return false;
  for (*number = (double)group; **cursor == ',';) {
    const char *digits = ++*cursor;

    if (strspn(digits, "0123456789") != 3 || !take_u64(cursor, &group))
      return false;
    *number = *number * 1000 + (double)group;
  }
  return *number <= 0x1p64;
}

/* "NAME : ", with any blanks. */
static bool take_key(const char **cursor, const char *name) {
  const char *c = *cursor;

  if (!take_text(&c, name) || !take_text(&c, ":"))
    return false;
  *cursor = c;
  return true;
}

const char *gc_parse_idle(char *text, struct gc_idle *idle) {
  static const char *const names[GC_STATES] = {"On", "Off", "Idle", "Suspend"};
  unsigned seen = 0;

  idle->resets = false;
  for (const char *line; (line = next_line(&text));) {
    idle->resets |= take_key(&line, "Start");
    for (unsigned state = 0; state < GC_STATES; state++) {
      if (!take_key(&line, names[state]))
        continue;
      if (!take_grouped(&line, &idle->time[state]) || !take_text(&line, "ns"))
        return "a time is not a number of nanoseconds";
      seen |= 1U << state;
    }
  }
  return seen == (1U << GC_STATES) - 1 ? NULL : "a power state is missing";
}

enum pool { POOL_OTHER, POOL_SYSTEM, POOL_CONTIGUOUS, POOL_VIRTUAL };

/* "gcvPOOL_SYSTEM:", "POOL SYSTEM:", or one of several: "POOL SYSTEM0:". */
static enum pool pool_of(const char *heading) {
  if (!take_text(&heading, "gcvPOOL_") && !take_text(&heading, "POOL"))
    return POOL_OTHER;
  if (take_text(&heading, "SYSTEM"))
    return POOL_SYSTEM;
  if (take_text(&heading, "CONTIGUOUS"))
    return POOL_CONTIGUOUS;
  return take_text(&heading, "VIRTUAL") ? POOL_VIRTUAL : POOL_OTHER;
}

static double *take_figure(const char **line, enum pool pool,
                           struct gc_memory *memory) {
  if (pool == POOL_SYSTEM && take_key(line, "Free"))
    return &memory->free;
  if (pool == POOL_SYSTEM && take_key(line, "Total"))
    return &memory->total;
  if (pool == POOL_OTHER || !take_key(line, "Used"))
    return NULL;
  if (pool == POOL_SYSTEM)
    return &memory->used;
  return pool == POOL_VIRTUAL ? &memory->virtual : &memory->contiguous;
}

const char *gc_parse_meminfo(char *text, struct gc_memory *memory) {
  enum pool pool = POOL_OTHER;

  *memory = (struct gc_memory){NAN, NAN, NAN, NAN, NAN};
  for (const char *line; (line = next_line(&text));) {
    const char *colon = strchr(line, ':');
    uint64_t bytes;

    if (colon && at_end(colon + 1))
      pool = pool_of(line);

    double *figure = take_figure(&line, pool, memory);

    if (!figure)
      continue;
    if (!take_u64(&line, &bytes) || !take_text(&line, "B"))
      return "a size is not a number of bytes";
    *figure = (isnan(*figure) ? 0 : *figure) + (double)bytes;
  }
  if (isnan(memory->virtual))
    return "the virtual pool is missing";
  if (isnan(memory->used) && isnan(memory->free) && isnan(memory->total))
    return NULL;
  return memory->used + memory->free == memory->total
             ? NULL
             : "the reserved pool does not add up";
}

const char *gc_parse_load(char *text, struct gc_load *load) {
  *load = (struct gc_load){0};
  for (const char *line; (line = next_line(&text));) {
    if (at_end(line))
      continue;
    if (starts_with(line, "The current HW doesn't support")) {
      load->unsupported = true;
      return NULL;
    }
    if (load->cores == BLOCKS_MAX)
      return "more than 16 cores";

    struct gc_core_load *core = &load->core[load->cores++];

    if (!take_key(&line, "core") || !take_u64(&line, &core->slot) ||
        !(line = next_line(&text)) || !take_key(&line, "load") ||
        !take_u64(&line, &core->percent) || !take_text(&line, "%"))
      return "a block is not a core and its load";
  }
  return load->cores ? NULL : "it lists no core";
}

const char *gc_parse_version(const char *text, struct gc_version *version) {
  if (!take_u64(&text, &version->major) || !take_text(&text, ".") ||
      !take_u64(&text, &version->minor) || !take_text(&text, ".") ||
      !take_u64(&text, &version->patch))
    return "it does not begin with a version";

  uint64_t level;

  version->has_patch_level = take_text(&text, ".p");
  if (!version->has_patch_level || !take_u64(&text, &level) ||
      !take_text(&text, ".") || !take_u64(&text, &version->build))
    version->build = 0;
  return NULL;
}

const char *gc_parse_info(const char *text, uint64_t *model) {
  text = strstr(text, "model");
  return text && take_key(&text, "model") && take_hex(&text, model)
             ? NULL
             : "it names no model";
}

/* The list of modes begins with the present one. On a chip that has only one
 * mode, the driver leaves the list empty. */
const char *gc_parse_govern(const char *text, double *clock) {
  uint64_t hertz = 0;
  const char *mode = strstr(text, "core_clk");

  if (mode ? !take_key(&mode, "core_clk frequency") || !take_u64(&mode, &hertz)
           : !strstr(text, "Currently GPU runs on mode"))
    return "it names no clock";
  *clock = hertz ? (double)hertz : NAN;
  return NULL;
}
