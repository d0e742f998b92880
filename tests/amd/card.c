#include "tests/amd/card.h"

#include <stdio.h>
#include <string.h>

/* A member is WIDTH:NAME or WIDTH*COUNT:NAME. One with no elements only aligns,
 * or in revision 1.9, which numbers its members, skips a number. */
#define CARD_SENSORS                                                           \
  "2:edge 2:hotspot 2:mem 2*3:vr 2:gfx_activity 2:umc_activity 2:mm_activity " \
  "2:socket_power "
#define CARD_CLOCKS                                                            \
  "2:average_gfxclk 2*6:other_averages 2:gfxclk 2:socclk 2:uclk 2:vclk0 "      \
  "2:dclk0 2:vclk1 2:dclk1 4:throttle_status 2:fan "
#define V1_1                                                                   \
  CARD_SENSORS "8:energy 8:clock " CARD_CLOCKS "2:link_width 2:link_speed "    \
               "2:padding 4*2:activity_acc 2*4:hbm "
#define MI300_SENSORS                                                          \
  "2:hotspot 2:mem 2:vr 2:socket_power 2:gfx_activity 2:umc_activity "
#define RESIDENCIES "4:prochot 4:ppt 4:socket_thm 4:vr_thm 4:hbm_thm "
#define LINKS                                                                  \
  "4:lock_status 2:link_width 2:link_speed 2:xgmi_width 2:xgmi_speed "         \
  "4:gfx_acc 4:mem_acc 8:bandwidth_acc 8:bandwidth 8:recoveries 8:replays "    \
  "8:rollovers "
#define NAKS "4:naks_sent 4:naks_received "
#define XGMI "8*8:xgmi_read 8*8:xgmi_write "
#define MI300_CLOCKS                                                           \
  "8:timestamp 2*8:gfxclk 2*4:socclk 2*4:vclk0 2*4:dclk0 2:uclk "
#define V1_7                                                                   \
  MI300_SENSORS                                                                \
  "8:max_bandwidth 8:energy 8:clock 4:ticks " RESIDENCIES LINKS NAKS XGMI      \
  "2*8:xgmi_status 2:padding " MI300_CLOCKS "2:partitions "
#define PARTITION(jpegs)                                                       \
  "8*0: 4*8:gfx_busy 2*" #jpegs ":jpeg 2*4:vcn 8*8:gfx_busy_acc "
#define EIGHT(s) s s s s s s s s
#define APU_SENSORS                                                            \
  "2:edge 2:soc 2*8:cores 2*2:l3 2:gfx_activity 2:mm_activity "
#define APU_REST                                                               \
  "2:socket_power 2:cpu_power 2:soc_power 2:gfx_power 2*8:core_power "         \
  "2:average_gfxclk 2:average_socclk 2:average_uclk 2:average_fclk "           \
  "2:average_vclk 2:average_dclk 2:gfxclk 2:socclk 2:uclk 2:fclk 2:vclk0 "     \
  "2:dclk0 2*10:cpu_clocks 4:throttle_status 2:fan_pwm "
#define V2_1 APU_SENSORS "8:clock " APU_REST "2*3:padding "
#define V2_3 V2_1 "8:indep_status 2*12:average_temperatures "

/* clang-format off */
static const char *const layouts[] = {
    [10] = "8:clock " CARD_SENSORS "4:energy " CARD_CLOCKS
           "1:link_width 1:link_speed",
    [11] = V1_1,
    [12] = V1_1 "8:timestamp",
    [13] = V1_1 "8:timestamp 2:soc_voltage 2:gfx_voltage 2:mem_voltage "
           "2:padding 8:indep_status",
    [14] = MI300_SENSORS "2*4:vcn 8:energy 8:clock 4:throttle_status " LINKS
           XGMI MI300_CLOCKS,
    [15] = MI300_SENSORS "2*4:vcn 2*32:jpeg 8:energy 8:clock "
           "4:throttle_status " LINKS NAKS XGMI MI300_CLOCKS,
    [16] = MI300_SENSORS "8:energy 8:clock 4:ticks " RESIDENCIES LINKS NAKS XGMI
           MI300_CLOCKS "2:partitions " EIGHT(PARTITION(32)) "4:other_end",
    [17] = V1_7 EIGHT(PARTITION(32) "8*8:below_limit ") "4:other_end",
    [18] = V1_7 EIGHT(PARTITION(40) "8*32:below_limit ") "4:other_end",
    [19] = MI300_SENSORS "8:max_bandwidth 8:energy 8:clock 8:ticks " RESIDENCIES
           LINKS NAKS XGMI "2*8:xgmi_status " MI300_CLOCKS "2*0: 4:other_end "
           "4*8:gfx_busy 2*40:jpeg 2*4:vcn 8*8:gfx_busy_acc 8*8:below_ppt "
           "8*8:below_thm 8*8:low_use 8*8:below_limit 2*8:hbm 2*0: 2*4:aid "
           "2*8:xcd",
    [20] = "8:clock " APU_SENSORS APU_REST,
    [21] = V2_1,
    [22] = V2_1 "8:indep_status",
    [23] = V2_3,
    [24] = V2_3 "2:cpu_voltage 2:soc_voltage 2:gfx_voltage 2*3:currents",
    [30] = "2:edge 2:soc 2*16:cores 2:skin 2:gfx_activity 2:mm_activity "
           "2*8:ipu 2*16:c0 2*4:traffic 8:clock 4:socket_power 2:ipu_power "
           "4:apu_power 4:gfx_power 4*2:other_power 2*16:core_power "
           "2*3:limits 2:average_gfxclk 2*2:other_averages 2:ipuclk 2:average_fclk "
           "2:average_vclk 2:average_uclk 2:mpipu 2*18:cpu_clocks 4:prochot "
           "4:spl 4:fppt 4:sppt 4:thm_core 4:thm_gfx 4:thm_soc 4:filter"};
/* clang-format on */

static struct member {
  char name[24];
  size_t at, width, count;
  bool set;
} members[128];
static size_t member_count;
static uint8_t bytes[ATTRIBUTE_LIMIT];
static size_t size;

void card_change(const char *statements) {
  rig_change("in " CARD "\n%s", statements);
  rig_read(10);
}

void card_start(const char *statements) {
  rig_start(NULL);
  rig_change("device pci amdgpu " CARD);
  card_change(statements);
}

static void put(size_t at, size_t width, uint64_t number) {
  bool big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

  memcpy(bytes + at, (char *)&number + (big_endian ? 8 - width : 0), width);
}

static size_t aligned(size_t at, size_t width) {
  return (at + width - 1) / width * width;
}

static void add_member(const char *word, bool tagged, uint64_t id) {
  struct member *m = &members[member_count];
  uint64_t width = 0;
  uint64_t count = 1;

  assert_true(take_u64(&word, &width) &&
              (!take_text(&word, "*") || take_u64(&word, &count)));
  if (tagged && count) {
    put(size, 8, count | id << 10 | (uint64_t)__builtin_ctzll(width) * 2 << 20);
    size += 8;
  } else if (!tagged) {
    size = aligned(size, (size_t)width);
  }
  *m = (struct member){.at = size, .width = width, .count = count};
  text_copy(m->name, sizeof m->name, word + 1);
  size += m->width * m->count;
  member_count += count > 0;
}

size_t table_begin(int revision) {
  const char *layout = layouts[revision];
  bool tagged = revision == 19;
  char word[32];

  memset(bytes, 0xff, sizeof bytes);
  member_count = 0;
  size = tagged ? 8 : 4;
  for (uint64_t id = 0; take_word(&layout, word, sizeof word); id++)
    add_member(word, tagged, id);
  if (tagged)
    put(4, 4, member_count);
  else
    size = aligned(size, 8);
  put(0, 2, size);
  put(2, 1, (uint64_t)revision / 10);
  put(3, 1, (uint64_t)revision % 10);
  return size;
}

void table_set_at(const char *member, size_t index, uint64_t number) {
  for (struct member *m = members; m < members + member_count; m++) {
    if (strcmp(m->name, member) != 0)
      continue;
    if (index < m->count) {
      put(m->at + index * m->width, m->width, number);
      m->set = true;
      return;
    }
    index -= m->count;
  }
  fail_msg("revision %u.%u has no such %s", bytes[2], bytes[3], member);
}

void table_set(const char *member, uint64_t number) {
  table_set_at(member, 0, number);
}

void table_fill_rest(uint64_t number) {
  for (const struct member *m = members; m < members + member_count; m++)
    for (size_t i = 0; !m->set && i < m->count; i++)
      put(m->at + i * m->width, m->width, number);
}

const char *table_file(void) {
  static char text[32 + 3 * sizeof bytes];
  char *end = stpcpy(text, "hex gpu_metrics");

  for (size_t i = 0; i < size; i++)
    end += snprintf(end, 4, " %02x", bytes[i]);
  return text;
}
