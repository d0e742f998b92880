/* Written from amdkfd/kfd_topology.c, and checked against captures of Phoenix,
 * Van Gogh and a partitioned MI300X. Neither file wakes the GPU.
 *
 *   topology/nodes/N/properties   lines of "key number"
 *   topology/nodes/N/gpu_id       the node's name in KFD's other files
 */
#include "sources/amd/kfd_topology.h"

#define NODES KFD_CLASS "/topology/nodes"

enum { COMPUTE_UNITS_MAX = 1 << 16, FUNCTION_BITS = 7 };

struct kfd_properties {
  uint64_t domain, location_id;
  uint64_t gfx_version;   /* as in 90010 for gfx90a; 0 on older kernels */
  unsigned compute_units; /* 0 for a CPU */
};

static bool parse_properties(char *text, struct kfd_properties *properties) {
  enum { SIMDS, SIMDS_PER_UNIT, DOMAIN_NUMBER, LOCATION, GFX_VERSION, KEYS };
  const char *const *keys = NAMES("simd_count", "simd_per_cu", "domain",
                                  "location_id", "gfx_target_version");
  uint64_t value[KEYS] = {0};
  unsigned seen = 1U << GFX_VERSION; /* it is optional */

  for (const char *line; (line = next_line(&text));) {
    char word[NAME_SIZE];
    int key = take_word(&line, word, sizeof word) ? name_index(keys, word) : -1;

    if (key < 0)
      continue;
    if (!take_u64(&line, &value[key]) || !at_end(line))
      return false;
    seen |= 1U << key;
  }

  uint64_t units =
      value[SIMDS_PER_UNIT] ? value[SIMDS] / value[SIMDS_PER_UNIT] : 0;

  *properties = (struct kfd_properties){value[DOMAIN_NUMBER], value[LOCATION],
                                        value[GFX_VERSION], (unsigned)units};
  return seen == (1U << KEYS) - 1 && units <= COMPUTE_UNITS_MAX &&
         (units > 0) == (value[SIMDS] > 0);
}

bool kfd_node_is_at(uint64_t domain, uint64_t location_id,
                    const char *address) {
  uint64_t our_domain, bus, device, function;

  if (!take_hex(&address, &our_domain) || !take_text(&address, ":") ||
      !take_hex(&address, &bus) || !take_text(&address, ":") ||
      !take_hex(&address, &device) || !take_text(&address, ".") ||
      !take_hex(&address, &function))
    return false;
  /* KFD puts a partition's number where the function's would be. */
  if (function == 0)
    location_id &= ~(uint64_t)FUNCTION_BITS;
  return domain == our_domain &&
         location_id == (bus << 8 | device << 3 | function);
}

/* Adds the node if it belongs to this GPU. Returns false if its owner cannot be
 * found out, or if it is this GPU's and cannot be used. */
static bool consider_node(struct reader_ctx *ctx, struct kfd_topology *topology,
                          const char *name) {
  struct kfd_properties properties;
  char dir[PATH_SIZE];

  path_join(dir, NODES, name);

  char *text = file_text(ctx, dir, "properties");

  if (!text)
    return false;
  if (!parse_properties(text, &properties)) {
    file_reject(ctx, FAULT_MALFORMED,
                "it lacks the node's size or PCI address");
    return false;
  }
  if (properties.compute_units == 0 ||
      !kfd_node_is_at(properties.domain, properties.location_id,
                      ctx->gpu->address))
    return true;
  if (topology->count == KFD_NODES_MAX) {
    file_reject(ctx, FAULT_TOO_LARGE, "the limit is 8 partitions for a GPU");
    return false;
  }

  double id = file_number(ctx, dir, "gpu_id");

  if (id < 1 || id > UINT32_MAX)
    id = file_reject(ctx, FAULT_RANGE, NULL);
  if (isnan(id))
    return false;
  topology->node[topology->count++] = (struct kfd_node){
      (unsigned)id, properties.compute_units,
      properties.gfx_version == 0 || properties.gfx_version / 10000 == 9};
  return true;
}

bool kfd_topology_scan(struct reader_ctx *ctx, struct kfd_topology *topology) {
  struct listing nodes;
  bool whole = file_list(ctx, NODES, "", &nodes);

  topology->count = 0;
  for (size_t i = 0; whole && i < nodes.count; i++)
    whole = consider_node(ctx, topology, nodes.name[i]);
  listing_free(&nodes);
  if (!whole)
    topology->count = 0;
  return topology->count > 0;
}
