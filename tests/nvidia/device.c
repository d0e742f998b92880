#include "tests/nvidia/device.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static double least(double a, double b) { return a < b ? a : b; }

void device_run(struct work *work, double from_ms, double to_ms) {
  int blocks = device_number("blocks", 0);
  double running = least(to_ms, device_number("duty", PERIOD_MS)) - from_ms;

  work->ms += to_ms - from_ms;
  if (blocks == 0 || running <= 0)
    return;
  work->busy_ms += running;
  work->sm_ms += running * least(blocks, SMS);
  work->warp_ms +=
      running * least(blocks * WARPS_PER_BLOCK, SMS * WARPS_PER_SM);
}

const char *device_path(const char *name) {
  static char path[PATH_MAX];

  snprintf(path, sizeof path, "%s/%s", getenv("STANDIN_DEVICE"), name);
  return path;
}

bool device_has(const char *name) {
  return euidaccess(device_path(name), F_OK) == 0;
}

const char *device_text(const char *name, const char *otherwise) {
  static char text[64];
  FILE *file = fopen(device_path(name), "r");

  if (!file)
    return otherwise;

  bool got = fgets(text, sizeof text, file);

  fclose(file);
  return got ? text : otherwise;
}

int device_number(const char *name, int otherwise) {
  const char *text = device_text(name, NULL);

  return text ? (int)strtol(text, NULL, 0) : otherwise;
}

void device_record(const char *event) {
  FILE *file = fopen(device_path("calls"), "a");

  if (!file)
    abort();
  fprintf(file, "%s\n", event);
  fclose(file);
}

double device_now_ms(void) {
  struct timespec now;

  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}
