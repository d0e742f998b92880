/* The power of Bonaire, Hawaii, Tonga and Fiji cards. Written from
 * smu7_get_gpu_power in Linux 6.1, 6.12 and 7.2.
 *
 *   hwmon's power1_average   uW; a read wakes the GPU
 *
 * The read sleeps for 0.5 s, up to ten times, and gives 0 if the firmware still
 * has no figure. All that time it holds a lock that every other sensor of the
 * card needs. So it has a slow reader of its own, which starts just after a
 * report, when there is most time until the next one.
 */
#include "sources/amd/amd.h"
#include "sources/source.h"

#define RETRY_FACTOR 8
#define RETRY_SECONDS_MAX 3600

struct slow_power {
  uint64_t id;
  char hwmon[PATH_SIZE];
  const char *problem; /* of the last read, or NULL */
  double retry_seconds, retry_at;
};

static bool scan(struct reader_ctx *ctx) {
  struct slow_power *power = ctx->state;

  if (!power->id)
    pci_id_read(ctx, &power->id);
  return pci_id_has(power->id, CHIP_SLOW_POWER) &&
         file_first(ctx, power->hwmon, ctx->gpu->dir, "hwmon", "hwmon");
}

/* A read that gives nothing, or delays a report, only harms the other sensors.
 * So the wait before the next one grows each time. */
static void back_off(struct slow_power *power, double now, double interval) {
  power->retry_at = now + power->retry_seconds;
  power->retry_seconds =
      RETRY_FACTOR *
      (power->retry_seconds > 0 ? power->retry_seconds : interval);
  if (power->retry_seconds > RETRY_SECONDS_MAX)
    power->retry_seconds = RETRY_SECONDS_MAX;
}

static void read_power(struct reader_ctx *ctx) {
  struct slow_power *power = ctx->state;
  double start = reader_now(ctx);

  if (start < power->retry_at) {
    withhold(ctx, M_POWER_GPU, power->problem);
    return;
  }

  double watts = card_watts(ctx, power->hwmon);
  double end = reader_now(ctx);

  emit_card_watts(ctx, watts);
  if (watts == 0) {
    power->problem = NO_CARD_POWER;
    back_off(power, end, ctx->interval);
  } else if (end - start > ctx->interval) {
    power->problem = "its read takes longer than Interval and blocks the other "
                     "sensors, so it is read less often";
    back_off(power, end, ctx->interval);
  } else if (!isnan(watts)) {
    power->retry_seconds = 0;
  }
}

READER(slow_power, .name = "slow_power", .priority = PRIORITY_LIBRARY,
       .drivers = NAMES("amdgpu"), .metrics = METRICS(M_POWER_GPU),
       .slow = true, .exclusive = true, .state_size = sizeof(struct slow_power),
       .scan = scan, .power = runtime_pm_gpu, .read = read_power);
