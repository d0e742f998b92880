/* The five ioctls of nvgpu that the bridge makes. Checked against nvgpu's
 * include/uapi/linux/ in each release that ../checked_releases.c lists. */
#ifndef GPU_TEGRA_NVGPU_ABI_H
#define GPU_TEGRA_NVGPU_ABI_H

#include <stdint.h>
#include <sys/ioctl.h>

/* From L4T 34, both appear only when the GPU is first powered up. */
#define CONTROL_NODE "/dev/nvhost-ctrl-gpu"
#define PROFILER_NODE "/dev/nvhost-prof-gpu"

/* The driver fills in no more than `size` bytes. */
struct characteristics_request {
  uint64_t size, address;
};

/* The beginning of nvgpu_gpu_characteristics. */
struct characteristics {
  uint32_t architecture, implementation;
  uint32_t unused[23];
  uint32_t warp_slots; /* of one SM; L4T 36 has another field here */
};

struct sm_count {
  uint32_t count, reserved;
};

/* The driver writes an entry for each SM, and is not told how much room there
 * is. An entry's first byte is the SM's logical GPC. */
struct sm_map_request {
  uint64_t address;
};

/* If all but `offset` is zero, this reads 32 bits, outside any context. */
struct register_op {
  uint8_t operation, type, status, quad;
  uint32_t group_mask, subgroup_mask;
  uint32_t offset;
  uint32_t value, value_high;
  uint32_t write_mask, write_mask_high;
};

struct register_ops_request {
  uint64_t address;
  uint32_t count, context_is_resident;
};

enum { GATING_OFF = 2 };

/* On the control node. */
#define GET_CHARACTERISTICS _IOWR('G', 5, struct characteristics_request)
#define GET_SM_COUNT _IOWR('G', 18, struct sm_count)
#define GET_SM_MAP _IOWR('G', 19, struct sm_map_request)

/* On the profiler node. */
#define RUN_REGISTER_OPS _IOWR('D', 2, struct register_ops_request)
#define SET_GATING _IOWR('D', 4, uint32_t)

#endif
