#include "tests/fuzz/fuzz.h"

#include <stdio.h>

void add_seed(int argc, char **argv, const void *data, size_t size) {
  static unsigned seeds;
  char path[4096];

  snprintf(path, sizeof path, "%s/seed-%u", argv[argc - 1], seeds++);

  FILE *file = fopen(path, "w");

  if (file) { /* else one input is being replayed */
    fwrite(data, 1, size, file);
    fclose(file);
  }
}
