/* Throttling on a Raspberry Pi, which the firmware does without telling the
 * kernel's thermal framework. Written from raspberrypi-hwmon.c in Linux 7.2,
 * and from firmware/raspberrypi.c in the Raspberry Pi's own kernel.
 *
 *   hwmon rpi_volt
 *     in0_lcrit_alarm   1 if the supply was too low in the last 2 s
 *     in0_input         millivolts of the core supply; in newer kernels only
 *   the firmware's device
 *     get_throttled     the firmware's flags in hex, at most 2 s old
 *
 * Only the Raspberry Pi's kernel has get_throttled. It is deprecated, and its
 * first read logs a warning with a stack trace. So it has a group of its own.
 */
#include "sources/linux/hwmon.h"
#include "sources/source.h"

#define FIRMWARE_DRIVER PLATFORM_DRIVERS "/raspberrypi-firmware"

/* The flags of `vcgencmd get_throttled`. Bit 1 concerns the CPU alone. */
enum { UNDERVOLTAGE = 1 << 0, THROTTLED = 1 << 2, TEMPERATURE_LIMIT = 1 << 3 };

struct pi_firmware {
  char dir[PATH_SIZE];
};

struct pi_supply {
  char hwmon[PATH_SIZE];
  bool lacks_flags; /* the firmware's device has no get_throttled */
};

static bool find_firmware(struct reader_ctx *ctx,
                          struct pi_firmware *firmware) {
  struct listing devices;

  firmware->dir[0] = '\0';
  if (file_list_devices(ctx, FIRMWARE_DRIVER, &devices) && devices.count)
    path_join(firmware->dir, FIRMWARE_DRIVER, devices.name[0]);
  listing_free(&devices);
  return firmware->dir[0] != '\0';
}

static void keep_hwmon(struct reader_ctx *ctx, const char *dir, int which) {
  struct pi_supply *supply = ctx->state;

  (void)which;
  text_copy(supply->hwmon, PATH_SIZE, dir);
}

static bool scan_supply(struct reader_ctx *ctx) {
  struct pi_supply *supply = ctx->state;
  struct pi_firmware firmware;

  supply->hwmon[0] = '\0';
  hwmon_each(ctx, NAMES("rpi_volt"), keep_hwmon);
  if (!supply->hwmon[0])
    return false;
  find_firmware(ctx, &firmware);
  supply->lacks_flags = !file_exists(ctx, firmware.dir, "get_throttled") &&
                        file_fault(ctx) == FAULT_ABSENT;
  return true;
}

static void sample_supply(struct reader_ctx *ctx) {
  const struct pi_supply *supply = ctx->state;

  /* It is read even with Skip "throttling", because the clock depends on it. */
  emit_labelled(ctx, M_THROTTLED_NOW, "undervoltage",
                file_number(ctx, supply->hwmon, "in0_lcrit_alarm"));
}

static void read_supply(struct reader_ctx *ctx) {
  static const struct cause no_flags = {
      FAULT_UNAVAILABLE, FIRMWARE_DRIVER,
      "only the Raspberry Pi's own kernel has the file get_throttled"};
  const struct pi_supply *supply = ctx->state;

  if (wanted(ctx, M_VOLTAGE_CORE))
    emit(ctx, M_VOLTAGE_CORE, hwmon_volts(ctx, supply->hwmon, 0));

  /* Otherwise `explain` would advise pi_firmware, which cannot work here. */
  if (supply->lacks_flags)
    emit(ctx, M_THROTTLED, with_cause(ctx, no_flags, NAN));
}

static bool is_throttled_by(const struct values *values, const char *reason) {
  const struct value *flag = values_find(values, M_THROTTLED_NOW, reason);

  return flag && flag->number == 1;
}

/* The kernel asks the firmware for the rate that is set, not the measured one.
 */
static void withhold_throttled_clock(struct values *values) {
  struct value *clock = values_find(values, M_CLOCK_CORE, "");

  if (clock && clock->number > 0 &&
      (is_throttled_by(values, "undervoltage") ||
       is_throttled_by(values, "thermal")))
    value_withhold(clock, "the firmware is throttling the GPU, and the kernel "
                          "shows only the clock that was asked for");
}

READER(pi_supply, .name = "pi-supply", .priority = PRIORITY_BOARD,
       .drivers = NAMES("v3d"),
       .metrics = METRICS(M_THROTTLED, M_THROTTLED_NOW, M_VOLTAGE_CORE),
       .state_size = sizeof(struct pi_supply), .scan = scan_supply,
       .sample = sample_supply, .read = read_supply,
       .reconcile = withhold_throttled_clock);

static bool scan_firmware(struct reader_ctx *ctx) {
  return find_firmware(ctx, ctx->state);
}

static bool read_flags(struct reader_ctx *ctx, uint64_t *flags) {
  const struct pi_firmware *firmware = ctx->state;
  const char *line = file_line(ctx, firmware->dir, "get_throttled");

  return line && file_accept(ctx, take_hex(&line, flags) && at_end(line)
                                      ? NULL
                                      : "it is not a hexadecimal number");
}

/* The firmware throttles for two reasons only: a low supply, and heat. */
static void sample_firmware(struct reader_ctx *ctx) {
  uint64_t flags = 0;
  bool known = read_flags(ctx, &flags);
  bool throttled = flags & THROTTLED;
  bool hot = (flags & TEMPERATURE_LIMIT) || !(flags & UNDERVOLTAGE);

  emit(ctx, M_THROTTLED, known ? 100.0 * throttled : NAN);
  emit_labelled(ctx, M_THROTTLED_NOW, "thermal",
                known ? (double)(throttled && hot) : NAN);
}

READER(pi_firmware, .name = "pi-firmware", .priority = PRIORITY_COUNTERS,
       .drivers = NAMES("v3d"), .group = G_PI_FIRMWARE,
       .metrics = METRICS(M_THROTTLED, M_THROTTLED_NOW),
       .state_size = sizeof(struct pi_firmware), .scan = scan_firmware,
       .sample = sample_firmware);
