/* The PCIe link, and the XGMI totals of gpu_metrics. Every read here wakes the
 * GPU or the bridge above it.
 *
 *   pp_dpm_pcie                            levels of speed and width
 *   current_link_speed, max_link_speed     "8.0 GT/s PCIe", or "Unknown"
 *   current_link_width                     lanes
 *   pcie_replay_count                      NAKs sent and received
 *   pcie_bw                                packets; the read sleeps a second
 */
#include "sources/amd/amd.h"
#include "sources/source.h"

/* AMD gives the unit as "KB", without saying whether that is 1000 or 1024. */
#define XGMI_UNIT 1024

/* AMD's tools and its MxGPU host driver (mi300_powerplay.c) read this field as
 * Mb/s. The kernel's header says GB/s, but an idle card shows 18, which is far
 * too much for GB/s. */
#define PCIE_UNIT (1e6 / 8)

static double read_speed(struct reader_ctx *ctx, const char *name) {
  const char *text = waking_text(ctx, name);
  double speed;

  if (!text || take_text(&text, "Unknown"))
    return NAN;
  return take_number(&text, &speed) && take_text(&text, "GT/s")
             ? speed
             : file_reject(ctx, FAULT_MALFORMED, "it is not a link speed");
}

/* A link that is down has 0 lanes, and a card that has left the bus reads as
 * all ones. */
static double real_lanes(double lanes) {
  return lanes >= 1 && lanes <= 32 ? lanes : NAN;
}

static struct dpm_link read_link_levels(struct reader_ctx *ctx) {
  struct dpm_link link = {NAN, NAN};
  char *text = waking_text(ctx, "pp_dpm_pcie");

  if (text && !parse_dpm_link(text, &link))
    file_reject(ctx, FAULT_MALFORMED, "it is not a list of link levels");
  return link;
}

static bool is_before_vega(const struct amd *amd) {
  if (pci_id_name(amd->chip.id))
    return chip_has(amd, CHIP_BEFORE_VEGA);
  return is_card(amd) && !amd->chip.has_hotspot && !amd->table.format;
}

/* On these cards, pp_dpm_pcie prints x8 for 2.5 GT/s and x16 for other speeds,
 * whatever the real width. Its width is used only for a copy of sysfs that
 * lacks current_link_width, which Linux has had since 4.13. */
static void read_state_before_vega(struct reader_ctx *ctx) {
  struct dpm_link link = read_link_levels(ctx);
  struct cause levels = take_cause(ctx);

  emit(ctx, M_PCIE_SPEED, with_cause(ctx, levels, link.speed));
  if (still_needed(ctx, M_PCIE_SPEED))
    emit(ctx, M_PCIE_SPEED, read_speed(ctx, "current_link_speed"));
  emit(ctx, M_PCIE_WIDTH,
       real_lanes(waking_number(ctx, ctx->gpu->dir, "current_link_width")));
  if (!touch_refusal(ctx) && file_fault(ctx) == FAULT_ABSENT)
    emit(ctx, M_PCIE_WIDTH, with_cause(ctx, levels, real_lanes(link.lanes)));
}

/* From Vega on, the PCI core's files describe a link inside the chip. */
static void read_state(struct reader_ctx *ctx, const struct amd *amd) {
  const struct gpu_metrics *t = &amd->table;

  emit(ctx, M_PCIE_SPEED, from_table(ctx, table_link_speed(t)));
  emit(ctx, M_PCIE_WIDTH,
       from_table(ctx, real_lanes(table_number(t, F_PCIE_WIDTH))));
  if (!still_needed(ctx, M_PCIE_SPEED) && !still_needed(ctx, M_PCIE_WIDTH))
    return;

  struct dpm_link link = read_link_levels(ctx);

  emit(ctx, M_PCIE_SPEED, link.speed);

  /* Without one of these signs, it may be a chip whose widths are fixed text.
   */
  if (t->format || amd->chip.has_hotspot || chip_has(amd, CHIP_RDNA))
    emit(ctx, M_PCIE_WIDTH, real_lanes(link.lanes));
}

static void read_counts(struct reader_ctx *ctx, const struct amd *amd) {
  static const struct {
    enum metric metric;
    enum field field;
  } rows[] = {{M_PCIE_RECOVERIES, F_PCIE_RECOVERIES},
              {M_PCIE_REPLAYS, F_PCIE_REPLAYS},
              {M_PCIE_ROLLOVERS, F_PCIE_ROLLOVERS},
              {M_PCIE_NAKS_SENT, F_PCIE_NAKS_SENT},
              {M_PCIE_NAKS_RECEIVED, F_PCIE_NAKS_RECEIVED}};
  const struct gpu_metrics *t = &amd->table;

  for (size_t i = 0; i < COUNT_OF(rows); i++)
    emit(ctx, rows[i].metric, table_total(ctx, rows[i].field));
  emit(ctx, M_PCIE_TRAFFIC,
       from_table(ctx, table_number(t, F_PCIE_BANDWIDTH) * PCIE_UNIT));
  if (chip_has(amd, CHIP_PCIE_COUNTERS))
    emit(ctx, M_PCIE_REPLAYS,
         sensor_number(ctx, ctx->gpu->dir, "pcie_replay_count"));
}

/* Chips after MI300 may give one total for all their links. */
static void read_xgmi(struct reader_ctx *ctx, const struct gpu_metrics *t,
                      enum metric metric, enum field field) {
  if (t->count[field] == 1)
    emit_labelled(ctx, metric, "s",
                  from_table(ctx, table_number(t, field) * XGMI_UNIT));
  else
    emit_list(ctx, metric, "", field, XGMI_UNIT);
}

/* No PCIe values are sent for an APU, including MI300A, because its link is
 * inside the package. */
void links_read(struct reader_ctx *ctx) {
  struct amd *amd = ctx->state;

  read_xgmi(ctx, &amd->table, M_XGMI_READ, F_XGMI_READ);
  read_xgmi(ctx, &amd->table, M_XGMI_WRITTEN, F_XGMI_WRITTEN);
  if (!wanted(ctx, M_PCIE_SPEED) || is_apu(amd))
    return;
  if (is_before_vega(amd))
    read_state_before_vega(ctx);
  else
    read_state(ctx, amd);
  read_counts(ctx, amd);
  if (is_card(amd))
    emit_cached(ctx, M_PCIE_SPEED_MAX, &amd->top_link_speed, read_speed,
                "max_link_speed");
}

static bool has_traffic_file(struct reader_ctx *ctx) {
  struct listing names;

  file_list(ctx, ctx->gpu->dir, "pcie_bw", &names);

  bool found = names.count > 0;

  listing_free(&names);
  return found;
}

static void read_traffic(struct reader_ctx *ctx) {
  struct pcie_bw bw = {NAN, NAN};
  const char *line = waking_text(ctx, "pcie_bw");

  if (line && !parse_pcie_bw(line, &bw))
    file_reject(ctx, FAULT_MALFORMED, "it is not three numbers");
  emit(ctx, M_PCIE_RX_ESTIMATE, bw.received);
  emit(ctx, M_PCIE_TX_ESTIMATE, bw.sent);
}

static const char *traffic_unsupported(const struct gpu *gpu,
                                       const char *model) {
  (void)gpu;
  return model_lacks(model, CHIP_PCIE_COUNTERS)
             ? "this chip does not count PCIe packets"
             : NULL;
}

READER(pcie_bw, .name = "pcie_bw", .priority = PRIORITY_DRIVER,
       .drivers = NAMES("amdgpu"),
       .metrics = METRICS(M_PCIE_RX_ESTIMATE, M_PCIE_TX_ESTIMATE),
       .group = G_PCIE_BW, .exclusive = true, .slow = true,
       .unsupported = traffic_unsupported, .scan = has_traffic_file,
       .power = runtime_pm_gpu, .read = read_traffic);
