/* What traced applications send: messages of two kernels each, end to end. */
#include "sources/nvidia/trace/timeline.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>

#define START MILLISECONDS(1000000)

struct small_message {
  struct trace_header header;
  struct trace_kernel kernel[2];
};

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  struct small_message seed[3];

  for (uint64_t i = 0; i < 3; i++) {
    uint64_t from = START + MILLISECONDS(1000) * i;
    uint64_t to = from + MILLISECONDS(1000);

    seed[i] = (struct small_message){
        {TRACE_MAGIC, {6, 7, 2048, 32, 65536, 98304, 0}, i % 2, to, 0},
        {{from, to, 1, 32, 16, 0}, {from + 5, to - 5, 100, 256, 64, 4096}}};
  }
  add_seed(*argc, *argv, seed, sizeof seed);
  return 0;
}

static bool is_share(double percent) {
  return isnan(percent) || (percent >= 0 && percent <= 100.000001);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static struct timeline line;
  static struct trace_message message;
  uint64_t now = START;

  memset(&line, 0, offsetof(struct timeline, edge));
  timeline_begin(&line, now);
  for (size_t at = 0, count = 1; at < size; count++) {
    size_t length = size - at < sizeof(struct small_message)
                        ? size - at
                        : sizeof(struct small_message);
    size_t kernels;

    now += MILLISECONDS(1000);
    if (trace_parse(data + at, length, now, &message, &kernels))
      timeline_add(&line, &message, kernels, now);
    at += length;
    if (count % 2 == 0 || at == size) {
      struct estimate estimate = timeline_take(&line, now);

      assert(is_share(estimate.active) && is_share(estimate.occupancy) &&
             is_share(estimate.traced));
    }
  }
  return 0;
}
