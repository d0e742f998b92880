/* Written from smu_cmn_print_dpm_clk_levels, smu_cmn_print_pcie_levels,
 * amdgpu_get_pcie_bw, amdgpu_ras_sysfs_read and amdgpu_pmu.c in Linux 6.1, 6.12
 * and 7.2. */
#include "sources/amd/formats.h"

#include "sources/util/parse.h"

#include <math.h>
#include <string.h>

/* A level's number, or S for deep sleep. */
static bool take_level(const char **cursor) {
  uint64_t level;

  return (take_u64(cursor, &level) || take_text(cursor, "S")) &&
         take_text(cursor, ":");
}

static bool take_megahertz(const char **cursor, uint64_t *megahertz) {
  return take_u64(cursor, megahertz) &&
         (take_text(cursor, "Mhz") || take_text(cursor, "MHz"));
}

/* The last line is the top clock. A chip with a continuous range prints its
 * present clock on the middle line, and that can be above the top clock. If
 * several levels have a star, they are close together, so the first is used. */
bool parse_dpm_clock(char *text, struct dpm_clock *clock) {
  struct dpm_clock found = {NAN, NAN, NAN};

  *clock = found;
  for (const char *line; (line = next_line(&text));) {
    bool deep_sleep = line[0] == 'S';
    uint64_t megahertz;

    if (at_end(line))
      continue;
    if (!take_level(&line) || !take_megahertz(&line, &megahertz))
      return false;
    if (take_text(&line, "*") && isnan(found.current))
      found.current = (double)megahertz * 1e6;
    if (!at_end(line))
      return false;
    found.top = megahertz && !deep_sleep ? (double)megahertz * 1e6 : NAN;
    if (isnan(found.bottom))
      found.bottom = found.top;
  }
  *clock = found;
  return true;
}

/* Several levels may have a star. A speed or a width is known only if they all
 * agree on it. */
bool parse_dpm_link(char *text, struct dpm_link *link) {
  struct dpm_link found = {NAN, NAN};
  bool starred = false;

  *link = found;
  for (const char *line; (line = next_line(&text));) {
    double speed;
    uint64_t lanes = 0;

    if (at_end(line))
      continue;
    if (!take_level(&line) || !take_number(&line, &speed) ||
        !take_text(&line, "GT/s,") ||
        (take_text(&line, "x") && !take_u64(&line, &lanes)))
      return false;
    if (!strchr(line, '*'))
      continue;
    found.speed = speed > 0 && (!starred || found.speed == speed) ? speed : NAN;
    found.lanes = lanes > 0 && (!starred || found.lanes == (double)lanes)
                      ? (double)lanes
                      : NAN;
    starred = true;
  }
  *link = found;
  return true;
}

bool parse_pcie_bw(const char *text, struct pcie_bw *bw) {
  uint64_t received;
  uint64_t sent;
  uint64_t payload;

  *bw = (struct pcie_bw){NAN, NAN};
  if (!take_u64(&text, &received) || !take_u64(&text, &sent) ||
      !take_u64(&text, &payload) || !at_end(text))
    return false;
  bw->received = (double)received * (double)payload;
  bw->sent = (double)sent * (double)payload;
  return true;
}

bool parse_ras(char *text, double counts[ERROR_KINDS]) {
  double found[ERROR_KINDS];

  for (int kind = 0; kind < ERROR_KINDS; kind++)
    counts[kind] = found[kind] = NAN;
  for (const char *line; (line = next_line(&text));) {
    char key[16];
    uint64_t count;

    if (!take_word(&line, key, sizeof key) || !take_u64(&line, &count) ||
        !at_end(line))
      return false;

    int kind = name_index(NAMES("ce:", "ue:", "de:"), key);

    if (kind >= 0)
      found[kind] = (double)count;
  }
  if (isnan(found[CORRECTABLE]) || isnan(found[UNCORRECTABLE]))
    return false;
  memcpy(counts, found, sizeof found);
  return true;
}

bool take_pmu_term(const char **cursor, struct pmu_term *term) {
  const char *c = *cursor;
  size_t length = strspn(c, "abcdefghijklmnopqrstuvwxyz0123456789_");

  if (length == 0 || length >= sizeof term->name || c[length] != '=')
    return false;
  text_copy(term->name, length + 1, c);
  c += length + 1;
  if (!(starts_with(c, "0x") ? take_hex : take_u64)(&c, &term->value) ||
      !(at_end(c) || take_text(&c, ",")))
    return false;
  *cursor = c;
  return true;
}

bool encode_pmu_term(const char *format, uint64_t value, uint64_t *config) {
  uint64_t low;

  if (!take_text(&format, "config:") || !take_u64(&format, &low))
    return false;

  uint64_t high = low;

  if ((take_text(&format, "-") && !take_u64(&format, &high)) ||
      !at_end(format) || low > high || high > 63 || value >> (high - low) > 1)
    return false;
  *config |= value << low;
  return true;
}
