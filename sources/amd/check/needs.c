/* The rights that AMD's bridges need. */
#include "sources/bridge/needs.h"

BRIDGE_NEEDS(status, .bridge = "amdgpu-status", .node = "/dev/dri/");

BRIDGE_NEEDS(rocprofiler, .bridge = "rocprofiler", .node = "/dev/kfd",
             .privilege = PRIVILEGE_PERFMON,
             .privilege_cure = "run collectd as root, or with CAP_PERFMON");
