/* The decoder of gpu_metrics, revisions 1.0 to 1.9, 2.0 to 2.4 and 3.0. Written
 * from include/kgd_pp_interface.h in Linux 6.1, 6.12 and 7.2.
 *
 * It uses offsets, because the padding of structs differs on 32-bit machines.
 * Numbers are in the host's byte order. All ones means that there is no value.
 */
#include "sources/amd/gpu_metrics.h"

#include "sources/core/catalogue.h"

#include <math.h>
#include <string.h>

enum { HEADER_SIZE = 4, COLUMNS = 9, PARTITIONS_MAX = 8 };

/* A field's offset in each revision, or 0 if the revision lacks it. A second
 * row for the same field adds to its list. */
struct field_layout {
  uint8_t field, width, count;
  uint16_t offset[COLUMNS];
};

/* Where a table has both an average and a current clock, these rows take the
 * one that is correct on that revision's chips. */
/* clang-format off */
static const struct field_layout card_layouts[] = {
    /*                               1.0  1.1  1.2  1.3  1.4  1.5  1.6  1.7  1.8 */
    {F_EDGE,               2,  1, {  16,   4,   4,   4}},
    {F_HOTSPOT,            2,  1, {  18,   6,   6,   6,   4,   4,   4,   4,   4}},
    {F_MEMORY_TEMP,        2,  1, {  20,   8,   8,   8,   6,   6,   6,   6,   6}},
    {F_HBM_TEMP,           2,  4, {   0,  88,  88,  88}},
    {F_GFX_LOAD,           2,  1, {  28,  16,  16,  16,  12,  12,  12,  12,  12}},
    {F_UMC_LOAD,           2,  1, {  30,  18,  18,  18,  14,  14,  14,  14,  14}},
    {F_MM_LOAD,            2,  1, {  32,  20,  20,  20}},
    {F_VCN_LOAD,           2,  4, {   0,   0,   0,   0,  16,  16}},
    {F_JPEG_LOAD,          2, 32, {   0,   0,   0,   0,   0,  24}},
    {F_SOCKET_POWER,       2,  1, {  34,  22,  22,  22,  10,  10,  10,  10,  10}},
    {F_ENERGY,             4,  1, {  36}},
    {F_ENERGY,             8,  1, {   0,  24,  24,  24,  24,  88,  16,  24,  24}},
    {F_GFXCLK,             2,  1, {  40,  40,  40,  40}},
    {F_GFXCLK,             2,  8, {   0,   0,   0,   0, 240, 312, 264, 296, 296}},
    {F_UCLK,               2,  1, {  58,  58,  58,  58, 280, 352, 304, 336, 336}},
    {F_VCLK,               2,  1, {  60,  60,  60,  60}},
    {F_VCLK,               2,  1, {  64,  64,  64,  64}},
    {F_VCLK,               2,  4, {   0,   0,   0,   0, 264, 336, 288, 320, 320}},
    {F_DCLK,               2,  1, {  62,  62,  62,  62}},
    {F_DCLK,               2,  1, {  66,  66,  66,  66}},
    {F_DCLK,               2,  4, {   0,   0,   0,   0, 272, 344, 296, 328, 328}},
    {F_SOC_VOLTAGE,        2,  1, {   0,   0,   0, 104}},
    {F_GFX_VOLTAGE,        2,  1, {   0,   0,   0, 106}},
    {F_MEMORY_VOLTAGE,     2,  1, {   0,   0,   0, 108}},
    {F_FAN,                2,  1, {  72,  72,  72,  72}},
    {F_PCIE_WIDTH,         1,  1, {  74}},
    {F_PCIE_WIDTH,         2,  1, {   0,  74,  74,  74,  48, 112,  60,  68,  68}},
    {F_PCIE_SPEED,         1,  1, {  75}},
    {F_PCIE_SPEED,         2,  1, {   0,  76,  76,  76,  50, 114,  62,  70,  70}},
    {F_PCIE_BANDWIDTH,     8,  1, {   0,   0,   0,   0,  72, 136,  88,  96,  96}},
    {F_PCIE_RECOVERIES,    8,  1, {   0,   0,   0,   0,  80, 144,  96, 104, 104}},
    {F_PCIE_REPLAYS,       8,  1, {   0,   0,   0,   0,  88, 152, 104, 112, 112}},
    {F_PCIE_ROLLOVERS,     8,  1, {   0,   0,   0,   0,  96, 160, 112, 120, 120}},
    {F_PCIE_NAKS_SENT,     4,  1, {   0,   0,   0,   0,   0, 168, 120, 128, 128}},
    {F_PCIE_NAKS_RECEIVED, 4,  1, {   0,   0,   0,   0,   0, 172, 124, 132, 132}},
    {F_XGMI_READ,          8,  8, {   0,   0,   0,   0, 104, 176, 128, 136, 136}},
    {F_XGMI_WRITTEN,       8,  8, {   0,   0,   0,   0, 168, 240, 192, 200, 200}},
    {F_PARTITIONS,         2,  1, {   0,   0,   0,   0,   0,   0, 306, 338, 338}},
    {F_THROTTLE_BITS,      8,  1, {   0,   0,   0, 112}},
    {F_CHIP_BITS,          4,  1, {  68}},
    {F_TICKS,              4,  1, {   0,   0,   0,   0,   0,   0,  32,  40,  40}},
    {F_PROCHOT_TICKS,      4,  1, {   0,   0,   0,   0,   0,   0,  36,  44,  44}},
    {F_PPT_TICKS,          4,  1, {   0,   0,   0,   0,   0,   0,  40,  48,  48}},
    {F_SOCKET_TEMP_TICKS,  4,  1, {   0,   0,   0,   0,   0,   0,  44,  52,  52}},
    {F_VR_TEMP_TICKS,      4,  1, {   0,   0,   0,   0,   0,   0,  48,  56,  56}},
    {F_HBM_TEMP_TICKS,     4,  1, {   0,   0,   0,   0,   0,   0,  52,  60,  60}},
    {0}};

/* These offsets are those of the first partition's record. */
static const struct field_layout partition_layouts[] = {
    {F_JPEG_LOAD,          2, 32, {   0,   0,   0,   0,   0,   0, 344, 376}},
    {F_JPEG_LOAD,          2, 40, {   0,   0,   0,   0,   0,   0,   0,   0, 376}},
    {F_VCN_LOAD,           2,  4, {   0,   0,   0,   0,   0,   0, 408, 440, 456}},
    {0}};

static const struct field_layout apu_layouts[] = {
    /*                               2.0  2.1  2.2  2.3  2.4  3.0 */
    {F_EDGE,               2,  1, {  16,   4,   4,   4,   4,   4}},
    {F_GFX_LOAD,           2,  1, {  40,  28,  28,  28,  28,  42}},
    {F_MM_LOAD,            2,  1, {  42,  30,  30,  30,  30,  44}},
    {F_SOCKET_POWER,       2,  1, {  44,  40,  40,  40,  40}},
    {F_SOCKET_POWER,       4,  1, {   0,   0,   0,   0,   0, 112}},
    {F_APU_POWER,          4,  1, {   0,   0,   0,   0,   0, 120}},
    {F_DGPU_POWER,         4,  1, {   0,   0,   0,   0,   0, 128}},
    {F_GFX_POWER,          2,  1, {  50,  46,  46,  46,  46}},
    {F_GFX_POWER,          4,  1, {   0,   0,   0,   0,   0, 124}},
    {F_GFXCLK,             2,  1, {  80,  64,  76,  76,  76, 174}},
    {F_UCLK,               2,  1, {  84,  68,  80,  80,  80, 186}},
    {F_FCLK,               2,  1, {  86,  70,  82,  82,  82, 182}},
    {F_VCLK,               2,  1, {  88,  72,  84,  84,  84, 184}},
    {F_DCLK,               2,  1, {  90,  74,  86,  86,  86}},
    {F_NPU_LOAD,           2,  8, {   0,   0,   0,   0,   0,  46}},
    {F_NPU_POWER,          2,  1, {   0,   0,   0,   0,   0, 116}},
    {F_NPU_CLOCK,          2,  1, {   0,   0,   0,   0,   0, 180}},
    {F_SOC_VOLTAGE,        2,  1, {   0,   0,   0,   0, 154}},
    {F_GFX_VOLTAGE,        2,  1, {   0,   0,   0,   0, 156}},
    {F_THROTTLE_BITS,      8,  1, {   0,   0, 120, 120, 120}},
    {F_CHIP_BITS,          4,  1, { 112, 108}},
    {F_PROCHOT_TICKS,      4,  1, {   0,   0,   0,   0,   0, 228}},
    {F_SPL_TICKS,          4,  1, {   0,   0,   0,   0,   0, 232}},
    {F_FPPT_TICKS,         4,  1, {   0,   0,   0,   0,   0, 236}},
    {F_SPPT_TICKS,         4,  1, {   0,   0,   0,   0,   0, 240}},
    {F_CPU_TEMP_TICKS,     4,  1, {   0,   0,   0,   0,   0, 244}},
    {F_GFX_TEMP_TICKS,     4,  1, {   0,   0,   0,   0,   0, 248}},
    {F_SOC_TEMP_TICKS,     4,  1, {   0,   0,   0,   0,   0, 252}},
    {0}};

static const struct revision {
  uint8_t format, content, column;
  uint16_t size, partition_size;
} revisions[] = {
    {1, 0, 0, 80},  {1, 1, 1, 96},  {1, 2, 2, 104}, {1, 3, 3, 120},
    {1, 4, 4, 288}, {1, 5, 5, 360},
    {1, 6, 6, 1664, 168}, {1, 7, 7, 2208, 232}, {1, 8, 8, 3872, 440},
    {1, 9, 0, 8},
    {2, 0, 0, 120}, {2, 1, 1, 120}, {2, 2, 2, 128}, {2, 3, 3, 152},
    {2, 4, 4, 168}, {3, 0, 5, 264}};

/* Revision 1.9 has no fixed offsets. It marks each field with an id. */
static const struct { uint8_t id, field; } tagged[] = {
    {0, F_HOTSPOT},          {1, F_MEMORY_TEMP},      {3, F_SOCKET_POWER},
    {4, F_GFX_LOAD},         {5, F_UMC_LOAD},         {7, F_ENERGY},
    {9, F_TICKS},            {10, F_PROCHOT_TICKS},   {11, F_PPT_TICKS},
    {12, F_SOCKET_TEMP_TICKS}, {13, F_VR_TEMP_TICKS}, {14, F_HBM_TEMP_TICKS},
    {16, F_PCIE_WIDTH},      {17, F_PCIE_SPEED},      {23, F_PCIE_BANDWIDTH},
    {24, F_PCIE_RECOVERIES}, {25, F_PCIE_REPLAYS},    {26, F_PCIE_ROLLOVERS},
    {27, F_PCIE_NAKS_SENT},  {28, F_PCIE_NAKS_RECEIVED},
    {29, F_XGMI_READ},       {30, F_XGMI_WRITTEN},    {33, F_GFXCLK},
    {35, F_VCLK},            {36, F_DCLK},            {37, F_UCLK},
    {41, F_JPEG_LOAD},       {42, F_VCN_LOAD},        {48, F_HBM_TEMP}};
/* clang-format on */

static uint64_t load(const uint8_t *at, size_t width) {
  union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
  } number = {.u64 = 0};

  memcpy(&number, at, width);
  return width == 1   ? number.u8
         : width == 2 ? number.u16
         : width == 4 ? number.u32
                      : number.u64;
}

/* A negative number counts as missing, since no field can be negative. */
static uint64_t element(const uint8_t *at, size_t width, bool is_signed) {
  uint64_t ones = UINT64_MAX >> (64 - 8 * width);
  uint64_t number = load(at, width);

  return number == ones || (is_signed && number > ones / 2) ? NOT_GIVEN
                                                            : number;
}

static void append(struct gpu_metrics *t, size_t field, uint64_t number) {
  if (t->count[field] < ELEMENTS_MAX)
    t->value[field][t->count[field]++] = number;
  else
    t->truncated = true;
}

/* With `packed`, missing elements are left out of the list. The engines of the
 * next partition then get the next numbers. */
static void decode_fields(struct gpu_metrics *t, const uint8_t *bytes,
                          const struct field_layout *layouts, size_t column,
                          bool packed) {
  for (const struct field_layout *layout = layouts; layout->width; layout++)
    for (size_t i = 0; layout->offset[column] && i < layout->count; i++) {
      uint64_t number =
          element(bytes + layout->offset[column] + i * layout->width,
                  layout->width, false);

      if (number != NOT_GIVEN || !packed)
        append(t, layout->field, number);
    }
}

/* If there are more partitions than video engines, neighbouring partitions
 * share an engine and each of them lists it (aqua_vanjaram.c). Every engine has
 * a clock, so the number of clocks is the number of engines. */
static void decode_partitions(struct gpu_metrics *t, const uint8_t *bytes,
                              const struct revision *revision) {
  uint64_t partitions = t->value[F_PARTITIONS][0];
  size_t engines = 0;

  if (partitions > PARTITIONS_MAX)
    return;
  for (size_t i = 0; i < t->count[F_VCLK]; i++)
    engines += t->value[F_VCLK][i] != NOT_GIVEN;

  size_t sharing =
      engines && partitions > engines ? (size_t)partitions / engines : 1;

  for (size_t i = 0; i < partitions; i += sharing)
    decode_fields(t, bytes + i * revision->partition_size, partition_layouts,
                  revision->column, true);
}

/* Revision 1.9: a count, and then that many records, with no alignment. Each
 * record is a tag followed by its values.
 */
static void decode_records(struct gpu_metrics *t, const uint8_t *bytes,
                           size_t size) {
  enum { TAG_SIZE = 8, LAST_TYPE = 7 };
  size_t at = HEADER_SIZE + 4;

  for (uint64_t left = load(bytes + HEADER_SIZE, 4);
       left > 0 && size - at >= TAG_SIZE; left--) {
    uint64_t tag = load(bytes + at, TAG_SIZE);
    size_t count = tag & 0x3ff;
    size_t id = tag >> 10 & 0x3ff;
    size_t type = tag >> 20 & 0xf; /* u8, s8, u16 ... s64 */
    size_t width = (size_t)1 << type / 2;

    at += TAG_SIZE;
    if (type > LAST_TYPE || size - at < count * width)
      return;
    for (size_t row = 0; row < COUNT_OF(tagged); row++)
      for (size_t i = 0; tagged[row].id == id && i < count; i++)
        append(t, tagged[row].field,
               element(bytes + at + i * width, width, type % 2));
    at += count * width;
  }
}

/* For lists in which a missing HBM stack or second video engine reads 0. */
static void drop_zeros(struct gpu_metrics *t, enum field field, size_t first) {
  for (size_t i = first; i < t->count[field]; i++)
    if (t->value[field][i] == 0)
      t->value[field][i] = NOT_GIVEN;
}

enum decoding gpu_metrics_decode(const void *bytes, size_t size,
                                 struct gpu_metrics *table) {
  const uint8_t *header = bytes;
  const struct revision *r = revisions;

  if (size < HEADER_SIZE)
    return TABLE_SHORT;
  while (r->format != header[2] || r->content != header[3])
    if (++r == revisions + COUNT_OF(revisions))
      return TABLE_UNKNOWN;

  size_t stated = (size_t)load(header, 2);

  if (stated < r->size || stated > size)
    return TABLE_SHORT;
  table->format = r->format;
  table->content = r->content;
  table->truncated = false;
  memset(table->count, 0, sizeof table->count);
  if (r->format == 1 && r->content == 9)
    decode_records(table, bytes, stated);
  else
    decode_fields(table, bytes, r->format == 1 ? card_layouts : apu_layouts,
                  r->column, false);
  if (r->partition_size)
    decode_partitions(table, bytes, r);
  drop_zeros(table, F_HBM_TEMP, 0);
  if (r->format == 1 && r->content <= 3) {
    drop_zeros(table, F_VCLK, 1);
    drop_zeros(table, F_DCLK, 1);
  }
  return TABLE_DECODED;
}

double table_element(const struct gpu_metrics *t, enum field field, size_t i) {
  return i < t->count[field] && t->value[field][i] != NOT_GIVEN
             ? (double)t->value[field][i]
             : NAN;
}

double table_number(const struct gpu_metrics *t, enum field field) {
  return table_element(t, field, 0);
}

bool table_has(const struct gpu_metrics *t, enum field field) {
  return !isnan(table_number(t, field));
}
