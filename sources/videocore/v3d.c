/* Broadcom VideoCore VI and VII, as in the Raspberry Pi 4 and 5. Written from
 * v3d_sysfs.c and clk-raspberrypi.c in Linux 6.12. No read wakes the GPU.
 *
 *   gpu_stats                  for each queue, a timestamp and its busy ns
 *   debugfs clk/fw-clk-v3d/    Hz
 *
 * The chip has one temperature sensor, whose zone is named for the CPU.
 */
#include "sources/clients/drm.h"
#include "sources/linux/soc.h"
#include "sources/source.h"

/* The driver's sixth queue, `cpu`, does not run on the GPU. */
#define V3D_QUEUES NAMES("bin", "render", "tfu", "csd", "cache_clean")

enum { V3D_QUEUE_COUNT = 5 };

/* A queue counts as busy for the whole interval from this share on. */
#define ALWAYS_BUSY 99

static const char one_job[] = "one job for the whole interval";

/* Times are in nanoseconds. */
struct v3d_stats {
  double timestamp;
  double runtime[V3D_QUEUE_COUNT];
  double jobs[V3D_QUEUE_COUNT]; /* that have ended */
};

struct v3d {
  struct soc soc;
  struct counter timestamp, runtime[V3D_QUEUE_COUNT], jobs[V3D_QUEUE_COUNT];
};

/* Returns false unless the text has a row for every queue. */
static bool parse_stats(char *text, struct v3d_stats *stats) {
  const char *line = next_line(&text);
  unsigned found = 0;

  if (!line || !starts_with(line, "queue\ttimestamp\tjobs\truntime"))
    return false;
  while ((line = next_line(&text))) {
    char name[NAME_SIZE];
    uint64_t timestamp;
    uint64_t jobs;
    uint64_t runtime;

    if (!take_word(&line, name, sizeof name) || !take_u64(&line, &timestamp) ||
        !take_u64(&line, &jobs) || !take_u64(&line, &runtime))
      return false;

    int queue = name_index(V3D_QUEUES, name);

    if (queue < 0)
      continue;
    found |= 1U << queue;
    stats->timestamp = (double)timestamp;
    stats->runtime[queue] = (double)runtime;
    stats->jobs[queue] = (double)jobs;
  }
  return found == (1U << V3D_QUEUE_COUNT) - 1;
}

static bool scan(struct reader_ctx *ctx) {
  struct v3d *v3d = ctx->state;

  v3d->soc.clock = "fw-clk-v3d";
  v3d->soc.zone_type = "cpu-thermal";
  soc_scan(ctx, &v3d->soc);
  return true;
}

static void sample(struct reader_ctx *ctx) {
  const struct v3d *v3d = ctx->state;

  soc_sample(ctx, &v3d->soc);
}

static void read_queues(struct reader_ctx *ctx, struct v3d *v3d) {
  char *text = file_text(ctx, ctx->gpu->dir, "gpu_stats");
  struct v3d_stats stats = {0};

  if (!text)
    stats.timestamp = NAN;
  else if (!parse_stats(text, &stats))
    stats.timestamp =
        file_reject(ctx, FAULT_MALFORMED, "it lacks a queue's row");

  double elapsed = counter_growth(&v3d->timestamp, stats.timestamp);
  double busiest = 0;
  struct cause cause = take_cause(ctx);
  struct cause busy_cause = cause;

  for (size_t i = 0; i < V3D_QUEUE_COUNT; i++) {
    double share =
        percent_of(counter_growth(&v3d->runtime[i], stats.runtime[i]), elapsed);
    struct cause queue_cause = cause;

    if (counter_growth(&v3d->jobs[i], stats.jobs[i]) == 0 &&
        share >= ALWAYS_BUSY)
      queue_cause.reason = busy_cause.reason = one_job;
    emit_labelled(ctx, M_ENGINE, V3D_QUEUES[i],
                  with_cause(ctx, queue_cause, share));
    if (isnan(share) || share > busiest)
      busiest = share;
  }
  emit(ctx, M_BUSY, with_cause(ctx, busy_cause, busiest));
}

/* A reset leaves the hung job's timer running until its queue gets another job.
 * That looks like one very long job, so only a reset tells the two apart. */
static void reconcile(struct values *values) {
  if (!(values_number(values, M_RESETS) > 0))
    return;
  for (size_t i = 0; i < values->count; i++)
    if (values->item[i].cause.reason == one_job)
      value_withhold(
          &values->item[i],
          "after a reset, v3d times the hung job until the next one");
}

static void read_gpu(struct reader_ctx *ctx) {
  struct v3d *v3d = ctx->state;

  soc_read(ctx, &v3d->soc);
  if (wanted(ctx, M_BUSY) || wanted(ctx, M_ENGINE))
    read_queues(ctx, v3d);
}

DRIVER(v3d, .family = "videocore", .kind = DEVICE_GPU, .bus = "platform",
       .name = "v3d",
       .compatibles = NAMES("brcm,2711-v3d", "brcm,2712-v3d", "brcm,7268-v3d",
                            "brcm,7278-v3d"));

READER(v3d, .name = "v3d", .priority = PRIORITY_DRIVER, .drivers = NAMES("v3d"),
       .primary = true, .metrics = METRICS(M_BUSY, M_ENGINE, SOC_METRICS),
       .state_size = sizeof(struct v3d), .scan = scan, .power = runtime_pm_gpu,
       .sample = sample, .read = read_gpu, .reconcile = reconcile);

DRM_CLIENTS_READER(v3d, "v3d", METRICS(DRM_PROCESS_METRICS),
                   .timed_since = {6, 8}, .cpu_engine = "cpu");
