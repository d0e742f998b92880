/* The rights that NVIDIA's bridges need. */
#include "sources/bridge/needs.h"

BRIDGE_NEEDS(nvml, .bridge = "nvml", .node = "/dev/nvidiactl");

BRIDGE_NEEDS(cupti, .bridge = "cupti", .privilege = PRIVILEGE_ADMIN,
             .privilege_cure =
                 "run collectd as root, or load the nvidia driver "
                 "with NVreg_RestrictProfilingToAdminUsers=0",
             .waiver_file = "/proc/driver/nvidia/params",
             .waiver_label = "RmProfilingAdminOnly:");

BRIDGE_NEEDS(cuda_trace, .bridge = "cuda-trace",
             .socket_option = "TraceSocket");
