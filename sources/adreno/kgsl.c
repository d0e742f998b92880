/* Adreno GPUs on Qualcomm's own driver, kgsl. Written from kgsl_pwrctrl.c,
 * kgsl_pwrscale.c and kgsl_sharedmem.c in vendor kernels. No read wakes the
 * GPU, and no file says whether it is awake. In kgsl/kgsl-3d0/:
 *
 *   gpu_clock_stats             busy microseconds so far, for each clock
 *   pwrscale                    0 stops that count
 *   gpuclk, max_gpuclk          Hz
 *   gpu_available_frequencies   Hz
 *   thermal_pwrlevel            steps below the top clock that the cap stands
 *   temp                        millidegrees, of the hottest zone
 *   /sys/class/kgsl/kgsl/page_alloc   bytes
 *
 * gpubusy and gpu_busy_percentage are left alone: they hold an old window, and
 * reading them can clear it for others.
 */
#include "sources/common/counter.h"
#include "sources/source.h"

struct kgsl {
  char dir[PATH_SIZE];
  struct counter busy;
};

struct list {
  double sum, highest;
};

static const struct row core_clock[] = {{M_CLOCK_CORE, "gpuclk", 1}, {0}};
static const struct row clock_limit[] = {{M_CLOCK_LIMIT, "max_gpuclk", 1}, {0}};
static const struct row memory[] = {{M_MEMORY_USED, "page_alloc", 1}, {0}};

static bool scan(struct probe *p) {
  struct kgsl *kgsl = p->state;

  path_join(kgsl->dir, p->gpu->dir, "kgsl/kgsl-3d0");
  return true;
}

static void sample(struct probe *p) {
  const struct kgsl *kgsl = p->state;

  emit_rows(p, kgsl->dir, core_clock);
  if (wanted(p, M_THROTTLED)) {
    double level = file_number(p, kgsl->dir, "thermal_pwrlevel");

    emit(p, M_THROTTLED, level > 0 ? 100 : level);
  }
}

static struct list read_list(struct probe *p, const char *dir,
                             const char *name) {
  const char *line = file_line(p, dir, name);
  struct list list = {0};

  for (uint64_t number; line && take_u64(&line, &number);) {
    list.sum += (double)number;
    if ((double)number > list.highest)
      list.highest = (double)number;
  }
  if (line && at_end(line))
    return list;
  if (line)
    file_reject(p, FAULT_MALFORMED, "it is not a list of numbers");
  return (struct list){NAN, NAN};
}

static void read_busy(struct probe *p, struct kgsl *kgsl) {
  double total = read_list(p, kgsl->dir, "gpu_clock_stats").sum;
  double rate = counter_rate(&kgsl->busy, total, probe_now(p));

  if (rate == 0 && file_number(p, kgsl->dir, "pwrscale") == 0)
    withhold(p, M_BUSY,
             "kgsl counts no busy time while pwrscale is 0; as root: "
             "echo 1 >/sys/class/kgsl/kgsl-3d0/pwrscale");
  else
    emit(p, M_BUSY, percent_of(rate, 1e6));
}

/* When no zone answers, some versions print INT_MIN and some 0. */
static double read_celsius(struct probe *p, const char *dir) {
  double millidegrees = file_number(p, dir, "temp");

  if (millidegrees == INT32_MIN || millidegrees == 0)
    return file_reject(p, FAULT_BUSY, "no thermal zone answers");
  return millidegrees / 1000;
}

static void read_gpu(struct probe *p) {
  struct kgsl *kgsl = p->state;

  if (wanted(p, M_BUSY))
    read_busy(p, kgsl);
  if (wanted(p, M_CLOCK_MAX))
    emit(p, M_CLOCK_MAX,
         read_list(p, kgsl->dir, "gpu_available_frequencies").highest);
  if (wanted(p, M_TEMPERATURE_CORE))
    emit(p, M_TEMPERATURE_CORE, read_celsius(p, kgsl->dir));
  emit_rows(p, kgsl->dir, clock_limit);
  emit_rows(p, "/sys/class/kgsl/kgsl", memory);
}

DRIVER(kgsl, .family = "adreno", .bus = "platform", .name = "kgsl-3d",
       .compatibles = NAMES("qcom,kgsl-3d0"));

READER(kgsl, .name = "kgsl", .drivers = NAMES("kgsl-3d"), .own = true,
       .gives = METRICS(M_BUSY, M_CLOCK_CORE, M_CLOCK_MAX, M_CLOCK_LIMIT,
                        M_TEMPERATURE_CORE, M_THROTTLED, M_MEMORY_USED),
       .state_size = sizeof(struct kgsl), .scan = scan, .sample = sample,
       .read = read_gpu);
