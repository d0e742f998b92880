/* A Jetson's zones, fan and power mode. Written from NVIDIA's thermal
 * and pwm drivers in L4T 32.7, 35.5 and 36.4. Nothing here wakes anything.
 *
 *   thermal_zoneN/type, temp    millidegrees
 *   hwmon pwmfan, pwm_tach      pwm1 (0 to 255), fan1_input; rpm
 *   /sys/devices/pwm-fan        L4T 32: cur_pwm, tach_enable, rpm_measured
 *   /var/lib/nvpmodel/status    the mode, which /etc/nvpmodel.conf names
 */
#include "sources/linux/hwmon.h"
#include "sources/linux/thermal.h"
#include "sources/source.h"
#include "sources/tegra/chip.h"
#include "sources/tegra/formats.h"
#include "sources/tegra/sensors.h"

#include <string.h>
#include <strings.h>

#define OLD_FAN "/sys/devices/pwm-fan"
#define PWM_PER_PERCENT 2.55 /* of 255 */

enum { FAN, TACHOMETER, CHIPS };
enum { STALLED_READS = 6, STALLED_PAUSE_SECONDS = 600 };
enum zone_kind { THERMOMETER, PMIC };

struct jetson_module {
  struct sensors zones;
  char hwmon[CHIPS][PATH_SIZE];
  unsigned stalled_reads; /* of 0 rpm, in a row */
  double stalled_at;      /* the time of the last of them */
  int named_mode;
  char mode_name[NAME_SIZE]; /* of that mode; "" until it is known */
};

static void keep_hwmon(struct reader_ctx *ctx, const char *dir, int chip) {
  struct jetson_module *module = ctx->state;

  if (!module->hwmon[chip][0])
    text_copy(module->hwmon[chip], PATH_SIZE, dir);
}

static void scan_zones(struct reader_ctx *ctx, struct sensors *zones) {
  struct listing names;

  sensors_forget(zones);
  file_list(ctx, THERMAL_CLASS, "thermal_zone", &names);
  for (size_t i = 0; i < names.count; i++) {
    char dir[PATH_SIZE];

    path_join(dir, THERMAL_CLASS, names.name[i]);

    const char *type = sensor_name(ctx, file_line(ctx, dir, "type"));

    if (type)
      sensors_add(ctx, zones, type, dir, 0,
                  strncasecmp(type, "PMIC", 4) == 0 ? PMIC : THERMOMETER);
  }
  listing_free(&names);
}

static bool scan(struct reader_ctx *ctx) {
  struct jetson_module *module = ctx->state;

  if (!chip_identify(ctx))
    return false;
  if (wanted(ctx, M_TEMPERATURE_ZONE))
    scan_zones(ctx, &module->zones);
  memset(module->hwmon, 0, sizeof module->hwmon);
  hwmon_each(ctx, NAMES([FAN] = "pwmfan", [TACHOMETER] = "pwm_tach"),
             keep_hwmon);
  module->mode_name[0] = '\0';
  return true;
}

static void read_zone(struct reader_ctx *ctx, const struct sensor *zone) {
  double celsius = jetson_celsius(ctx, zone->dir);

  if (zone->kind == PMIC && (celsius == 50 || celsius == 100))
    withhold_labelled(ctx, M_TEMPERATURE_ZONE, zone->label,
                      "the PMIC has no thermometer, and prints 50 or 100 until "
                      "an alarm trips");
  else
    emit_labelled(ctx, M_TEMPERATURE_ZONE, zone->label, celsius);
}

/* The tachometer's driver writes a line to the kernel's log at each read while
 * the fan stands still. So a fan that is switched off is not read. One that is
 * stuck or not fitted is read often enough to raise an alert, then seldom. */
static void read_tachometer(struct reader_ctx *ctx,
                            struct jetson_module *module, double drive) {
  double now = reader_now(ctx);

  if (drive == 0) {
    module->stalled_reads = 0;
    withhold(
        ctx, M_FAN_SPEED,
        "the fan is off, and reading its speed would log a kernel message");
    return;
  }
  if (module->stalled_reads >= STALLED_READS &&
      now - module->stalled_at < STALLED_PAUSE_SECONDS) {
    withhold(ctx, M_FAN_SPEED,
             "the fan does not turn; it is read every 10 minutes, because each "
             "read logs a kernel message");
    return;
  }

  double rpm = file_number(ctx, module->hwmon[TACHOMETER], "rpm");

  if (rpm > 0) {
    module->stalled_reads = 0;
  } else if (rpm == 0) {
    module->stalled_reads++;
    module->stalled_at = now;
  }
  if (rpm == 0 && isnan(drive))
    withhold(ctx, M_FAN_SPEED,
             "the tachometer reads 0, and nothing shows that there is a fan");
  else
    emit(ctx, M_FAN_SPEED, rpm);
}

static void read_old_fan_speed(struct reader_ctx *ctx) {
  double counting = file_number(ctx, OLD_FAN, "tach_enable");

  if (counting == 0)
    withhold(ctx, M_FAN_SPEED,
             "the tachometer is off; write 1 to " OLD_FAN "/tach_enable");
  else
    emit(ctx, M_FAN_SPEED,
         counting == 1 ? file_number(ctx, OLD_FAN, "rpm_measured") : NAN);
}

static void read_fan(struct reader_ctx *ctx, struct jetson_module *module) {
  const char *fan = module->hwmon[FAN];
  double pwm = *fan ? file_number(ctx, fan, "pwm1")
                    : file_number(ctx, OLD_FAN, "cur_pwm");
  double drive = emit(ctx, M_FAN_DRIVE, pwm / PWM_PER_PERCENT);

  if (module->hwmon[TACHOMETER][0])
    read_tachometer(ctx, module, drive);
  else if (!*fan)
    read_old_fan_speed(ctx);
  if (*fan && isnan(emitted(ctx, M_FAN_SPEED)))
    emit(ctx, M_FAN_SPEED, file_number(ctx, fan, "fan1_input"));
}

static void read_mode(struct reader_ctx *ctx, struct jetson_module *module) {
  size_t size;
  const char *status = file_bytes(ctx, "/var/lib/nvpmodel", "status", &size);
  int mode = status ? parse_nvpmodel_status(status) : -1;

  if (status && mode < 0)
    file_reject(ctx, FAULT_MALFORMED, "it holds no pmode");
  emit(ctx, M_POWER_MODE, mode < 0 ? NAN : (double)mode);
  if (mode < 0)
    return;
  if (mode != module->named_mode || !module->mode_name[0]) {
    char *modes = file_text(ctx, "/etc", "nvpmodel.conf");

    module->named_mode = mode;
    if (!modes || !parse_nvpmodel_name(modes, mode, module->mode_name))
      module->mode_name[0] = '\0';
  }
  if (module->mode_name[0])
    emit_labelled(ctx, M_POWER_MODE_NAME, module->mode_name, 1);
  else
    emit(ctx, M_POWER_MODE_NAME, NAN);
}

static void read_board(struct reader_ctx *ctx) {
  struct jetson_module *module = ctx->state;

  for (const struct sensor *zone = NULL;
       (zone = sensors_next(&module->zones, zone));)
    read_zone(ctx, zone);
  if (wanted(ctx, M_FAN_SPEED))
    read_fan(ctx, module);
  if (wanted(ctx, M_POWER_MODE))
    read_mode(ctx, module);
}

READER(jetson_board, .name = "jetson-board", JETSON_MODULE_MEMBERS,
       .metrics = METRICS(M_TEMPERATURE_ZONE, M_FAN_SPEED, M_FAN_DRIVE,
                          M_POWER_MODE, M_POWER_MODE_NAME),
       .state_size = sizeof(struct jetson_module), .scan = scan,
       .read = read_board);
