#include "sources/source.h"

/* The linker marks the bounds of each section that REGISTER fills. */
#define SECTION_BOUND(symbol)                                                  \
  __asm__(symbol) __attribute__((visibility("hidden")))

extern const struct driver *const
    drivers[] SECTION_BOUND("__start_gpu_drivers");
extern const struct driver *const
    drivers_end[] SECTION_BOUND("__stop_gpu_drivers");
extern const struct reader *const
    readers[] SECTION_BOUND("__start_gpu_readers");
extern const struct reader *const
    readers_end[] SECTION_BOUND("__stop_gpu_readers");

const struct driver *driver_at(size_t i) {
  return drivers + i < drivers_end ? drivers[i] : NULL;
}

const struct reader *reader_at(size_t i) {
  return readers + i < readers_end ? readers[i] : NULL;
}

bool reader_serves(const struct reader *reader, const struct driver *driver) {
  return name_index(reader->drivers, driver->name) >= 0;
}

bool reader_gives(const struct reader *reader, enum metric metric) {
  if (metric == M_AWAKE && reader->own && reader->power)
    return true;
  for (size_t i = 0; i < COUNT_OF(shares); i++)
    if (shares[i].percent == metric)
      metric = shares[i].whole;
  for (const enum metric *given = reader->gives; *given; given++)
    if (*given == metric)
      return true;
  return false;
}
