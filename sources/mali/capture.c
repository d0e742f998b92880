/* Hides the processes that kbase lists in gpu_memory. */
#include "sources/core/capture_rule.h"

/* Keeps the rows of devices, and drops the rows of their contexts. */
static void rewrite_memory(struct capture_file *file) {
  for (const char *line; (line = next_line(&file->text));) {
    const char *c = line;
    uint64_t number;

    if (starts_with(c, "mali") && take_text(&c, "mali") &&
        take_u64(&c, &number) && take_u64(&c, &number) && at_end(c))
      fprintf(file->out, "%s\n", line);
  }
}

CAPTURE_RULE(memory, "*/gpu_memory", rewrite_memory);

CAPTURE_PUBLIC(files, "*/dvfs_utilization");
