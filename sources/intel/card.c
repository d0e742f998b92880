/* The hwmon sensors of Intel's discrete cards. Written from i915_hwmon.c and
 * xe_hwmon.c in Linux 6.12 and 7.2. Every read wakes the card.
 *
 *   i915            xe
 *   temp1_input     temp2_input, temp3_input      millidegrees; the third is
 * VRAM in0_input       in1_input                     millivolts energy1_input
 * energy1_input, energy2_input  microjoules power1_max      powerN_max,
 * powerN_cap        microwatts; 0 if switched off fan1_input      fan1_input to
 * fan3_input      mean rpm since the last read
 *
 * On xe, channel 1 of energy and power is the whole card, and channel 2 is the
 * GPU's chip. Neither driver has a file for the power that is being drawn.
 */
#include "sources/intel/intel.h"

/* No card draws this much. */
#define IMPOSSIBLE_WATTS 2000

static const struct attribute i915_temperatures[] = {
    {M_TEMPERATURE_CORE, "temp1_input", 1e3, .wakes = true}, {0}};

static const struct attribute xe_temperatures[] = {
    {M_TEMPERATURE_CORE, "temp2_input", 1e3, .wakes = true},
    {M_TEMPERATURE_MEMORY, "temp3_input", 1e3, .wakes = true},
    {0}};

/* xe prints 0 for a counter that the card lacks, and after a failed read. */
static double read_counter(struct reader_ctx *ctx, struct intel_card *card,
                           enum intel_energy which) {
  double microjoules =
      waking_number(ctx, card->hwmon,
                    which == ENERGY_CARD ? "energy1_input" : "energy2_input");

  if (microjoules == 0)
    return file_reject(ctx, card->counting == which ? FAULT_BUSY : FAULT_ABSENT,
                       "the counter reads 0");
  if (microjoules > 0 && card->counting != which) {
    card->counting = which;
    card->energy = (struct counter){0};
    card->last_joules = card->false_joules = 0;
  }
  return microjoules / 1e6;
}

static double read_joules(struct reader_ctx *ctx, struct intel_card *card) {
  double joules = read_counter(ctx, card, ENERGY_CARD);

  if (card->is_xe && !touch_refusal(ctx) && file_fault(ctx) == FAULT_ABSENT)
    return read_counter(ctx, card, ENERGY_CHIP);
  return joules;
}

/* Both drivers take any fall of the 32-bit register for a wrap. So if it is
 * reset, as it may be when the card loses power, they add up to 262 kJ. Growth
 * across a sleep is therefore left out, and so is growth that is impossible. */
static void read_energy(struct reader_ctx *ctx, struct intel_card *card) {
  double joules = read_joules(ctx, card);
  double watts = counter_rate(&card->energy, joules, reader_now(ctx));

  if (!isnan(joules)) {
    if (card->last_joules > 0 && (card->slept || watts > IMPOSSIBLE_WATTS)) {
      card->false_joules += joules - card->last_joules;
      watts = NAN;
    }
    card->last_joules = joules;
    card->slept = false;
  }
  emit(ctx, M_POWER_GPU, watts);
  emit(ctx, M_ENERGY_GPU, joules - card->false_joules);
}

/* The sustained limit if there is one, and otherwise the limit on bursts. xe
 * writes to the kernel's log at each read of a limit that is switched off, so
 * such a file is not read again. */
static double read_cap(struct reader_ctx *ctx, struct intel_card *card) {
  static const char *const files[INTEL_CAP_FILES] = {
      "power1_max", "power2_max", "power1_cap", "power2_cap"};

  for (size_t i = 0; i < (card->is_xe ? INTEL_CAP_FILES : 1); i++) {
    if (card->cap_is_off[i])
      continue;

    double microwatts = waking_number(ctx, card->hwmon, files[i]);

    if (microwatts == 0) {
      card->cap_is_off[i] = card->is_xe;
      file_reject(ctx, FAULT_ABSENT, "the limit is switched off");
    } else if (touch_refusal(ctx) || file_fault(ctx) != FAULT_ABSENT) {
      return microwatts / 1e6;
    }
  }
  return NAN;
}

static double read_volts(struct reader_ctx *ctx,
                         const struct intel_card *card) {
  double millivolts =
      waking_number(ctx, card->hwmon, card->is_xe ? "in1_input" : "in0_input");

  if (millivolts == 0)
    return file_reject(ctx, FAULT_BUSY, "the sensor reads 0");
  return millivolts / 1e3;
}

/* The fastest, because xe may list fans that are not connected, and read 0. */
static double read_fastest_fan(struct reader_ctx *ctx,
                               const struct intel_card *card) {
  double fastest = waking_number(ctx, card->hwmon, "fan1_input");
  struct cause cause = take_cause(ctx);

  for (unsigned fan = 2; card->is_xe && fan <= 3 && !isnan(fastest); fan++) {
    char name[PATH_SIZE];

    path_format(name, "fan%u_input", fan);

    double rpm = file_number(ctx, card->hwmon, name);
    struct cause outcome = take_cause(ctx);

    if (outcome.fault != FAULT_ABSENT && !(rpm <= fastest)) {
      fastest = rpm;
      cause = outcome;
    }
  }
  return with_cause(ctx, cause, fastest);
}

/* The first reading after a gap is the mean over that gap, which can be days.
 */
static void read_fans(struct reader_ctx *ctx, struct intel_card *card,
                      bool slept) {
  double rpm =
      !card->hwmon[0] || may_disturb(ctx) ? read_fastest_fan(ctx, card) : NAN;

  emit(ctx, M_FAN_SPEED, card->fans_were_read && !slept ? rpm : NAN);
  card->fans_were_read = !isnan(rpm);
}

void intel_card_read(struct reader_ctx *ctx, struct intel_card *card,
                     double awake) {
  bool slept = awake < 100 || ctx->power == POWER_ASLEEP;

  card->slept |= slept;
  emit_attributes(ctx, card->hwmon,
                  card->is_xe ? xe_temperatures : i915_temperatures);
  if (wanted(ctx, M_POWER_GPU)) {
    read_energy(ctx, card);
    emit(ctx, M_POWER_CAP, read_cap(ctx, card));
    emit(ctx, M_VOLTAGE_CORE, read_volts(ctx, card));
  }
  if (wanted(ctx, M_FAN_SPEED))
    read_fans(ctx, card, slept);
}
