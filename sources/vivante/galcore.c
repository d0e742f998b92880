/* Vivante GPUs and NPUs under the vendor's driver, galcore. Written from NXP's
 * releases 5.0.11 to 6.4.11 and ST's 6.4.6 to 6.4.13. The files are in debugfs
 * under gc/, or in the device's directory on a kernel without debugfs:
 *
 *   idle           time in each power state: see galcore_busy.c
 *   load, version  only if asked for: see galcore_load.c
 *   meminfo        bytes
 *   info           the cores' models
 *
 * NXP adds gpu_govern (Hz) and gpu3DClockScale (64ths) to the driver's
 * directory. Only `load` wakes the GPU; `clk` would too, and is never read. */
#include "sources/vivante/galcore.h"

#include "sources/source.h"

#include <inttypes.h>
#include <stdio.h>

#define GALCORE "galcore"
#define DRIVER_DIR PLATFORM_DRIVERS "/" GALCORE

/* On an i.MX 8, galcore's own device only gathers the cores, and in most
 * releases reads "suspended" whatever they do. They have this driver. */
#define CORE_DRIVER "mxc-gpu"

#define FULL_SCALE 64

static void find_model(struct probe *p, struct galcore *galcore) {
  const char *text = file_text(p, galcore->dir, "info");

  if (text && file_accept(p, gc_parse_info(text, &galcore->model)))
    snprintf(p->model, NAME_SIZE, "GC%" PRIx64, galcore->model);
}

static bool scan(struct probe *p) {
  struct galcore *galcore = p->state;
  struct viv_sensors *sensors = &galcore->sensors;
  char path[PATH_SIZE];

  galcore->in_sysfs = file_first(p, path, p->gpu->dir, ".", "meminfo");
  galcore->dir = galcore->in_sysfs ? p->gpu->dir : DEBUGFS "/gc";

  /* In sysfs, each core's lines overwrite those of the one before. */
  if (!galcore->in_sysfs)
    find_model(p, galcore);
  cores_scan(p, &galcore->cores, CORE_DRIVER);
  viv_sensors_scan(p, sensors);
  if (!sensors->soc.cooling.dir[0])
    cooling_find_device(p, &sensors->soc.cooling, "thermal-gpufreq-0");
  return true;
}

static enum power power(struct probe *p) {
  return cores_power(p, &((const struct galcore *)p->state)->cores);
}

double galcore_set_clock(struct probe *p, const struct galcore *galcore) {
  double clock = soc_set_clock(p, &galcore->sensors.soc);

  if (!isnan(clock))
    return clock;

  struct cause first_choice = p->failed;
  const char *text = file_text(p, DRIVER_DIR, "gpu_govern");

  if (text)
    file_accept(p, gc_parse_govern(text, &clock));
  else if (first_choice.origin)
    probe_blame(p, first_choice);
  return clock;
}

/* Heat turns the core's own divider down, which no set rate shows. */
static double divided(struct probe *p, double clock) {
  if (isnan(clock))
    return NAN;

  double scale = file_number(p, DRIVER_DIR, "gpu3DClockScale");

  if (file_fault(p) == FAULT_ABSENT)
    return clock;
  if (scale < 1 || scale > FULL_SCALE)
    return file_reject(p, FAULT_RANGE, NULL);
  return clock * scale / FULL_SCALE;
}

static void sample(struct probe *p) {
  const struct galcore *galcore = p->state;

  if (wanted(p, M_THROTTLED))
    emit(p, M_THROTTLED, cooling_now(p, &galcore->sensors.soc.cooling));
  if (wanted(p, M_CLOCK_CORE))
    emit(p, M_CLOCK_CORE,
         soc_is_off(p) ? NAN : divided(p, galcore_set_clock(p, galcore)));
}

static void emit_memory(struct probe *p, const char *dir) {
  char *text = file_text(p, dir, "meminfo");
  struct gc_memory memory;

  if (!text || !file_accept(p, gc_parse_meminfo(text, &memory)))
    memory = (struct gc_memory){NAN, NAN, NAN, NAN, NAN};
  if (memory.total == 0) /* there is no reserved pool */
    memory.used = memory.free = memory.total = NAN;
  emit(p, M_MEMORY_USED, memory.used);
  emit(p, M_MEMORY_FREE, memory.free);
  emit(p, M_MEMORY_TOTAL, memory.total);
  emit(p, M_MEMORY_VIRTUAL, memory.virtual);
  emit(p, M_MEMORY_CONTIGUOUS, memory.contiguous);
}

static void read_gpu(struct probe *p) {
  struct galcore *galcore = p->state;

  cores_emit_awake(p, &galcore->cores);
  viv_sensors_read(p, &galcore->sensors);
  if (wanted(p, M_MEMORY_USED))
    emit_memory(p, galcore->dir);
  if (wanted(p, M_BUSY))
    galcore_emit_busy(p, galcore);
  if (wanted(p, M_CORE_LOAD) && galcore_emit_load(p, galcore) &&
      wanted(p, M_BUSY))
    galcore_restart_busy(p, galcore);
}

DRIVER(galcore, .family = "vivante", .bus = "platform", .name = GALCORE,
       .compatibles = NAMES("fsl,imx6q-gpu", "fsl,imx8-gpu-ss",
                            "fsl,ls1028a-gpu", "st,gcnano",
                            "verisilicon,galcore"),
       .one_gpu = true);

READER(galcore, .name = "galcore", .drivers = NAMES(GALCORE), .own = true,
       .gives = METRICS(M_BUSY, M_BUSY_SUSPECT, M_CORE_LOAD, M_CORE_AWAKE,
                        M_MEMORY_USED, M_MEMORY_FREE, M_MEMORY_TOTAL,
                        M_MEMORY_VIRTUAL, M_MEMORY_CONTIGUOUS,
                        VIV_SENSORS_METRICS),
       .state_size = sizeof(struct galcore), .scan = scan, .power = power,
       .sample = sample, .read = read_gpu);
