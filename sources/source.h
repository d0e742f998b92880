/* The interface that a GPU family implements.
 *
 * A DRIVER says which devices belong to the family. A READER turns some of a
 * device's files into values. An OPTION adds a line to <Plugin gpu>. All three
 * register themselves, as kernel drivers do.
 *
 * A reader reads through core/file.h and reports through core/context.h. The
 * collector does the scheduling, threads, averaging, naming and logging.
 */
#ifndef GPU_SOURCE_H
#define GPU_SOURCE_H

#include "sources/core/catalogue.h"
#include "sources/core/context.h"
#include "sources/core/file.h"

/* count-gpus counts the first kind, and count-npus the second. */
enum device_kind { DEVICE_GPU = 1, DEVICE_NPU };

enum {
  PCI_CLASS_DISPLAY = 0x03,
  PCI_CLASS_PROCESSOR = 0x0b,
  PCI_CLASS_ACCELERATOR = 0x12
};

struct pci_id {
  uint16_t vendor;
  uint8_t base_class;
  uint16_t device; /* 0 matches every device of that vendor and class */
};

#define PCI_IDS(...) ((const struct pci_id[]){__VA_ARGS__, {0}})

struct driver {
  const char *family; /* the instance name without its number */
  enum device_kind kind;
  const char *bus;  /* "pci" or "platform" */
  const char *name; /* its directory in /sys/bus/BUS/drivers */

  /* These recognize a device that has no driver yet, so that its number can be
   * kept free for it. Both are optional. */
  const struct pci_id *pci_ids;
  const char *const *compatibles; /* from the device tree */

  /* Optional. Another driver, whose devices are reported as engines of this
   * one's. `explain` does not list them as unread. */
  const char *covers;

  bool one_gpu; /* all its devices are cores of a single GPU */

  /* Optional. Names the release of the vendor's own Linux, for
   * gauge-info_release_* and gpu->release, or returns false if this machine
   * does not run it. The name is empty if it cannot be read. */
  bool (*system_release)(struct reader_ctx *ctx, char *name, size_t size);
};

/* When two readers of a GPU both know a value, the higher priority wins. */
enum priority {
  PRIORITY_BOARD = 1, /* sensors around the GPU */
  PRIORITY_CLIENTS,   /* sums over the processes that use it */
  PRIORITY_KERNEL,    /* what the kernel counts on the driver's behalf */
  PRIORITY_LIBRARY,   /* a vendor's library */
  PRIORITY_COUNTERS,  /* hardware performance counters */
  PRIORITY_DRIVER,    /* the driver's own files */
};

/* Each reader of each GPU runs on its own thread. So files that can hang
 * independently of each other belong in different readers. */
struct reader {
  /* These four are required, and so is `sample` or `read`. */
  const char *name;
  const char *const *drivers; /* it reads the devices of these drivers */
  const enum metric *metrics; /* everything that it can emit */
  enum priority priority;

  /* Each driver has exactly one primary reader, which decides gauge-up and
   * gauge-awake. */
  bool primary;

  enum group group; /* if set, the reader runs only when this group is on */
  bool slow; /* it is never waited for, and its values go out a report late */

  /* Its work would change what a second reader of the GPU gets: it takes
   * counters or a socket that have one owner, or holds up other reads. The
   * command closes it while collectd runs. For one file, see may_disturb(). */
  bool exclusive;

  /* It reads the board around the GPU, and so also runs while the GPU has no
   * driver. ctx->gpu->dir is then the device's directory on its bus. */
  bool without_driver;

  /* Normally a failed sample is left out of the mean. Set this if only a busy
   * GPU's samples can fail, since the mean of the others would be too low. */
  bool needs_every_sample;

  /* Seconds. Overrides a shorter SampleInterval, for a reader whose samples
   * wake something that needs time to fall asleep again. */
  double sample_interval_min;

  size_t state_size; /* of ctx->state, which starts as zeros */

  /* Of ctx->history. It is like the state, but lasts when the GPU goes away. */
  size_t history_size;

  /* If not 0, one thread reads all the reader's GPUs in turn, and they have
   * this many bytes of ctx->shared in common. Such a reader cannot sample, and
   * one GPU's hang stops the others. So use this only for a file that covers
   * all the GPUs and is reset by a read. */
  size_t shared_size;

  /* Returns why the reader can never work on this GPU, or NULL. `explain` then
   * says that, and does not advise switching the group on. It runs on
   * collectd's thread, so it must not read a file. */
  const char *(*unsupported)(const struct gpu *gpu, const char *model);

  /* For where only a file can tell that. The primary reader then emits those of
   * this one's metrics as absent, with the reason. */
  bool ruled_out_by_primary;

  /* Looks for files. It is called before the first read and again after each
   * discovery, with the state as it was. Returns false if there is nothing to
   * read for now. */
  bool (*scan)(struct reader_ctx *ctx);

  /* Tells whether the GPU is powered, without waking it. It is called before
   * each sample and each read. */
  enum power (*power)(struct reader_ctx *ctx);

  /* Emits the values that are averaged over the interval. */
  void (*sample)(struct reader_ctx *ctx);

  /* Emits the other values, once an interval. If `sample` has emitted the same
   * metric, a known value from here replaces the mean. */
  void (*read)(struct reader_ctx *ctx);

  /* Checks the values of all the GPU's readers against each other, and may
   * change or withhold them. It runs on collectd's thread, so it must not read
   * a file. */
  void (*reconcile)(struct values *values);

  /* Releases what the state holds, when the GPU goes away or collectd stops. */
  void (*close)(struct reader_ctx *ctx);
};

/* An option of <Plugin gpu> that belongs to one family. It takes one value. */
struct family_option {
  const char *key;
  const char *default_value;
  bool (*accepts)(const char *value);
  const char *expected; /* completes the error message "expected ..." */
};

/* The value of the option with this key. */
const char *option_value(const struct reader_ctx *ctx, const char *key);

void driver_register(const struct driver *driver);
void reader_register(const struct reader *reader);
void family_option_register(const struct family_option *option);

#define REGISTER(type, id, ...)                                                \
  static const struct type id##_##type;                                        \
  __attribute__((constructor)) static void register_##id##_##type(void) {      \
    type##_register(&id##_##type);                                             \
  }                                                                            \
  static const struct type id##_##type = {__VA_ARGS__}

/* `id` is any C identifier that is unique in the file. */
#define DRIVER(id, ...) REGISTER(driver, id, __VA_ARGS__)
#define READER(id, ...) REGISTER(reader, id, __VA_ARGS__)
#define OPTION(id, ...) REGISTER(family_option, id, __VA_ARGS__)

#endif
