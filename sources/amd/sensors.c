/* Temperatures, power, voltages and the fan. They come from hwmon, or from
 * gpu_metrics where hwmon has no value. Every read here wakes the GPU.
 *
 *   temp1_input, temp2_input, temp3_input      0.001 °C: edge, junction, memory
 *   power1_average, power1_input, power1_cap   uW
 *   in0_input, in1_input, in2_input            mV: graphics, SoC, board
 *   fan1_input, pwm1                           rpm; 0 to 255
 */
#include "sources/amd/amd.h"

/* The firmware of Raphael and Granite Ridge gives watts, which the driver
 * treats as milliwatts. The result is below this limit. */
#define PACKAGE_WATTS_MIN 0.4

#define NO_FIELD FIELD_COUNT

/* For a 0 that cannot be a reading. Returns NAN. */
static double no_such_sensor(struct reader_ctx *ctx) {
  struct cause cause = take_cause(ctx);

  cause.fault = FAULT_ABSENT;
  cause.reason = "it says 0, which means that there is no such sensor";
  return with_cause(ctx, cause, NAN);
}

static void read_temperature(struct reader_ctx *ctx, const struct amd *amd,
                             enum metric metric, const char *name,
                             enum field field) {
  double celsius = sensor_number(ctx, amd->hwmon, name) / 1e3;

  /* A card with no memory sensor still has the file, which says 0.
   */
  emit(ctx, metric,
       field == F_MEMORY_TEMP && celsius == 0 ? no_such_sensor(ctx) : celsius);
  if (still_needed(ctx, metric))
    emit(ctx, metric, from_table(ctx, table_celsius(&amd->table, field)));
}

static void read_temperatures(struct reader_ctx *ctx, const struct amd *amd) {
  read_temperature(ctx, amd, M_TEMPERATURE_CORE, "temp1_input", F_EDGE);
  read_temperature(ctx, amd, M_TEMPERATURE_JUNCTION, "temp2_input", F_HOTSPOT);
  read_temperature(ctx, amd, M_TEMPERATURE_MEMORY, "temp3_input",
                   F_MEMORY_TEMP);
  emit_list(ctx, M_TEMPERATURE_HBM, "", F_HBM_TEMP, 1);
}

/* Vega 20 has both files, and its average is 0 with most firmware. */
double card_watts(struct reader_ctx *ctx, const char *hwmon) {
  double average = sensor_number(ctx, hwmon, "power1_average");

  if (average > 0)
    return average / 1e6;

  double latest = sensor_number(ctx, hwmon, "power1_input");

  return (isnan(latest) ? average : latest) / 1e6;
}

/* The second die of an MI250 is one such card. */
void emit_card_watts(struct reader_ctx *ctx, double watts) {
  if (watts == 0)
    withhold(ctx, M_POWER_GPU, NO_CARD_POWER);
  else
    emit(ctx, M_POWER_GPU, watts);
}

static void read_card_power(struct reader_ctx *ctx, const struct amd *amd) {
  if (chip_has(amd, CHIP_SLOW_POWER))
    return; /* see slow_power.c */
  emit_card_watts(ctx, card_watts(ctx, amd->hwmon));
  if (still_needed(ctx, M_POWER_GPU))
    emit(ctx, M_POWER_GPU, from_table(ctx, table_socket_watts(&amd->table)));
}

/* The table comes first here: before Linux 7, hwmon is up to 0.75 W low. */
static void read_apu_power(struct reader_ctx *ctx, const struct amd *amd) {
  emit(ctx, M_POWER_GPU, from_table(ctx, table_graphics_watts(&amd->table)));
  emit(ctx, M_POWER_SHARED, from_table(ctx, table_socket_watts(&amd->table)));

  /* With table 3.0, hwmon's figure includes a discrete GPU's power. */
  if (!still_needed(ctx, M_POWER_SHARED) || amd->table.format == 3)
    return;

  double watts = card_watts(ctx, amd->hwmon);

  if (watts < PACKAGE_WATTS_MIN)
    withhold(ctx, M_POWER_SHARED,
             "the driver's figure is too small for a running package");
  else
    emit(ctx, M_POWER_SHARED, watts);
}

/* 0 is from a chip with no counter, or from the second die of an MI250. Without
 * a counter in a known unit, the collector sums the power. */
static void read_energy(struct reader_ctx *ctx, const struct amd *amd,
                        enum metric metric) {
  double count = from_table(ctx, table_number(&amd->table, F_ENERGY));
  bool is_usable = count > 0 && table_counts_joules(&amd->table);

  emit(ctx, metric, is_usable ? count * 0x1p-16 : NAN);
}

/* A card's graphics rail can really be off. On an APU, 0 means that the driver
 * does not measure the voltage. */
static void read_voltage(struct reader_ctx *ctx, const struct amd *amd,
                         enum metric metric, const char *name,
                         enum field field) {
  bool may_be_off = metric == M_VOLTAGE_CORE && is_card(amd);
  double millivolts = name ? sensor_number(ctx, amd->hwmon, name) : NAN;

  if (isnan(millivolts) && field != NO_FIELD)
    millivolts = from_table(ctx, table_number(&amd->table, field));
  emit(ctx, metric,
       millivolts == 0 && !may_be_off ? no_such_sensor(ctx) : millivolts / 1e3);
}

/* A chip with no power limit of its own says 0. */
static void read_power_cap(struct reader_ctx *ctx, const struct amd *amd) {
  double watts = sensor_number(ctx, amd->hwmon, "power1_cap") / 1e6;

  emit(ctx, M_POWER_CAP, watts == 0 ? no_such_sensor(ctx) : watts);
}

static void read_power(struct reader_ctx *ctx, const struct amd *amd) {
  if (is_apu(amd)) {
    read_apu_power(ctx, amd);
    read_energy(ctx, amd, M_ENERGY_SHARED);
  } else if (is_card(amd)) {
    read_card_power(ctx, amd);
    read_energy(ctx, amd, M_ENERGY_GPU);
  }
  read_power_cap(ctx, amd);
  read_voltage(ctx, amd, M_VOLTAGE_BOARD, "in2_input", NO_FIELD);
  read_voltage(ctx, amd, M_VOLTAGE_CORE, "in0_input", F_GFX_VOLTAGE);
  read_voltage(ctx, amd, M_VOLTAGE_SOC, "in1_input", F_SOC_VOLTAGE);
  read_voltage(ctx, amd, M_VOLTAGE_MEMORY, NULL, F_MEMORY_VOLTAGE);
}

/* The table's 0 may mean that there is no fan, as on MI200. */
static void read_fan(struct reader_ctx *ctx, const struct amd *amd) {
  double rpm = table_number(&amd->table, F_FAN);

  emit(ctx, M_FAN_SPEED, sensor_number(ctx, amd->hwmon, "fan1_input"));
  if (still_needed(ctx, M_FAN_SPEED) && rpm > 0)
    emit(ctx, M_FAN_SPEED, from_table(ctx, rpm));
  emit(ctx, M_FAN_DRIVE,
       sensor_number(ctx, amd->hwmon, "pwm1") / (255 / 100.0));
}

void sensors_read(struct reader_ctx *ctx) {
  const struct amd *amd = ctx->state;

  if (wanted(ctx, M_TEMPERATURE_CORE))
    read_temperatures(ctx, amd);
  if (wanted(ctx, M_POWER_GPU))
    read_power(ctx, amd);

  /* In Linux 4.19 an APU has fan files too. A read gives 0 and logs a line. */
  if (wanted(ctx, M_FAN_SPEED) && is_card(amd))
    read_fan(ctx, amd);
}
