/* The engines beside a Jetson's GPU: video, vision, deep learning and audio.
 * Written from nvhost in L4T 32.7 and 35.5, and from host1x, tegra-drm, nvdla
 * and pva in 36.4. D is debugfs.
 *
 *   DEVICE/power/runtime_status                   on or off
 *   DEVICE/devfreq/NAME/cur_freq                  Hz
 *   D/bpmp/debug/clk/CLOCK/rate                   Hz
 *   D/clk/CLOCK/clk_rate, clk_enable_count        Hz; above 0 if on
 *   DEVICE/load                                   0.1 %; WAKES host1x
 *   D/tegra-host1x/actmon/ENGINE/module0/usage    0.1 %; NEEDS THE ENGINE ON
 *   D/nvdlaN/firmware/utilization_rate            %; delays its sleep
 *   D/pvaN/stats_enabled, vpu_stats               0.01 %; delays its sleep
 *
 * The last four are read only while their engine is on, except for the
 * vpu_stats of L4T 35.2 and 35.3, which does not touch the PVA.
 */
#include "sources/linux/devfreq.h"
#include "sources/linux/runtime_pm.h"
#include "sources/source.h"
#include "sources/tegra/chip.h"
#include "sources/tegra/formats.h"

#include <fnmatch.h>

#define PLATFORM_DEVICES "/sys/bus/platform/devices"
#define PVA_IDLE_SECONDS 0.5

/* On L4T 35 each read of a DLA's load restarts its idle timer of 0.5 s. */
#define DLA_READ_GAP_SECONDS 0.75

enum engine_kind { VIDEO, DLA, PVA };

/* The first row that matches a device is used. The order matters, because Orin
 * calls both its NVJPGs "nvjpg". */
static const struct engine_type {
  char name[8], pattern[16];
  enum engine_kind kind;
  char clock[12];
  const char *older_clock;
} engine_types[] = {
    {"nvenc1", "*.nvenc1", VIDEO, "nvenc1"},
    {"nvenc", "*.nvenc", VIDEO, "nvenc"},
    {"nvdec1", "*.nvdec1", VIDEO, "nvdec1"},
    {"nvdec", "*.nvdec", VIDEO, "nvdec"},
    {"nvjpg1", "15540000.nvjpg*", VIDEO, "nvjpg1"},
    {"nvjpg", "*.nvjpg", VIDEO, "nvjpg"},
    {"vic", "*.vic", VIDEO, "vic", "vic03"},
    {"ofa", "*.ofa", VIDEO, "ofa"},
    {"nvdla0", "*.nvdla0", DLA, "dla0_core"},
    {"nvdla1", "*.nvdla1", DLA, "dla1_core"},
    /* Xavier's PVA has a clock for each core, and they run together. */
    {"pva0", "*.pva0", PVA, "pva0_vps", "pva0_vps0"},
    {"pva1", "*.pva1", PVA, "pva1_vps", "pva1_vps0"},
};

/* What is kept from one scan to the next. */
struct engine_history {
  double dla_load, dla_next_read;
  struct cause dla_cause;

  uint64_t pva_window_end;
  bool pva_counts_from_last_read; /* as in L4T 35.2 and 35.3 */
  bool pva_was_read;              /* in the last interval */
};

struct engine {
  const struct engine_type *type; /* NULL if this module has none */
  char device[PATH_SIZE];
  struct optional_file clock, load;
  struct optional_file enable_count; /* used if there is no runtime PM */
  struct engine_history history;
};

struct engines {
  struct engine engine[COUNT_OF(engine_types)];
  struct optional_file ape_clock, ape_enable_count;
};

static bool find_clock(struct reader_ctx *ctx, struct optional_file *clock,
                       const char *name) {
  return name &&
         (optional_file_find(ctx, clock, "rate", BPMP_CLOCKS "/%s", name) ||
          optional_file_find(ctx, clock, "clk_rate", DEBUGFS "/clk/%s", name));
}

static bool find_enable_count(struct reader_ctx *ctx,
                              struct optional_file *enable_count,
                              const char *name) {
  return name && optional_file_find(ctx, enable_count, "clk_enable_count",
                                    DEBUGFS "/clk/%s", name);
}

static bool find_engine_enable_count(struct reader_ctx *ctx,
                                     struct engine *engine,
                                     const struct engine_type *type) {
  return find_enable_count(ctx, &engine->enable_count, type->clock) ||
         find_enable_count(ctx, &engine->enable_count, type->older_clock);
}

static void find_load(struct reader_ctx *ctx, struct engine *engine,
                      bool has_devfreq) {
  const struct engine_type *type = engine->type;
  struct optional_file *load = &engine->load;

  if (type->kind == DLA)
    optional_file_find(ctx, load, "utilization_rate", DEBUGFS "/%s/firmware",
                       type->name);
  else if (type->kind == PVA)
    optional_file_find(ctx, load, "vpu_stats", DEBUGFS "/%s", type->name);
  else if (!optional_file_find(ctx, load, "load", "%s", engine->device) &&
           !optional_file_find(ctx, load, "usage",
                               DEBUGFS "/tegra-host1x/actmon/%s/module0",
                               type->name) &&
           !has_devfreq)
    /* It has no load monitor, so do not suggest that root would help. */
    *load = (struct optional_file){0};
}

static void add_engine(struct reader_ctx *ctx, struct engine *engine,
                       const struct engine_type *type, const char *name) {
  char devfreq[PATH_SIZE];

  devfreq_find(ctx, devfreq, engine->device);

  bool has_devfreq =
      optional_file_find(ctx, &engine->clock, "cur_freq", "%s", devfreq) ||
      (name && optional_file_find(ctx, &engine->clock, "cur_freq",
                                  DEVFREQ_CLASS "/%s", name));

  engine->type = type;
  if (!find_clock(ctx, &engine->clock, type->clock))
    find_clock(ctx, &engine->clock, type->older_clock);
  find_load(ctx, engine, has_devfreq);
  if (runtime_pm_state(ctx, engine->device) == POWER_UNKNOWN &&
      file_fault(ctx) == FAULT_ABSENT)
    find_engine_enable_count(ctx, engine, type);
}

/* Adds the engines that are listed in `dir`. An engine's device directory is
 * DIR/NAME followed by `suffix`. */
static bool add_devices(struct reader_ctx *ctx, const char *dir,
                        const char *suffix) {
  struct engines *engines = ctx->state;
  struct listing devices;
  bool found = false;

  file_list(ctx, dir, "", &devices);
  for (size_t d = 0; d < devices.count; d++) {
    const char *name = devices.name[d];
    size_t i = 0;

    while (i < COUNT_OF(engine_types) &&
           fnmatch(engine_types[i].pattern, name, 0) != 0)
      i++;
    if (i < COUNT_OF(engine_types) && !engines->engine[i].type &&
        path_format(engines->engine[i].device, "%s/%s%s", dir, name, suffix)) {
      add_engine(ctx, &engines->engine[i], &engine_types[i], name);
      found = true;
    }
  }
  listing_free(&devices);
  return found;
}

static bool scan(struct reader_ctx *ctx) {
  struct engines *engines = ctx->state;

  if (!chip_identify(ctx))
    return false;
  for (size_t i = 0; i < COUNT_OF(engine_types); i++)
    engines->engine[i] = (struct engine){.history = engines->engine[i].history};

  bool on_bus = add_devices(ctx, PLATFORM_DEVICES, "");

  add_devices(ctx, DEVFREQ_CLASS, "/device");

  /* A copy of sysfs may have only the clocks that tegrastats reads. Use them
   * only if the bus lists no engine, because a chip also has clocks for engines
   * that its module lacks. */
  for (size_t i = 0; i < COUNT_OF(engine_types) && !on_bus; i++)
    if (!engines->engine[i].type &&
        find_engine_enable_count(ctx, &engines->engine[i], &engine_types[i]))
      add_engine(ctx, &engines->engine[i], &engine_types[i], NULL);

  engines->ape_clock = engines->ape_enable_count = (struct optional_file){0};
  find_clock(ctx, &engines->ape_clock, "ape");
  find_enable_count(ctx, &engines->ape_enable_count, "ape");
  return true;
}

static enum power clock_power(struct reader_ctx *ctx,
                              const struct optional_file *enable_count) {
  double count = optional_file_number(ctx, enable_count, false);

  if (count > 0)
    return POWER_AWAKE;
  return count == 0 ? POWER_ASLEEP : POWER_UNKNOWN;
}

static enum power settled_power(struct reader_ctx *ctx,
                                const struct engine *engine) {
  return engine->enable_count.file
             ? clock_power(ctx, &engine->enable_count)
             : runtime_pm_settled_state(ctx, engine->device);
}

static void emit_power(struct reader_ctx *ctx, const char *name,
                       enum power power) {
  emit_labelled(ctx, M_ENGINE_AWAKE, name,
                power == POWER_UNKNOWN ? NAN : (double)(power == POWER_AWAKE));
}

/* Samples that follow a read too closely use that read's figure. Leaving them
 * out would give the samples of a sleeping DLA too much weight. */
static double dla_load(struct reader_ctx *ctx, struct engine *dla) {
  struct engine_history *history = &dla->history;
  double now = reader_now(ctx);

  if (now >= history->dla_next_read) {
    history->dla_load = optional_file_number(ctx, &dla->load, false);
    history->dla_cause = take_cause(ctx);
    history->dla_next_read = reader_now(ctx) + DLA_READ_GAP_SECONDS;
  }
  return with_cause(ctx, history->dla_cause, history->dla_load);
}

static double load(struct reader_ctx *ctx, struct engine *engine) {
  if (!optional_file_exists(ctx, &engine->load))
    return NAN;

  enum power power = settled_power(ctx, engine);

  if (power == POWER_UNKNOWN)
    return NAN;
  if (power == POWER_ASLEEP)
    return 0;
  if (engine->type->kind == DLA)
    return may_disturb(ctx) ? dla_load(ctx, engine) : NAN;
  return optional_file_number(ctx, &engine->load, false) / 10;
}

static void sample(struct reader_ctx *ctx) {
  struct engines *engines = ctx->state;

  for (size_t i = 0; i < COUNT_OF(engine_types); i++) {
    struct engine *engine = &engines->engine[i];

    if (engine->load.file && engine->type->kind != PVA)
      emit_labelled(ctx, M_ENGINE, engine->type->name, load(ctx, engine));
  }
}

static double pva_window(struct reader_ctx *ctx, struct engine *pva,
                         bool was_read) {
  struct engine_history *history = &pva->history;
  char *text =
      may_disturb(ctx) ? file_text(ctx, pva->load.dir, pva->load.file) : NULL;
  struct pva_window window;

  if (!text)
    return NAN;
  if (!parse_pva_stats(text, &window))
    return file_reject(ctx, FAULT_MALFORMED,
                       "it does not hold the loads of two cores");
  history->pva_was_read = true;

  /* This figure covers the time since the previous read. So the first one may
   * cover all the time since boot. */
  history->pva_counts_from_last_read = !window.has_times;
  if (!window.has_times)
    return was_read ? window.percent : NAN;

  /* If the firmware does not answer, the driver prints 0 and the old times. */
  if (window.end == history->pva_window_end)
    return file_reject(ctx, FAULT_BUSY, "the firmware gave no new figure");
  history->pva_window_end = window.end;
  return window.percent;
}

static double withhold_load(struct reader_ctx *ctx, const struct engine *engine,
                            const char *reason) {
  withhold_labelled(ctx, M_ENGINE, engine->type->name, reason);
  return NAN;
}

/* Not sampled, since that would keep an idle PVA from sleeping. */
static double pva_load(struct reader_ctx *ctx, struct engine *pva) {
  bool was_read = pva->history.pva_was_read;

  pva->history.pva_was_read = false;
  if (!optional_file_exists(ctx, &pva->load))
    return NAN;

  int enabled =
      file_choice(ctx, pva->load.dir, "stats_enabled", NAMES("N", "Y"));

  if (enabled == 0)
    return withhold_load(ctx, pva,
                         "write Y to the PVA's stats_enabled in debugfs");
  if (enabled < 0)
    return NAN;
  if (pva->history.pva_counts_from_last_read)
    return pva_window(ctx, pva, was_read);
  if (ctx->interval <= PVA_IDLE_SECONDS)
    return withhold_load(ctx, pva,
                         "reads at this Interval would keep the PVA awake");

  enum power power = settled_power(ctx, pva);

  if (power == POWER_UNKNOWN)
    return NAN;
  return power == POWER_AWAKE ? pva_window(ctx, pva, was_read) : 0;
}

static void read_engine(struct reader_ctx *ctx, struct engine *engine) {
  const char *name = engine->type->name;
  enum power power = engine->enable_count.file
                         ? clock_power(ctx, &engine->enable_count)
                         : runtime_pm_state(ctx, engine->device);

  emit_power(ctx, name, power);
  if (engine->clock.file)
    emit_labelled(
        ctx, M_ENGINE_CLOCK, name,
        power == POWER_UNKNOWN
            ? NAN
            : optional_file_number(ctx, &engine->clock, power == POWER_ASLEEP));
  if (engine->load.file && engine->type->kind == PVA)
    emit_labelled(ctx, M_ENGINE, name, pva_load(ctx, engine));
}

/* The audio engine is many devices on one clock. As in tegrastats, the rate is
 * the one that is set, whether or not the clock is enabled. */
static void read_ape(struct reader_ctx *ctx, const struct engines *engines) {
  if (engines->ape_clock.file)
    emit_labelled(ctx, M_ENGINE_CLOCK, "ape",
                  optional_file_number(ctx, &engines->ape_clock, false));
  if (engines->ape_enable_count.file)
    emit_power(ctx, "ape", clock_power(ctx, &engines->ape_enable_count));
}

static void read_engines(struct reader_ctx *ctx) {
  struct engines *engines = ctx->state;

  for (size_t i = 0; i < COUNT_OF(engine_types); i++)
    if (engines->engine[i].type)
      read_engine(ctx, &engines->engine[i]);
  read_ape(ctx, engines);
}

READER(jetson_engines, .name = "jetson-engines", JETSON_MODULE_MEMBERS,
       .metrics = METRICS(M_ENGINE, M_ENGINE_CLOCK, M_ENGINE_AWAKE),
       .state_size = sizeof(struct engines), .scan = scan, .sample = sample,
       .read = read_engines);
