/* A Jetson's power monitors. Written from staging/iio/meter/ina3221.c in L4T
 * 32.7, and hwmon/ina3221.c and ina238.c in Linux. Each read is an I2C transfer
 * that can hang, so nothing else is on this thread. None wakes the GPU.
 *
 *   IIO, channels 0 to 2      rail_name_C, in_powerC_input (mW),
 *                             in_voltageC_input (mV), in_currentC_input (mA)
 *   ina3221, channels 1 to 3  inC_label, inC_input (mV), currC_input (mA);
 *                             its higher channels are shunts and their sum
 *   ina238, channel 1         label, power1_input (uW), in1_input, curr1_input
 */
#include "sources/linux/hwmon.h"
#include "sources/source.h"
#include "sources/tegra/chip.h"
#include "sources/tegra/sensors.h"

#include <string.h>
#include <strings.h>

#define IIO_DRIVER "/sys/bus/i2c/drivers/ina3221x"

enum monitor { INA3221, INA238, IIO };
enum { CHANNELS = 3 };

struct rails {
  const struct tegra_chip *chip;
  struct sensors sensors;
  struct cause label_fault; /* why a rail's label could not be read, if so */
};

static void add_rail(struct reader_ctx *ctx, const char *label, const char *dir,
                     unsigned channel, enum monitor monitor) {
  struct rails *rails = ctx->state;

  label = sensor_name(ctx, label);
  if (label && strcasecmp(label, "NC") != 0)
    sensors_add(ctx, &rails->sensors, label, dir, channel, (int)monitor);
  else if (!label && file_fault(ctx) != FAULT_ABSENT)
    rails->label_fault = take_cause(ctx);
}

static void add_hwmon(struct reader_ctx *ctx, const char *dir, int monitor) {
  const struct rails *rails = ctx->state;

  if (monitor == INA3221) {
    for (unsigned channel = 1; channel <= CHANNELS; channel++)
      add_rail(ctx, hwmon_label(ctx, dir, "in", channel), dir, channel,
               INA3221);
    return;
  }

  const char *label = file_line(ctx, dir, "label");

  /* On Thor's carrier it measures the input, which tegrastats calls VIN. */
  if (file_fault(ctx) == FAULT_ABSENT)
    label = rails->chip->is_thor ? "VIN" : "ina238";
  add_rail(ctx, label, dir, 1, INA238);
}

static void add_iio(struct reader_ctx *ctx, const char *device) {
  char dir[PATH_SIZE];
  char name[PATH_SIZE];

  if (!file_first(ctx, dir, IIO_DRIVER, device, "iio:device"))
    return;
  for (unsigned channel = 0; channel < CHANNELS; channel++) {
    path_format(name, "rail_name_%u", channel);
    add_rail(ctx, file_line(ctx, dir, name), dir, channel, IIO);
  }
}

static bool scan(struct reader_ctx *ctx) {
  struct rails *rails = ctx->state;
  struct listing devices;

  rails->chip = chip_identify(ctx);
  if (!rails->chip)
    return false;
  rails->label_fault = (struct cause){0};
  sensors_forget(&rails->sensors);
  hwmon_each(ctx, NAMES([INA3221] = "ina3221", [INA238] = "ina238"), add_hwmon);

  /* Devices are named BUS-ADDRESS; the rest are the driver's own files. */
  file_list(ctx, IIO_DRIVER, "", &devices);
  for (size_t i = 0; i < devices.count; i++)
    if (strchr(devices.name[i], '-'))
      add_iio(ctx, devices.name[i]);
  listing_free(&devices);
  return sensors_next(&rails->sensors, NULL) || rails->label_fault.fault;
}

static double iio_input(struct reader_ctx *ctx, const struct sensor *rail,
                        const char *kind) {
  char name[PATH_SIZE];

  path_format(name, "in_%s%u_input", kind, rail->channel);
  return file_number(ctx, rail->dir, name) / 1e3;
}

static double volts(struct reader_ctx *ctx, const struct sensor *rail) {
  return rail->kind == IIO ? iio_input(ctx, rail, "voltage")
                           : hwmon_volts(ctx, rail->dir, rail->channel);
}

static double amperes(struct reader_ctx *ctx, const struct sensor *rail) {
  return rail->kind == IIO ? iio_input(ctx, rail, "current")
                           : hwmon_amperes(ctx, rail->dir, rail->channel);
}

static double watts(struct reader_ctx *ctx, const struct sensor *rail) {
  if (rail->kind == IIO)
    return iio_input(ctx, rail, "power");
  if (rail->kind == INA238)
    return hwmon_watts(ctx, rail->dir, rail->channel);

  double voltage = volts(ctx, rail);

  return isnan(voltage) ? NAN : voltage * amperes(ctx, rail);
}

/* The metric under which a rail is sent a second time, or M_NONE. The labels
 * come from NVIDIA's device trees. AGX Xavier and AGX Orin do not measure their
 * input, and a sum of their rails would leave some of it out. */
static enum metric common_metric(const char *label) {
  if (name_index(NAMES("pom_5v_gpu", "vdd_gpu", "vdd_sys_gpu", "gpu"), label) >=
      0)
    return M_POWER_GPU;
  if (name_index(NAMES("vdd_cpu_gpu", "vdd_cpu_gpu_cv", "vdd_gpu_soc"),
                 label) >= 0)
    return M_POWER_SHARED;
  if (name_index(NAMES("pom_5v_in", "vdd_in", "vin"), label) >= 0)
    return M_POWER_BOARD;
  return M_NONE;
}

static void sample_rail(struct reader_ctx *ctx, const struct sensor *rail) {
  if (wanted(ctx, M_RAIL_POWER)) {
    double power =
        emit_labelled(ctx, M_RAIL_POWER, rail->label, watts(ctx, rail));

    if (common_metric(rail->label))
      emit(ctx, common_metric(rail->label), power);
  }
  if (wanted(ctx, M_RAIL_VOLTAGE)) {
    emit_labelled(ctx, M_RAIL_VOLTAGE, rail->label, volts(ctx, rail));
    emit_labelled(ctx, M_RAIL_CURRENT, rail->label, amperes(ctx, rail));
  }
}

static void sample(struct reader_ctx *ctx) {
  const struct rails *rails = ctx->state;

  for (const struct sensor *rail = NULL;
       (rail = sensors_next(&rails->sensors, rail));)
    sample_rail(ctx, rail);
}

static void read_rails(struct reader_ctx *ctx) {
  const struct rails *rails = ctx->state;

  if (rails->label_fault.fault)
    emit(ctx, M_RAIL_POWER, with_cause(ctx, rails->label_fault, NAN));
}

READER(jetson_rails, .name = "jetson-rails", JETSON_MODULE_MEMBERS,
       .metrics = METRICS(M_RAIL_POWER, M_RAIL_VOLTAGE, M_RAIL_CURRENT,
                          M_POWER_GPU, M_POWER_SHARED, M_POWER_BOARD),
       .state_size = sizeof(struct rails), .scan = scan, .sample = sample,
       .read = read_rails);
