/* What a GPU family implements.
 *
 * A DRIVER says which devices are GPUs. A READER turns some of a GPU's files
 * into values. Both register themselves, as kernel drivers do. Scheduling,
 * threads, averaging, naming and logging are the collector's business: a reader
 * reads through core/file.h and reports through common/probe.h.
 */
#ifndef GPU_SOURCE_H
#define GPU_SOURCE_H

#include "sources/core/catalogue.h"
#include "sources/core/file.h"
#include "sources/core/context.h"

struct driver {
  const char *family; /* the instance, less its number */
  const char *bus;    /* "pci" or "platform" */
  const char *name;   /* its directory in /sys/bus/BUS/drivers */

  /* How to know a device that has no driver yet, and keep its number free. */
  unsigned pci_vendor;
  bool pci_accelerators; /* class 0x12 as well as display controllers */
  const char *const *compatibles;

  bool one_gpu; /* its devices are the cores of a single GPU */
};

/* Each reader of each GPU runs on a thread of its own, so files that can stall
 * independently belong in different readers. Only `read` is required. */
struct reader {
  const char *name;
  const char *const *drivers; /* the names of those whose GPUs it serves */
  const enum metric *gives;   /* all that it can emit */
  enum group group;           /* if set, it runs only with this group on */

  bool own;  /* one for each driver: it decides gauge-up and gauge-awake */
  bool slow; /* never waited for; its values go out one interval late */

  /* Seconds that overrule a shorter SampleInterval, where each sample wakes
   * something that should have time to sleep again. */
  double sample_interval_min;

  size_t state_size; /* of probe->state, which starts as zeros */

  /* If not 0, one thread serves all the reader's GPUs in turn, and they have
   * this much probe->shared in common. Such a reader cannot sample. */
  size_t shared_size;

  /* Looks for files: before the first read, and again at each rediscovery, with
   * the state intact. False means that there is nothing to read for now. */
  bool (*scan)(struct probe *p);

  /* Is the GPU powered? Must not wake it. Asked before each sample and read. */
  enum power (*power)(struct probe *p);

  /* Emits the values that are averaged over the interval. */
  void (*sample)(struct probe *p);

  /* Emits the rest, once an interval. These win over a mean of samples. */
  void (*read)(struct probe *p);

  /* Amends the interval's values from all the GPU's readers. It runs on
   * collectd's thread, so it reads no file. */
  void (*reconcile)(struct values *values);

  /* Releases what the state holds, when the GPU goes or collectd stops. */
  void (*close)(struct probe *p);
  void (*close_shared)(void *shared);
};

#define REGISTER(type, id, ...)                                                \
  static const struct type id##_##type = {__VA_ARGS__};                        \
  static const struct type *const id##_##type##_entry                          \
      __attribute__((used, section("gpu_" #type "s"))) = &id##_##type

#define DRIVER(id, ...) REGISTER(driver, id, __VA_ARGS__)
#define READER(id, ...) REGISTER(reader, id, __VA_ARGS__)

/* The i-th in link order, or NULL past the last. Where two readers know one
 * value, the own reader's counts, and then the earlier one's. */
const struct driver *driver_at(size_t i);
const struct reader *reader_at(size_t i);

bool reader_serves(const struct reader *reader, const struct driver *driver);
bool reader_gives(const struct reader *reader, enum metric metric);

#endif
