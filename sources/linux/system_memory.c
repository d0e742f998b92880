#include "sources/linux/system_memory.h"

/* The kibibytes in the line that begins with `key`, or NAN for another line. */
static double parse_line(const char *line, const char *key) {
  uint64_t number;

  return take_text(&line, key) && take_u64(&line, &number) &&
                 take_text(&line, "kB") && at_end(line)
             ? (double)number
             : NAN;
}

static double percent_full(struct reader_ctx *ctx) {
  char *text = file_text(ctx, "/proc", "meminfo");
  double total = NAN;
  double available = NAN;

  if (!text)
    return NAN;
  for (const char *line; (line = next_line(&text));)
    if (isnan(total))
      total = parse_line(line, "MemTotal:");
    else if (isnan(available))
      available = parse_line(line, "MemAvailable:");
  if (!(total > 0))
    return file_reject(ctx, FAULT_MALFORMED, "it has no MemTotal");
  if (isnan(available))
    return file_reject(ctx, FAULT_ABSENT, "MemAvailable needs Linux 3.14");
  return 100 * (total - available) / total;
}

void system_memory_read(struct reader_ctx *ctx) {
  if (wanted(ctx, M_MEMORY_FULL))
    emit(ctx, M_MEMORY_FULL, percent_full(ctx));
}
