/* Hides the serial numbers of a GPU and of its XGMI hive. */
#include "sources/core/capture_rule.h"

static void rewrite_properties(struct capture_file *file) {
  capture_hide_values(file, NAMES("unique_id", "hive_id"));
}

CAPTURE_RULE(properties, "*/kfd/topology/nodes/*/properties",
             rewrite_properties);

CAPTURE_PUBLIC(files, "*/gpu_metrics", "*/product_name", "*/pp_dpm_*",
               "*/ras/*_err_count", "*/ras/aca_*");
