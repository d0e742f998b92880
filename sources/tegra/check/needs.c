/* The rights that the Jetson's bridge needs. nvgpu checks no capability, so
 * only the modes of its nodes count. */
#include "sources/bridge/needs.h"
#include "sources/tegra/nvgpu/abi.h"

BRIDGE_NEEDS(profiler, .bridge = "warp-masks", .node = PROFILER_NODE);
BRIDGE_NEEDS(control, .bridge = "warp-masks", .node = CONTROL_NODE);
