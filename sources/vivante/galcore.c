/* Vivante GPUs and NPUs under the vendor's driver, galcore. Written from NXP's
 * releases 5.0.11 to 6.4.11 and ST's 6.4.6 to 6.4.13. The files are in debugfs
 * under gc/, or in the device's directory on a kernel without debugfs:
 *
 *   idle     time in each power state: see galcore_busy.c
 *   load     only if asked for: see galcore_load.c
 *   meminfo  bytes
 *   info     the cores' models
 *   version  for the differences between releases that no other file shows
 *
 * For the other cores' load, see galcore_registers.c.
 * For the files that NXP adds to the driver's directory, see galcore_clocks.c.
 * Only `load` wakes the GPU. `clk` would too, and is never read. */
#include "sources/vivante/galcore.h"

#include "sources/source.h"

#define GALCORE "galcore"

/* On an i.MX 8, each core is a separate device with this driver. galcore's own
 * device only groups them, and in most releases it is always "suspended". */
#define CORE_DRIVER "mxc-gpu"

static void find_model(struct reader_ctx *ctx, struct galcore *galcore) {
  const char *text = file_text(ctx, galcore->dir, "info");

  if (text && file_accept(ctx, gc_parse_info(text, &galcore->model)))
    viv_set_model(ctx, galcore->model);
}

bool galcore_read_version(struct reader_ctx *ctx, const struct galcore *galcore,
                          struct gc_version *version) {
  const char *text = file_text(ctx, galcore->dir, "version");

  return text && file_accept(ctx, gc_parse_version(text, version));
}

bool galcore_is_in_sysfs(struct reader_ctx *ctx) {
  char path[PATH_SIZE];

  return file_first(ctx, path, ctx->gpu->dir, ".", "meminfo");
}

static bool scan(struct reader_ctx *ctx) {
  struct galcore *galcore = ctx->state;
  struct viv_sensors *sensors = &galcore->sensors;

  galcore->in_sysfs = galcore_is_in_sysfs(ctx);
  galcore->dir = galcore->in_sysfs ? ctx->gpu->dir : GC_DEBUGFS;

  /* In sysfs, each core's lines overwrite those of the one before. */
  if (!galcore->in_sysfs)
    find_model(ctx, galcore);
  galcore_scan_route(ctx, galcore->in_sysfs, &galcore->route);
  cores_scan(ctx, &galcore->cores, CORE_DRIVER);
  viv_sensors_scan(ctx, sensors);
  gc_divider_scan(ctx, &galcore->divider);
  if (!wanted(ctx, M_CORE_LOAD))
    galcore_scan_load(ctx, galcore);

  /* With NXP's driver, a cooling state alone does not tell the GPU's speed. */
  if (galcore->divider.present)
    sensors->soc.cooling.dir[0] = '\0';
  return true;
}

static enum power power(struct reader_ctx *ctx) {
  return cores_power(ctx, &((const struct galcore *)ctx->state)->cores);
}

static void sample(struct reader_ctx *ctx) {
  galcore_sample_clock(ctx, ctx->state);
}

static void emit_memory(struct reader_ctx *ctx, const char *dir) {
  char *text = file_text(ctx, dir, "meminfo");
  struct gc_memory memory;

  if (!text || !file_accept(ctx, gc_parse_meminfo(text, &memory)))
    memory = (struct gc_memory){NAN, NAN, NAN, NAN, NAN};
  if (memory.total == 0) /* there is no reserved pool */
    memory.used = memory.free = memory.total = NAN;
  emit(ctx, M_MEMORY_USED, memory.used);
  emit(ctx, M_MEMORY_FREE, memory.free);
  emit(ctx, M_MEMORY_TOTAL, memory.total);
  emit(ctx, M_MEMORY_VIRTUAL, memory.virtual);
  emit(ctx, M_MEMORY_CONTIGUOUS, memory.contiguous);
}

static void read_gpu(struct reader_ctx *ctx) {
  struct galcore *galcore = ctx->state;

  cores_emit_awake(ctx, &galcore->cores);
  galcore_read_clocks(ctx, galcore);
  soc_read_sensors(ctx, &galcore->sensors.soc);
  if (wanted(ctx, M_MEMORY_USED))
    emit_memory(ctx, galcore->dir);
  if (wanted(ctx, M_BUSY))
    galcore_emit_busy(ctx, galcore);
  galcore_explain_route(ctx, &galcore->route);
  if (galcore->no_load.fault)
    emit(ctx, M_CORE_LOAD, with_cause(ctx, galcore->no_load, NAN));
  if (wanted(ctx, M_CORE_LOAD) && galcore_emit_load(ctx, galcore) &&
      wanted(ctx, M_BUSY))
    galcore_restart_busy(ctx, galcore);
}

DRIVER(galcore, .family = "vivante", .kind = DEVICE_GPU, .bus = "platform",
       .name = GALCORE,
       .compatibles = NAMES("fsl,imx6q-gpu", "fsl,imx8-gpu-ss",
                            "fsl,ls1028a-gpu", "st,gcnano",
                            "verisilicon,galcore"),
       .one_gpu = true);

READER(galcore, .name = "galcore", .priority = PRIORITY_DRIVER,
       .drivers = NAMES(GALCORE), .primary = true,
       .metrics = METRICS(M_BUSY, M_BUSY_SUSPECT, M_CORE_LOAD, M_CORE_AWAKE,
                          M_MEMORY_USED, M_MEMORY_FREE, M_MEMORY_TOTAL,
                          M_MEMORY_VIRTUAL, M_MEMORY_CONTIGUOUS,
                          GC_REGISTER_METRICS, VIV_SENSORS_METRICS),
       .state_size = sizeof(struct galcore), .scan = scan, .power = power,
       .sample = sample, .read = read_gpu);
