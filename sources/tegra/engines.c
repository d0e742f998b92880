/* The engines beside a Jetson's GPU: video, vision, deep learning and audio.
 * Written from nvhost in L4T 32.7 and 35.5, and from host1x, tegra-drm, nvdla
 * and pva in 36.4. D is debugfs.
 *
 *   DEVICE/power/runtime_status                   on or off
 *   DEVICE/devfreq/NAME/cur_freq                  Hz
 *   D/bpmp/debug/clk/CLOCK/rate                   Hz
 *   D/clk/CLOCK/clk_rate, clk_enable_count        Hz; users
 *   DEVICE/load                                   0.1 %; WAKES host1x
 *   D/tegra-host1x/actmon/ENGINE/module0/usage    0.1 %; NEEDS THE ENGINE ON
 *   D/nvdlaN/firmware/utilization_rate            %; asks the firmware
 *   D/pvaN/stats_enabled, vpu_stats               0.01 %; delays its sleep
 *
 * The last four are read only while their engine is on.
 */
#include "sources/common/devfreq.h"
#include "sources/common/runtime_pm.h"
#include "sources/source.h"
#include "sources/tegra/chip.h"
#include "sources/tegra/formats.h"

#include <fnmatch.h>

#define PLATFORM_DEVICES "/sys/bus/platform/devices"
#define PVA_IDLE_SECONDS 0.5

enum family { VIDEO, DLA, PVA };

/* A device is the first that it matches: Orin calls both its NVJPGs "nvjpg". */
static const struct model {
  const char *name, *pattern, *clock;
  enum family family;
} models[] = {
    {"nvenc1", "*.nvenc1", "nvenc1", VIDEO},
    {"nvenc", "*.nvenc", "nvenc", VIDEO},
    {"nvdec1", "*.nvdec1", "nvdec1", VIDEO},
    {"nvdec", "*.nvdec", "nvdec", VIDEO},
    {"nvjpg1", "15540000.nvjpg*", "nvjpg1", VIDEO},
    {"nvjpg", "*.nvjpg", "nvjpg", VIDEO},
    {"vic", "*.vic", "vic", VIDEO},
    {"ofa", "*.ofa", "ofa", VIDEO},
    {"nvdla0", "*.nvdla0", "dla0_core", DLA},
    {"nvdla1", "*.nvdla1", "dla1_core", DLA},
    {"pva0", "*.pva0", "pva0_vps", PVA},
    {"pva1", "*.pva1", "pva1_vps", PVA},
};

struct engine {
  const struct model *model; /* NULL if this module has none */
  char device[PATH_SIZE];
  struct place clock, load;
  uint64_t window_end; /* of a PVA's last figure */
};

struct engines {
  struct engine engine[COUNT_OF(models)];
  struct place ape_clock, ape_users;
};

static bool find_clock(struct probe *p, struct place *clock, const char *name) {
  return place_try(p, clock, "rate", BPMP_CLOCKS "/%s", name) ||
         place_try(p, clock, "clk_rate", DEBUGFS "/clk/%s", name);
}

static void scan_engine(struct probe *p, struct engine *engine) {
  const struct model *model = engine->model;
  char path[PATH_SIZE];
  bool scaled = devfreq_find(p, path, engine->device);

  if (scaled)
    place_try(p, &engine->clock, "cur_freq", "%s", path);

  /* Xavier's PVA has a clock for each core, and they run together. */
  if (!find_clock(p, &engine->clock, model->clock) && model->family == PVA &&
      path_format(path, "%s0", model->clock))
    find_clock(p, &engine->clock, path);

  if (model->family == DLA)
    place_try(p, &engine->load, "utilization_rate", DEBUGFS "/%s/firmware",
              model->name);
  else if (model->family == PVA)
    place_try(p, &engine->load, "vpu_stats", DEBUGFS "/%s", model->name);
  else if (!place_try(p, &engine->load, "load", "%s", engine->device) && scaled)
    place_try(p, &engine->load, "usage",
              DEBUGFS "/tegra-host1x/actmon/%s/module0", model->name);
}

static void add_device(struct probe *p, const char *name) {
  struct engines *engines = p->state;

  for (size_t i = 0; i < COUNT_OF(models); i++) {
    struct engine *engine = &engines->engine[i];

    if (fnmatch(models[i].pattern, name, 0) != 0)
      continue;
    if (!engine->model && path_join(engine->device, PLATFORM_DEVICES, name)) {
      engine->model = &models[i];
      scan_engine(p, engine);
    }
    return;
  }
}

static bool scan(struct probe *p) {
  struct engines *engines = p->state;
  struct listing devices;

  if (!chip_identify(p))
    return false;
  for (size_t i = 0; i < COUNT_OF(models); i++)
    engines->engine[i] =
        (struct engine){.window_end = engines->engine[i].window_end};
  file_list(p, PLATFORM_DEVICES, "", &devices);
  for (size_t i = 0; i < devices.count; i++)
    add_device(p, devices.name[i]);
  listing_free(&devices);

  engines->ape_clock = engines->ape_users = (struct place){0};
  find_clock(p, &engines->ape_clock, "ape");
  place_try(p, &engines->ape_users, "clk_enable_count", DEBUGFS "/clk/ape");
  return true;
}

static double load(struct probe *p, const struct engine *engine) {
  if (!place_is_there(p, &engine->load))
    return NAN;

  enum power power = runtime_pm_settled_state(p, engine->device);

  if (power == POWER_UNKNOWN)
    return NAN;
  return place_number(p, &engine->load, power == POWER_ASLEEP) /
         (engine->model->family == DLA ? 1 : 10);
}

static void sample(struct probe *p) {
  const struct engines *engines = p->state;

  for (size_t i = 0; i < COUNT_OF(models); i++) {
    const struct engine *engine = &engines->engine[i];

    if (engine->load.file && engine->model->family != PVA)
      emit_labelled(p, M_ENGINE, engine->model->name, load(p, engine));
  }
}

static double pva_window(struct probe *p, struct engine *pva) {
  char *text = file_text(p, pva->load.dir, pva->load.file);
  struct pva_window window;

  if (!text)
    return NAN;
  if (!parse_pva_stats(text, &window))
    return file_reject(p, FAULT_MALFORMED, "it is not two times and two loads");

  /* If the firmware does not answer, the driver prints 0 and the old times. */
  if (window.end == pva->window_end)
    return file_reject(p, FAULT_BUSY, "the firmware gave no new figure");
  pva->window_end = window.end;
  return window.percent;
}

static double withhold_load(struct probe *p, const struct engine *engine,
                            const char *reason) {
  note(p, NOTE_INFO, "no percent-engine_%s: %s", engine->model->name, reason);
  return file_reject(p, FAULT_WITHHELD, reason);
}

/* Not sampled, since that would keep an idle PVA from sleeping. */
static double pva_load(struct probe *p, struct engine *pva) {
  if (!place_is_there(p, &pva->load))
    return NAN;

  int enabled = file_choice(p, pva->load.dir, "stats_enabled", NAMES("N", "Y"));

  if (enabled == 0)
    return withhold_load(p, pva,
                         "write Y to the PVA's stats_enabled in debugfs");
  if (enabled < 0)
    return NAN;
  if (p->interval <= PVA_IDLE_SECONDS)
    return withhold_load(p, pva,
                         "reads at this Interval would keep the PVA awake");

  enum power power = runtime_pm_settled_state(p, pva->device);

  if (power == POWER_UNKNOWN)
    return NAN;
  return power == POWER_AWAKE ? pva_window(p, pva) : 0;
}

static void read_engine(struct probe *p, struct engine *engine) {
  const char *name = engine->model->name;
  enum power power = runtime_pm_state(p, engine->device);

  emit_labelled(p, M_ENGINE_AWAKE, name,
                power == POWER_UNKNOWN ? NAN : (double)(power == POWER_AWAKE));
  if (engine->clock.file)
    emit_labelled(p, M_ENGINE_CLOCK, name,
                  power == POWER_UNKNOWN
                      ? NAN
                      : place_number(p, &engine->clock, power == POWER_ASLEEP));
  if (engine->load.file && engine->model->family == PVA)
    emit_labelled(p, M_ENGINE, name, pva_load(p, engine));
}

/* The audio engine is many devices on one clock. As in tegrastats, the rate is
 * the one that is set, whether or not the clock has users. */
static void read_ape(struct probe *p, const struct engines *engines) {
  if (engines->ape_clock.file)
    emit_labelled(p, M_ENGINE_CLOCK, "ape",
                  place_number(p, &engines->ape_clock, false));
  if (engines->ape_users.file) {
    double users = place_number(p, &engines->ape_users, false);

    emit_labelled(p, M_ENGINE_AWAKE, "ape", users > 0 ? 1 : users);
  }
}

static void read_engines(struct probe *p) {
  struct engines *engines = p->state;

  for (size_t i = 0; i < COUNT_OF(models); i++)
    if (engines->engine[i].model)
      read_engine(p, &engines->engine[i]);
  read_ape(p, engines);
}

READER(jetson_engines, .name = "jetson-engines", .drivers = JETSON_DRIVERS,
       .gives = METRICS(M_ENGINE, M_ENGINE_CLOCK, M_ENGINE_AWAKE),
       .state_size = sizeof(struct engines), .scan = scan, .sample = sample,
       .read = read_engines);
