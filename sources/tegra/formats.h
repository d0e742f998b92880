/* Parsers of a Jetson's longer files. Text is cut up in place. */
#ifndef GPU_TEGRA_FORMATS_H
#define GPU_TEGRA_FORMATS_H

#include "sources/core/catalogue.h"

/* /proc/meminfo, in bytes; NAN for a line that is missing or malformed. */
struct meminfo {
  double total, free, available, buffers, cached, nvmap_used, nvmap_pool;
};

void parse_meminfo(char *text, struct meminfo *meminfo);

/* /proc/buddyinfo, summed over its zones. As in tegrastats, the largest block
 * is 4 MiB: a block of 16 MiB counts as four. */
struct free_blocks {
  double size, count;
};

bool parse_buddyinfo(char *text, double page_size, struct free_blocks *largest);

/* Bytes in the last row of an nvmap heap's `clients`, or NAN. That row counts a
 * shared buffer once; the rows above it are not needed. */
double parse_nvmap_total(char *text);

/* /proc/interrupts. Sets `total` to the sum over all CPUs in the row that ends
 * in `name`, or to NAN if there is no such row. */
bool parse_interrupts(char *text, const char *name, double *total);

/* A PVA's vpu_stats. Before L4T 35.4 it has no times. */
struct pva_window {
  bool has_times;
  uint64_t end;
  double percent; /* the mean of its two cores */
};

bool parse_pva_stats(char *text, struct pva_window *window);

/* The mode in nvpmodel's status file, or -1. */
int parse_nvpmodel_status(const char *text);

/* Finds a mode's name in nvpmodel.conf. */
bool parse_nvpmodel_name(char *text, int mode, char name[NAME_SIZE]);

#endif
