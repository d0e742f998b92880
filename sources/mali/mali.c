/* Arm Mali GPUs on the kernel's own drivers. Written from panfrost, panthor and
 * lima in Linux 6.12, and devfreq.c in Rockchip's kernel. No read wakes them.
 *
 *   devfreq/NAME/load   percent, over the governor's last window; Rockchip only
 *
 * The load and memory of panfrost and panthor come from clients/drm.c. Lima
 * keeps no such figures.
 */
#include "sources/mali/mali.h"

#include "sources/source.h"

/* PERCENT@CLOCKHz, or else NAN. */
static double parse_load(const char *text) {
  uint64_t percent;
  uint64_t clock;

  return take_u64(&text, &percent) && take_text(&text, "@") &&
                 take_u64(&text, &clock) && take_text(&text, "Hz") &&
                 at_end(text)
             ? (double)percent
             : NAN;
}

/* The window stands still while the GPU sleeps. */
static double read_load(struct probe *p, const struct soc *soc) {
  size_t size;

  if (!may_touch(p))
    return NAN;

  const char *text = file_bytes(p, soc->devfreq, "load", &size);

  if (!text)
    return NAN;
  if (size == 0)
    return file_reject(p, FAULT_BUSY, "the governor's window had no length");

  double load = parse_load(text);

  return isnan(load) ? file_reject(p, FAULT_MALFORMED, "it is not N@NHz")
                     : load;
}

void mali_sample_load(struct probe *p, const struct soc *soc) {
  soc_sample_load(p, soc, wanted(p, M_BUSY) ? read_load(p, soc) : NAN);
}

static bool scan(struct probe *p) {
  soc_scan(p, p->state, MALI_ZONES);
  return true;
}

static void sample(struct probe *p) { soc_sample(p, p->state); }

static void sample_lima(struct probe *p) { mali_sample_load(p, p->state); }

static void read_gpu(struct probe *p) { soc_read(p, p->state); }

DRIVER(panfrost, .family = "mali", .bus = "platform", .name = "panfrost",
       .compatibles = NAMES("arm,mali-t604", "arm,mali-t624", "arm,mali-t628",
                            "arm,mali-t720", "arm,mali-t760", "arm,mali-t820",
                            "arm,mali-t830", "arm,mali-t860", "arm,mali-t880",
                            "arm,mali-bifrost", "arm,mali-valhall-jm"));

DRIVER(panthor, .family = "mali", .bus = "platform", .name = "panthor",
       .compatibles = NAMES("arm,mali-valhall-csf"));

DRIVER(lima, .family = "mali", .bus = "platform", .name = "lima",
       .compatibles = NAMES("arm,mali-400", "arm,mali-450"));

READER(panfrost, .name = "mali", .drivers = NAMES("panfrost", "panthor"),
       .own = true, .gives = METRICS(SOC_METRICS),
       .state_size = sizeof(struct soc), .scan = scan, .power = runtime_pm_gpu,
       .sample = sample, .read = read_gpu);

READER(lima, .name = "lima", .drivers = NAMES("lima"), .own = true,
       .gives = METRICS(M_BUSY, M_BUSY_PEAK, M_BUSY_AT_LIMIT, SOC_METRICS),
       .state_size = sizeof(struct soc), .scan = scan, .power = runtime_pm_gpu,
       .sample = sample_lima, .read = read_gpu);
