#include "sources/powervr/formats.h"

#include "sources/util/parse.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#define SPELLED(number) #number
#define TEXT_OF(macro) SPELLED(macro)

#define CAPITALS_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

const struct pvr_count pvr_counts[PVR_COUNTS] = {
    {"Server Errors:", M_PVR_DRIVER_ERRORS},
    {"HWR Event Count:", M_PVR_RECOVERIES},
    {"CRR Event Count:", M_PVR_OVERRUNS},
    {"SLR Event Count:", M_PVR_SYNC_RECOVERIES},
    {"WGP Error Count:", M_PVR_WGP_ERRORS},
    {"TRP Error Count:", M_PVR_TRP_ERRORS},
    {"FWF Event Count:", M_PVR_FIRMWARE_FAULTS},
    {"APM Event Count:", M_PVR_POWER_DOWNS},
    {"FW Forced Idle Timeout Count:", M_PVR_IDLE_TIMEOUTS},
};

static const struct pvr_load no_load = {.busy = NAN, .window = NAN};

/* The driver prints unsigned 32-bit numbers with %d. */
static double parse_unsigned(const char *text) {
  bool negative = take_text(&text, "-");
  uint64_t number;

  if (!take_u64(&text, &number) || !at_end(text))
    return NAN;
  if (!negative)
    return (double)number;
  return number > 0 && number <= 1U << 31 ? 0x1p32 - (double)number : NAN;
}

/* A row has a column for each virtual machine that the driver was built for.
 * The machines take turns on the GPU, so their columns can be added. "-" means
 * that no time was recorded for that machine. */
static double parse_percentages(const char *text) {
  double sum = NAN;

  while (!at_end(text)) {
    uint64_t percent;

    if (take_text(&text, "-"))
      continue;
    if (!take_u64(&text, &percent) || !take_text(&text, "%"))
      return NAN;
    sum = (isnan(sum) ? 0 : sum) + (double)percent;
  }
  return sum;
}

/* A row is "3D    Utilisation:  35% " up to DDK 23.3, and "      3D:  35% " in
 * later releases. */
static const char *parse_master(const char *line, struct pvr_load *load) {
  const char *name = line + strspn(line, " ");
  size_t length = strspn(name, CAPITALS_AND_DIGITS);
  struct pvr_master master = {0};

  line = name + length;
  take_text(&line, "Utilisation");
  if (length == 0 || length >= sizeof master.name || !take_text(&line, ":"))
    return NULL;
  if (load->masters == PVR_MASTERS_MAX)
    return "more than " TEXT_OF(PVR_MASTERS_MAX) " data masters";
  memcpy(master.name, name, length);
  master.busy = parse_percentages(line);
  load->master[load->masters++] = master;
  return NULL;
}

static const char *parse_load_line(const char *line, struct pvr_load *load) {
  uint64_t period;

  if (take_text(&line, "GPU Utilisation:")) {
    load->listed = true;
    load->busy = parse_percentages(line);
  } else if (take_text(&line, "Measured over")) {
    if (take_u64(&line, &period) && take_text(&line, "ns"))
      load->window = (double)period / 1e9;
  } else if (load->listed && !take_text(&line, "DM Utilisation:")) {
    return parse_master(line, load);
  }
  return NULL;
}

static const char *parse_id(const char *line, struct pvr_device *device) {
  uint64_t index;
  uint64_t minor;

  if (!take_u64(&line, &index) || !take_text(&line, ":") ||
      !take_u64(&line, &minor) || !at_end(line) || index > INT_MAX ||
      minor > INT_MAX)
    return "a Device ID is not two numbers";
  device->index = (int)index;
  device->minor = (int)minor;
  return NULL;
}

/* The line has a state, and may have a reason in brackets. Only the state
 * counts: "FAULT (Idling)" is a fault, not an idle GPU. */
static const char *parse_firmware(const char *line, struct pvr_device *device) {
  line += strspn(line, " ");
  for (const char *c = line; *c; c++)
    if (*c < ' ' || *c > '~')
      return "a Firmware Status is not text";
  if (!*line)
    return "a Firmware Status is empty";
  text_copy(device->firmware, sizeof device->firmware, line);
  if (starts_with(line, "OK"))
    device->health = PVR_HEALTHY;
  else if (starts_with(line, "NOT RESPONDING"))
    device->health = PVR_NOT_RESPONDING;
  else if (starts_with(line, "DEAD") || starts_with(line, "FAULT"))
    device->health = PVR_DOWN;
  return NULL;
}

static const char *parse_device_line(const char *line,
                                     struct pvr_device *device) {
  if (take_text(&line, "Device ID:"))
    return parse_id(line, device);
  if (take_text(&line, "Firmware Status:"))
    return parse_firmware(line, device);
  for (size_t i = 0; i < PVR_COUNTS; i++)
    if (take_text(&line, pvr_counts[i].key)) {
      device->count[i] = parse_unsigned(line);
      device->booted |= pvr_counts[i].metric == M_PVR_FIRMWARE_FAULTS;
      device->is_host |= pvr_counts[i].metric == M_PVR_POWER_DOWNS;
      return NULL;
    }
  return parse_load_line(line, &device->load);
}

/* Before DDK 1.17 a device's lines begin with the firmware's state. */
static bool opens_device(const char *line, const struct pvr_device *last) {
  return starts_with(line, "Device ID:") ||
         (starts_with(line, "Firmware Status:") &&
          (!last || last->firmware[0]));
}

static struct pvr_device *add_device(struct pvr_status *status) {
  struct pvr_device *device = &status->device[status->devices++];

  *device = (struct pvr_device){.index = -1, .minor = -1, .load = no_load};
  for (size_t i = 0; i < PVR_COUNTS; i++)
    device->count[i] = NAN;
  return device;
}

const char *pvr_parse_status(char *text, struct pvr_status *status) {
  const char *line = next_line(&text);
  const char *problem = NULL;
  struct pvr_device *device = NULL;

  status->devices = 0;
  if (!line || !take_text(&line, "Driver Status:"))
    return "it does not begin with Driver Status";
  status->driver_bad = take_text(&line, "BAD");
  while (!problem && (line = next_line(&text))) {
    if (opens_device(line, device)) {
      if (status->devices == PVR_DEVICES_MAX)
        return "more than " TEXT_OF(PVR_DEVICES_MAX) " devices";
      device = add_device(status);
    }
    if (device)
      problem = parse_device_line(line, device);
  }
  return problem;
}

const char *pvr_parse_utilisation(char *text, struct pvr_load *load) {
  const char *last_newline = strrchr(text, '\n');
  const char *problem = NULL;

  *load = no_load;
  if (!starts_with(text, "GPU Utilisation:"))
    return "it does not begin with GPU Utilisation";
  /* The driver leaves the newline off this one line. */
  if (!last_newline ||
      name_index(NAMES("", "DM Utilisation: -"), last_newline + 1) < 0)
    return "it is cut short: no newline at its end";
  for (const char *line; !problem && (line = next_line(&text));)
    problem = parse_load_line(line, load);
  return problem;
}

const char *pvr_parse_driver_stats(char *text, struct pvr_memory *memory) {
  /* Buffers and page tables, in system (UMA) and dedicated (LMA) memory. Only
   * the first name is required. The driver prints it after the other three, so
   * if it is there, none of them has been cut off. */
  const char *const *parts =
      NAMES("MemoryUsageAllocGPUMemUMA", "MemoryUsageAllocGPUMemLMA",
            "MemoryUsageAllocPTMemoryUMA", "MemoryUsageAllocPTMemoryLMA");
  double bytes[] = {NAN, 0, 0, 0};

  memory->imported = NAN;
  for (const char *line; (line = next_line(&text));) {
    char name[NAME_SIZE];

    if (!take_word(&line, name, sizeof name))
      continue;

    int part = name_index(parts, name);

    if (part >= 0)
      bytes[part] = parse_unsigned(line);
    else if (strcmp(name, "MemoryUsageDmaBufImport") == 0)
      memory->imported = parse_unsigned(line);
  }
  memory->allocated = bytes[0] + bytes[1] + bytes[2] + bytes[3];
  return isnan(memory->allocated) ? "a count of allocated memory is missing"
                                  : NULL;
}
