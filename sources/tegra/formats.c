#include "sources/tegra/formats.h"

#include "sources/util/parse.h"

#include <math.h>
#include <string.h>

#define KIB 1024.0
#define LARGEST_BLOCK (4096 * KIB)

enum { ORDERS_MAX = 32, PVA_FULL_LOAD = 10000 };

/* Parses a number of KiB that is followed by `unit`. Returns bytes, or NAN. */
static double kibibytes(const char *rest, const char *unit) {
  uint64_t number;

  return take_u64(&rest, &number) && take_text(&rest, unit) && at_end(rest)
             ? (double)number * KIB
             : NAN;
}

void parse_meminfo(char *text, struct meminfo *meminfo) {
  const struct {
    const char *key;
    double *bytes;
  } fields[] = {
      {"MemTotal:", &meminfo->total},
      {"MemFree:", &meminfo->free},
      {"Buffers:", &meminfo->buffers},
      {"Cached:", &meminfo->cached},
      {"NvMapMemUsed:", &meminfo->nvmap_used},
      {"NvMapMemFree:", &meminfo->nvmap_pool},
      {"MemAvailable:", &meminfo->available},
  };

  *meminfo = (struct meminfo){NAN, NAN, NAN, NAN, NAN, NAN, NAN};
  for (const char *line; (line = next_line(&text));)
    for (size_t i = 0; i < COUNT_OF(fields); i++)
      if (take_text(&line, fields[i].key))
        *fields[i].bytes = kibibytes(line, "kB");
}

/* "Node 0, zone Normal", then a count for each order. Returns how many. */
static size_t add_zone(const char *line, double blocks[ORDERS_MAX]) {
  char zone[NAME_SIZE];
  uint64_t number;
  size_t orders = 0;

  if (!take_text(&line, "Node") || !take_u64(&line, &number) ||
      !take_text(&line, ", zone") || !take_word(&line, zone, sizeof zone))
    return 0;
  while (orders < ORDERS_MAX && take_u64(&line, &number))
    blocks[orders++] += (double)number;
  return at_end(line) ? orders : 0;
}

bool parse_buddyinfo(char *text, double page_size,
                     struct free_blocks *largest) {
  double blocks[ORDERS_MAX] = {0};
  size_t orders = 0;

  for (const char *line; (line = next_line(&text));) {
    size_t columns = add_zone(line, blocks);

    if (columns == 0 || (orders && columns != orders))
      return false;
    orders = columns;
  }
  *largest = (struct free_blocks){0};
  for (size_t order = 0; order < orders; order++) {
    double size = page_size * (double)(UINT64_C(1) << order);

    if (blocks[order] == 0)
      continue;
    if (largest->size < LARGEST_BLOCK)
      *largest =
          (struct free_blocks){size < LARGEST_BLOCK ? size : LARGEST_BLOCK, 0};
    largest->count += blocks[order] * size / largest->size;
  }
  return orders > 0;
}

double parse_nvmap_total(char *text) {
  const char *last = "";

  for (const char *line; (line = next_line(&text));)
    last = line;
  return take_text(&last, "total") ? kibibytes(last, "K") : NAN;
}

/* A heading names the CPUs. A row is "102: 7 0 0 0 LIC 51 Level NAME". */
bool parse_interrupts(char *text, const char *name, double *total) {
  const char *line = next_line(&text);
  uint64_t number;

  *total = NAN;
  if (!line || !take_text(&line, "CPU"))
    return false;
  while ((line = next_line(&text))) {
    const char *last_word = strrchr(line, ' ');

    if (!last_word || strcmp(last_word + 1, name) != 0)
      continue;
    if (!take_u64(&line, &number) || !take_text(&line, ":") ||
        !take_u64(&line, &number))
      return false;
    *total = (double)number;
    while (take_u64(&line, &number))
      *total += (double)number;
  }
  return true;
}

/* A number on each line: the window's start and end, and the cores' loads. */
bool parse_pva_stats(char *text, struct pva_window *window) {
  enum { CORES = 2, TIMES = 2 };
  uint64_t number[TIMES + CORES];
  size_t count = 0;

  for (; count < COUNT_OF(number) && !at_end(text); count++) {
    const char *line = next_line(&text);

    if (!take_u64(&line, &number[count]) || !at_end(line))
      return false;
  }
  if (!at_end(text) || (count != CORES && count != TIMES + CORES))
    return false;

  const uint64_t *load = number + count - CORES;

  window->has_times = count > CORES;
  window->end = window->has_times ? number[1] : 0;
  window->percent = (double)(load[0] + load[1]) / CORES / 100;
  return load[0] <= PVA_FULL_LOAD && load[1] <= PVA_FULL_LOAD;
}

/* "pmode:0002", perhaps followed by more words. The file need not end in a
 * newline, so all four digits are required, to detect a file that is cut
 * short. */
int parse_nvpmodel_status(const char *text) {
  uint64_t mode;

  return take_text(&text, "pmode:") && strspn(text, "0123456789") == 4 &&
                 take_u64(&text, &mode) && strchr(" \n", *text)
             ? (int)mode
             : -1;
}

/* "< POWER_MODEL ID=2 NAME=10W >" */
bool parse_nvpmodel_name(char *text, int mode, char name[NAME_SIZE]) {
  for (char *line; (line = next_line(&text));) {
    const char *cursor = line;
    char *close = strchr(line, '>');
    uint64_t id;

    if (!close)
      continue;
    *close = '\0';
    if (take_text(&cursor, "<") && take_text(&cursor, "POWER_MODEL") &&
        take_text(&cursor, "ID=") && take_u64(&cursor, &id) &&
        id == (uint64_t)mode && take_text(&cursor, "NAME="))
      return take_word(&cursor, name, NAME_SIZE);
  }
  return false;
}
