/* The warp-masks bridge: warp-masks ADDRESS RELEASE [ROOT]
 *
 * Each SM has a register with a bit for each warp that it holds. nvgpu lets a
 * profiler read it without stopping the SM. The two requests are
 *
 *   sample   the GPU has work: take a burst of snapshots of every SM's mask
 *   read     the GPU is idle or asleep: touch nothing, and answer 0
 *
 * Nobody has shown that the mask is kept up to date while the SM runs. If it
 * is not, it may always be 0. So no value is given until a warp has been seen.
 *
 * No node is open between requests.
 */
#include "sources/bridge/serve/serve.h"
#include "sources/tegra/checked_releases.h"
#include "sources/tegra/nvgpu/abi.h"
#include "sources/tegra/nvgpu/layout.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* About 20 ms in all: a little over one frame at 60 Hz. */
enum { SNAPSHOTS = 32, LONGEST_GAP_NS = 1250000 };

/* Each one may write to the kernel's log, so a burst ends at this many. */
enum { BUS_ERRORS_MAX = 4 };

struct gpu {
  const char *root;
  unsigned l4t_major;
  struct layout layout; /* all zeros until the first burst */
  bool has_shown_a_warp;
};

/* Sums over a burst's snapshots. */
struct totals {
  unsigned snapshots, active_sms, warps;
};

static void open_node(struct node *node, const char *root, const char *path) {
  if (!node_exists(root, path))
    serve_fail("%s%s is missing: a container needs to be given it, and the "
               "device tree must not turn support-gpu-tools off",
               root, path);
  node_open(node, root, path);
}

/* Opening the profiler node does not touch the GPU. So a missing right is
 * reported at once, and not only when the GPU first has work. */
static void test_rights(const struct gpu *gpu) {
  struct node profiler;

  if (!node_exists(gpu->root, CONTROL_NODE))
    return; /* the GPU may not have been powered up yet */
  open_node(&profiler, gpu->root, PROFILER_NODE);
  node_close(&profiler);
}

static void find_layout(struct gpu *gpu) {
  struct node control;

  open_node(&control, gpu->root, CONTROL_NODE);
  layout_find(&gpu->layout, &control, gpu->l4t_major);
  node_close(&control);
}

/* What a failed read gives: see hal/priv_ring/ in nvgpu. */
static bool is_bus_error(uint32_t word) {
  return word >> 16 == 0xbadf || word >> 16 == 0xbad0;
}

/* Reads every mask in one call. Returns 0, or the word of a bus error. */
static uint32_t read_masks(const struct node *profiler,
                           const struct layout *layout,
                           uint32_t masks[SMS_MAX][MASK_WORDS_MAX]) {
  struct register_op ops[SMS_MAX * MASK_WORDS_MAX] = {{0}};
  unsigned words = layout->mask_words, count = layout->sms * words;

  for (unsigned i = 0; i < count; i++)
    ops[i].offset = layout->mask_offset[i / words] + i % words * 4;
  node_call(profiler, RUN_REGISTER_OPS,
            &(struct register_ops_request){node_pointer(ops), count},
            "read the warp masks");
  for (unsigned i = 0; i < count; i++) {
    if (is_bus_error(ops[i].value))
      return ops[i].value;
    masks[i / words][i % words] = ops[i].value;
  }
  return 0;
}

static void add_mask(struct totals *totals, const struct layout *layout,
                     const uint32_t mask[MASK_WORDS_MAX]) {
  unsigned warps = 0;

  for (int word = 0; word < MASK_WORDS_MAX; word++)
    warps += (unsigned)__builtin_popcount(mask[word]);
  if (warps > layout->warps_per_sm)
    serve_fail("a mask shows more than the %u warps that an SM can hold",
               layout->warps_per_sm);
  totals->active_sms += warps > 0;
  totals->warps += warps;
}

/* The gaps are random. Equal gaps would give a false result for a load that
 * repeats at the same rate. */
static struct totals take_snapshots(const struct node *profiler,
                                    const struct layout *layout) {
  struct totals totals = {0};
  unsigned bus_errors = 0;

  while (totals.snapshots < SNAPSHOTS) {
    uint32_t masks[SMS_MAX][MASK_WORDS_MAX] = {{0}};

    nanosleep(&(struct timespec){0, lrand48() % LONGEST_GAP_NS}, NULL);

    uint32_t error = read_masks(profiler, layout, masks);

    if (error && ++bus_errors == BUS_ERRORS_MAX)
      serve_fail("the warp masks read as %#x, which is a bus error", error);
    if (error)
      continue;
    for (unsigned sm = 0; sm < layout->sms; sm++)
      add_mask(&totals, layout, masks[sm]);
    totals.snapshots++;
  }
  return totals;
}

/* Without SET_GATING, the driver would turn gating off and on around each
 * snapshot. It turns gating back on when the node is closed, and so also when
 * this process fails or is killed. */
static struct totals take_burst(const struct gpu *gpu) {
  struct node profiler;

  open_node(&profiler, gpu->root, PROFILER_NODE);
  node_call(&profiler, SET_GATING, &(uint32_t){GATING_OFF}, "hold gating off");

  struct totals totals = take_snapshots(&profiler, &gpu->layout);

  node_close(&profiler);
  return totals;
}

static void answer(const struct layout *layout, const struct totals *totals) {
  double masks = SNAPSHOTS * layout->sms;

  serve_value("percent-shader_active_estimate",
              100 * totals->active_sms / masks);
  serve_value("percent-shader_occupancy_estimate",
              100 * totals->warps / (masks * layout->warps_per_sm));
}

int main(int argc, char **argv) {
  serve_begin(argc, argv);
  if (argc < 3)
    serve_fail("name the release after the address, as in \"L4T 35.4.1\"");

  struct gpu gpu = {node_root(argc, argv), checked_l4t_major(argv[2])};

  if (!gpu.l4t_major)
    serve_fail("the driver of \"%s\" has not been checked, so it is left alone",
               argv[2]);
  test_rights(&gpu);
  srand48(getpid());
  for (enum request request; (request = serve_wait(FOREVER)) != REQUEST_END;) {
    struct totals totals = {0};

    if (request == REQUEST_SAMPLE) {
      if (!gpu.layout.sms)
        find_layout(&gpu);
      totals = take_burst(&gpu);
    }
    gpu.has_shown_a_warp |= totals.warps > 0;
    if (gpu.has_shown_a_warp)
      answer(&gpu.layout, &totals);
    serve_done();
  }
  return 0;
}
