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

static void read_temperature(struct reader_ctx *ctx, const struct amd *amd,
                             enum metric metric, const char *name,
                             enum field field) {
  double celsius = waking_number(ctx, amd->hwmon, name) / 1e3;

  /* A card with no memory sensor still has the file, which says 0.
   */
  emit(ctx, metric, field == F_MEMORY_TEMP && celsius == 0 ? NAN : celsius);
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

static double hwmon_power(struct reader_ctx *ctx, const struct amd *amd) {
  double microwatts = waking_number(ctx, amd->hwmon, "power1_average");

  if (isnan(microwatts))
    microwatts = waking_number(ctx, amd->hwmon, "power1_input");
  return microwatts / 1e6;
}

static void read_card_power(struct reader_ctx *ctx, const struct amd *amd) {
  emit(ctx, M_POWER_GPU, hwmon_power(ctx, amd));
  if (still_needed(ctx, M_POWER_GPU))
    emit(ctx, M_POWER_GPU, from_table(ctx, table_socket_watts(&amd->table)));
}

/* The table comes first here: before Linux 7, hwmon is up to 0.75 W low. */
static void read_apu_power(struct reader_ctx *ctx, const struct amd *amd) {
  emit(ctx, M_POWER_GPU, from_table(ctx, table_graphics_watts(&amd->table)));
  emit(ctx, M_POWER_SHARED, from_table(ctx, table_socket_watts(&amd->table)));
  if (!still_needed(ctx, M_POWER_SHARED))
    return;

  double watts = hwmon_power(ctx, amd);

  if (watts < PACKAGE_WATTS_MIN)
    withhold(ctx, M_POWER_SHARED,
             "the driver's figure is too small for a running package");
  else
    emit(ctx, M_POWER_SHARED, watts);
}

/* 0 is from a chip with no counter, or from the second die of an MI250. */
static void read_energy(struct reader_ctx *ctx, const struct amd *amd,
                        enum metric metric) {
  double count = from_table(ctx, table_number(&amd->table, F_ENERGY));

  if (count > 0 && !table_counts_joules(&amd->table))
    withhold(ctx, metric, "the unit of this chip's counter is not known");
  else
    emit(ctx, metric, count > 0 ? count * 0x1p-16 : NAN);
}

/* A card's graphics rail can really be off. On an APU, 0 means that the driver
 * does not measure the voltage. */
static void read_voltage(struct reader_ctx *ctx, const struct amd *amd,
                         enum metric metric, const char *name,
                         enum field field) {
  bool may_be_off = metric == M_VOLTAGE_CORE && is_card(amd);
  double millivolts = name ? waking_number(ctx, amd->hwmon, name) : NAN;

  if (isnan(millivolts))
    millivolts = from_table(ctx, table_number(&amd->table, field));
  emit(ctx, metric, millivolts == 0 && !may_be_off ? NAN : millivolts / 1e3);
}

static void read_power(struct reader_ctx *ctx, const struct amd *amd) {
  static const struct attribute rows[] = {
      {M_POWER_CAP, "power1_cap", 1e6, .wakes = true},
      {M_VOLTAGE_BOARD, "in2_input", 1e3, .wakes = true},
      {0}};

  if (is_apu(amd)) {
    read_apu_power(ctx, amd);
    read_energy(ctx, amd, M_ENERGY_SHARED);
  } else if (is_card(amd)) {
    read_card_power(ctx, amd);
    read_energy(ctx, amd, M_ENERGY_GPU);
  }
  emit_attributes(ctx, amd->hwmon, rows);
  read_voltage(ctx, amd, M_VOLTAGE_CORE, "in0_input", F_GFX_VOLTAGE);
  read_voltage(ctx, amd, M_VOLTAGE_SOC, "in1_input", F_SOC_VOLTAGE);
  read_voltage(ctx, amd, M_VOLTAGE_MEMORY, NULL, F_MEMORY_VOLTAGE);
}

/* The table's 0 may mean that there is no fan, as on MI200. */
static void read_fan(struct reader_ctx *ctx, const struct amd *amd) {
  static const struct attribute rows[] = {
      {M_FAN_SPEED, "fan1_input", 1, .wakes = true},
      {M_FAN_DRIVE, "pwm1", 255 / 100.0, .wakes = true},
      {0}};
  double rpm = table_number(&amd->table, F_FAN);

  emit_attributes(ctx, amd->hwmon, rows);
  if (still_needed(ctx, M_FAN_SPEED) && rpm > 0)
    emit(ctx, M_FAN_SPEED, from_table(ctx, rpm));
}

void sensors_read(struct reader_ctx *ctx) {
  const struct amd *amd = ctx->state;

  if (wanted(ctx, M_TEMPERATURE_CORE))
    read_temperatures(ctx, amd);
  if (wanted(ctx, M_POWER_GPU))
    read_power(ctx, amd);
  read_fan(ctx, amd);
}
