/* Rockchip's NPUs under the vendor's driver, RKNPU. Written from
 * rknpu_debugger.c, rknpu_drv.c and rknpu_job.c, in its releases for Linux 5.10
 * and 6.1, up to 0.9.8. No read wakes the NPU.
 *
 *   rknpu/load   each core's time with a job, in % of the last whole second
 *
 * That directory is in debugfs, or in /proc, where it needs no root.
 *
 * Three files are left alone. devfreq's `load` always says 100. A read of
 * rknpu/freq powers the NPU up. rknpu/volt follows a null pointer on a board
 * that names no regulator.
 *
 * Throttling is not sent. Rockchip's system monitor caps a hot NPU's clock
 * without its cooling device, so a state of 0 there proves nothing.
 */
#include "sources/linux/soc.h"
#include "sources/source.h"

#include <stdio.h>

#define PROC_DIR "/proc/rknpu"

#define STUCK                                                                  \
  "a job on one of the NPU's cores has never ended, and the driver counts it " \
  "as load even while the NPU is off; reload the driver, or reboot"

enum {
  CORES_MAX = 8,  /* the RK3588 has 3 */
  FULL_LOAD = 99, /* what older releases show for a full core */
  LOAD_LAG = 2,   /* seconds for which a job that has ended can still show */
};

struct rknpu {
  struct soc soc;
  const char *dir;
  size_t cores;            /* in the last good reading */
  struct cause load_cause; /* of the last sample */
  bool full_while_off, is_stuck;
  double full_since;
};

/* Older releases can print 429496 for one core. emit() refuses only that one.
 */
static bool take_percent(const char **cursor, double *percent) {
  uint64_t number;

  if (!take_u64(cursor, &number))
    return false;
  *percent = (double)number;
  return take_text(cursor, "%");
}

/* Parses "NPU load:  Core0: 86%, Core1:  4%," or, from a chip with one core,
 * "NPU load: 37%". Returns the number of cores, or 0 for any other text. */
static size_t parse_load(const char *line, double load[CORES_MAX]) {
  size_t cores = 0;

  if (!take_text(&line, "NPU load:"))
    return 0;
  if (!take_text(&line, "Core"))
    return take_percent(&line, load) && at_end(line);
  do {
    uint64_t core;

    if (cores == CORES_MAX || !take_u64(&line, &core) || core != cores ||
        !take_text(&line, ":") || !take_percent(&line, &load[cores++]) ||
        !take_text(&line, ","))
      return 0;
  } while (take_text(&line, "Core"));
  return at_end(line) ? cores : 0;
}

static bool scan(struct reader_ctx *ctx) {
  struct rknpu *npu = ctx->state;
  bool in_proc =
      file_line(ctx, PROC_DIR, "load") || file_fault(ctx) != FAULT_ABSENT;

  npu->dir = in_proc ? PROC_DIR : DEBUGFS "/rknpu";
  soc_scan(ctx, &npu->soc);
  return true;
}

/* The driver times a hung job until it is reset, and may never reset it. It
 * powers the NPU down all the same, which is how such a load gives itself away.
 * The core then stays under suspicion until its load falls. */
static void check_load(struct reader_ctx *ctx, struct rknpu *npu,
                       double busiest) {
  bool is_full = busiest >= FULL_LOAD;

  if (!npu->full_while_off)
    npu->full_since = reader_now(ctx);
  npu->full_while_off = is_full && ctx->power == POWER_ASLEEP;
  npu->is_stuck =
      is_full &&
      (npu->is_stuck ||
       (npu->full_while_off && reader_now(ctx) - npu->full_since > LOAD_LAG));
}

static bool is_false(const struct rknpu *npu, double load) {
  return load >= FULL_LOAD && (npu->is_stuck || npu->full_while_off);
}

/* Emits each core's load, and returns the highest. */
static double sample_cores(struct reader_ctx *ctx, struct rknpu *npu) {
  const char *line = file_line(ctx, npu->dir, "load");
  double load[CORES_MAX];
  size_t cores = line ? parse_load(line, load) : 0;
  double busiest = cores ? 0 : NAN;

  for (size_t i = 0; i < cores; i++)
    if (load[i] > busiest)
      busiest = load[i];
  if (cores) {
    npu->cores = cores;
    check_load(ctx, npu, busiest);
  } else if (line) {
    file_reject(ctx, FAULT_MALFORMED, "it is not a list of loads");
  }
  npu->load_cause = take_cause(ctx);
  with_cause(ctx, npu->load_cause, NAN);

  /* Every chip has core 0, and its cause stands for the unknown cores. */
  for (size_t i = 0; i < npu->cores || i == 0; i++) {
    char label[LABEL_SIZE];

    snprintf(label, sizeof label, "core%zu", i);
    if (cores && is_false(npu, load[i]))
      withhold_labelled(ctx, M_ENGINE, label, STUCK);
    else
      emit_labelled(ctx, M_ENGINE, label, cores ? load[i] : NAN);
  }
  if (!is_false(npu, busiest))
    return busiest;
  withhold(ctx, M_BUSY, STUCK);
  return NAN;
}

static void sample(struct reader_ctx *ctx) {
  struct rknpu *npu = ctx->state;

  if (wanted(ctx, M_BUSY) || wanted(ctx, M_ENGINE))
    soc_sample_load(ctx, &npu->soc, sample_cores(ctx, npu));
  else
    soc_sample(ctx, &npu->soc);
}

static void read_npu(struct reader_ctx *ctx) {
  struct rknpu *npu = ctx->state;

  set_false_load(ctx, npu->is_stuck ? STUCK : NULL);
  emit(ctx, M_BUSY_SUSPECT,
       with_cause(ctx, npu->load_cause,
                  npu->cores ? (double)is_false(npu, FULL_LOAD) : NAN));
  soc_read(ctx, &npu->soc);
}

/* A chip has only one, so no number need be kept free by its `compatible`. */
DRIVER(rknpu, .family = "rknpu", .kind = DEVICE_NPU, .bus = "platform",
       .name = "RKNPU");

READER(rknpu, .name = "rknpu", .priority = PRIORITY_DRIVER,
       .drivers = NAMES("RKNPU"), .primary = true,
       .metrics = METRICS(M_BUSY, M_BUSY_PEAK, M_BUSY_AT_LIMIT, M_BUSY_SUSPECT,
                          M_ENGINE, SOC_NPU_METRICS),
       .state_size = sizeof(struct rknpu), .scan = scan,
       .power = runtime_pm_gpu, .sample = sample, .read = read_npu);
