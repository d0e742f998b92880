/* The offsets and strides are those of nvgpu's hw_gr_CHIP.h and hw_proj_CHIP.h.
 * The numbers of GPCs and TPCs are those that CHIP_global_whitelist_ranges in
 * regops_CHIP.c covers. One offset that is off that list fails the whole call,
 * and writes to the kernel's log. */
#include "sources/tegra/nvgpu/layout.h"

#include "sources/bridge/serve/serve.h"
#include "sources/tegra/nvgpu/abi.h"

#include <string.h>

enum { GPC_STRIDE = 0x8000, TPC_STRIDE = 0x800, SM_STRIDE = 0x80 };
enum { GPCS_MAX = 2 };

struct architecture {
  uint32_t first_mask;
  unsigned gpcs, tpcs_per_gpc, sms_per_tpc;
  unsigned warps_per_sm; /* CUDA's limit */
  bool may_have_128_slots;
};

static const struct architecture maxwell_and_pascal = {
    0x504614,         .gpcs = 1,          .tpcs_per_gpc = 2,
    .sms_per_tpc = 1, .warps_per_sm = 64, .may_have_128_slots = true};
static const struct architecture volta = {0x504708, .gpcs = 1,
                                          .tpcs_per_gpc = 4, .sms_per_tpc = 2,
                                          .warps_per_sm = 64};
static const struct architecture ampere = {0x504708, .gpcs = 2,
                                           .tpcs_per_gpc = 4, .sms_per_tpc = 2,
                                           .warps_per_sm = 48};

static const struct chip {
  uint32_t id;
  unsigned first_major, last_major;
  const struct architecture *architecture;
} chips[] = {
    {0x12b, 32, 32, &maxwell_and_pascal}, /* GM20B: Nano and TX1 */
    {0x12e, 32, 32, &maxwell_and_pascal}, /* its later revision */
    {0x13b, 32, 32, &maxwell_and_pascal}, /* GP10B: TX2 */
    {0x15b, 32, 35, &volta},              /* GV11B: Xavier */
    {0x17b, 34, 36, &ampere},             /* GA10B: Orin */
};

static const struct architecture *
architecture_of(const struct characteristics *gpu, unsigned l4t_major) {
  uint32_t id = gpu->architecture | gpu->implementation;

  for (size_t i = 0; i < sizeof chips / sizeof *chips; i++)
    if (id == chips[i].id && l4t_major >= chips[i].first_major &&
        l4t_major <= chips[i].last_major)
      return chips[i].architecture;
  serve_fail("the registers of chip %#x on L4T %u are not known", id,
             l4t_major);
}

static unsigned count_sms(const struct node *control) {
  struct sm_count sms = {0};

  node_call(control, GET_SM_COUNT, &sms, "count the SMs");
  if (sms.count == 0 || sms.count > SMS_MAX)
    serve_fail("the driver reports %u SMs, which no known chip has", sms.count);
  return sms.count;
}

static void count_sms_by_gpc(unsigned counts[GPCS_MAX], unsigned sms,
                             const struct node *control, unsigned l4t_major) {
  enum { UNWRITTEN = 0xff, ROOM_FOR_ENTRY = 256 };
  uint8_t map[SMS_MAX * ROOM_FOR_ENTRY];
  size_t entry_size = l4t_major >= 36 ? 6 : 2, size = sms * entry_size;

  memset(map, UNWRITTEN, sizeof map);
  node_call(control, GET_SM_MAP, &(struct sm_map_request){node_pointer(map)},
            "list the SMs");
  if (map[size - 1] == UNWRITTEN || map[size] != UNWRITTEN)
    serve_fail("the driver is not that of L4T %u, which "
               "/etc/nv_tegra_release names",
               l4t_major);
  for (size_t at = 0; at < size; at += entry_size) {
    if (map[at] >= GPCS_MAX)
      serve_fail("the driver reports GPC %u, which no known chip has", map[at]);
    counts[map[at]]++;
  }
}

/* The registers number a GPC's TPCs from 0 without gaps, whichever TPCs are
 * fused off. So the map's own TPC numbers are not used. */
static void add_gpc(struct layout *layout, const struct architecture *chip,
                    unsigned gpc, unsigned sms) {
  unsigned most = gpc < chip->gpcs ? chip->tpcs_per_gpc * chip->sms_per_tpc : 0;

  if (sms > most || sms % chip->sms_per_tpc != 0)
    serve_fail("the driver reports %u SMs in GPC %u, which this chip cannot "
               "have",
               sms, gpc);
  for (unsigned sm = 0; sm < sms; sm++)
    layout->mask_offset[layout->sms++] = chip->first_mask + gpc * GPC_STRIDE +
                                         sm / chip->sms_per_tpc * TPC_STRIDE +
                                         sm % chip->sms_per_tpc * SM_STRIDE;
}

void layout_find(struct layout *layout, const struct node *control,
                 unsigned l4t_major) {
  struct characteristics gpu = {0};
  unsigned sms_in_gpc[GPCS_MAX] = {0};

  node_call(control, GET_CHARACTERISTICS,
            &(struct characteristics_request){sizeof gpu, node_pointer(&gpu)},
            "identify the chip");

  const struct architecture *chip = architecture_of(&gpu, l4t_major);

  /* The driver chooses the mask's length in the same way, in
   * gr_gm20b_bpt_reg_info(). */
  *layout = (struct layout){
      .warps_per_sm = chip->warps_per_sm,
      .mask_words = chip->may_have_128_slots && gpu.warp_slots > 64 ? 4 : 2};
  count_sms_by_gpc(sms_in_gpc, count_sms(control), control, l4t_major);
  for (unsigned gpc = 0; gpc < GPCS_MAX; gpc++)
    add_gpc(layout, chip, gpc, sms_in_gpc[gpc]);
}
