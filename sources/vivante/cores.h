/* The cores of a Vivante GPU: 3D, 2D, vector graphics, NPU. Each can be a
 * device of its own, which sleeps on its own. Nothing here wakes one. */
#ifndef GPU_VIVANTE_CORES_H
#define GPU_VIVANTE_CORES_H

#include "sources/linux/runtime_pm.h"

enum { CORES_MAX = 8 };

#define NO_NPU "this chip has no NPU"
#define NO_3D_CORE "this chip has no 3D core"

struct core {
  char name[NAME_SIZE]; /* on the bus */
  char label[LABEL_SIZE];
  char dir[PATH_SIZE];
  struct runtime_pm pm;
};

struct cores {
  size_t count;
  struct core core[CORES_MAX];
};

/* Goes by a core's name on the bus, as in 38500000.npu. */
bool core_is_npu(const char *name);

/* Emits a core's load under its label, and an NPU's as engine_npu too. */
void core_emit_load(struct reader_ctx *ctx, const struct core *core,
                    double load);

/* The cores are the devices of this platform driver, or the GPU's own device if
 * there is no such driver. */
void cores_scan(struct reader_ctx *ctx, struct cores *cores,
                const char *driver);

/* The GPU is awake if any core is, and asleep if all are. */
enum power cores_power(struct reader_ctx *ctx, const struct cores *cores);

/* Emits each core's time awake, and the longest as the GPU's. */
void cores_emit_awake(struct reader_ctx *ctx, struct cores *cores);

#endif
