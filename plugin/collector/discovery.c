#include "plugin/collector/discovery.h"

#include "plugin/collector/passed_over.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool same_gpu(const struct gpu *a, const struct gpu *b) {
  return strcmp(a->driver->family, b->driver->family) == 0 &&
         ((a->driver->one_gpu && b->driver->one_gpu) ||
          strcmp(a->address, b->address) == 0);
}

/* An address begins with a hexadecimal number, whose width varies. */
static int bus_order(const void *left, const void *right) {
  const struct gpu *a = left;
  const struct gpu *b = right;
  const char *hex = "0123456789abcdef";
  int order = strcmp(a->driver->family, b->driver->family);

  if (!order)
    order = (int)strspn(a->address, hex) - (int)strspn(b->address, hex);
  return order ? order : strcmp(a->address, b->address);
}

/* Far more than the collector takes, and it logs that. Each GPU is compared
 * with all the others, so without a limit a long list would take minutes. */
enum { FOUND_MAX = 1024 };

static void add(struct discovery *d, const struct gpu *gpu) {
  if (d->count == FOUND_MAX)
    return;
  for (size_t i = 0; i < d->count; i++)
    if (same_gpu(&d->gpu[i], gpu)) {
      if (gpu->dir[0] && bus_order(gpu, &d->gpu[i]) < 0)
        d->gpu[i] = *gpu;
      return;
    }

  struct gpu *gpus = array_grow(d->gpu, d->count, &d->capacity, sizeof *gpus);

  if (!gpus) {
    d->short_of_memory = true;
    return;
  }
  d->gpu = gpus;
  gpus[d->count++] = *gpu;
}

static void list(struct discovery *d, const char *dir, struct listing *names) {
  struct reader_ctx *ctx = &d->context.reader;

  if (file_list(ctx, dir, "", names))
    return;

  /* A driver's directory comes and goes with its module. */
  if (file_fault(ctx) == FAULT_ABSENT || file_fault(ctx) == FAULT_VANISHED)
    file_silence(ctx);
  else
    d->complete = false;
}

/* A device is a link. In a copy of sysfs it may be a directory instead. */
static bool is_device(struct discovery *d, const char *path) {
  struct reader_ctx *ctx = &d->context.reader;
  int error = untracked_read_link(ctx, path);

  if (error == EINVAL)
    error = untracked_list(ctx, path, untracked_content(ctx));
  d->short_of_memory |= error == ENOMEM;
  return error == 0;
}

static const char *peek(struct reader_ctx *ctx, const char *dir,
                        const char *name) {
  char path[PATH_SIZE];

  path_join(path, dir, name);
  return untracked_read(ctx, path, ATTRIBUTE_LIMIT)
             ? NULL
             : untracked_content(ctx)->data;
}

static uint64_t peek_hex(struct reader_ctx *ctx, const char *dir,
                         const char *name) {
  const char *text = peek(ctx, dir, name);
  uint64_t number = 0;

  if (text)
    take_hex(&text, &number);
  return number;
}

/* Beside its devices, a driver's directory has files and the link "module". */
static void find_bound(struct discovery *d, const struct driver *driver) {
  char dir[PATH_SIZE];
  struct listing names;

  path_format(dir, "/sys/bus/%s/drivers/%s", driver->bus, driver->name);
  list(d, dir, &names);
  for (size_t i = 0; i < names.count; i++) {
    struct gpu gpu = {.driver = driver};

    if (strcmp(names.name[i], "module") == 0 ||
        !text_copy(gpu.address, sizeof gpu.address, names.name[i]) ||
        !path_join(gpu.dir, dir, gpu.address) || !is_device(d, gpu.dir))
      continue;
    if (driver->system_release)
      driver->system_release(&d->context.reader, gpu.release, NAME_SIZE);
    add(d, &gpu);
  }
  listing_free(&names);
}

/* Both of these return the driver that would take a device, or NULL. They set
 * `is_gpu_like` if it is a display or accelerator device of any kind. */
static const struct driver *pci_driver_for(struct reader_ctx *ctx,
                                           const char *dir, bool *is_gpu_like) {
  uint64_t class = peek_hex(ctx, dir, "class") >> 16;

  /* Some NPUs, such as Hailo's, call themselves co-processors. */
  *is_gpu_like = class == PCI_CLASS_DISPLAY || class == PCI_CLASS_ACCELERATOR ||
                 class == PCI_CLASS_PROCESSOR;
  if (!*is_gpu_like)
    return NULL;

  uint64_t vendor = peek_hex(ctx, dir, "vendor");
  const struct driver *driver;

  for (size_t i = 0; (driver = driver_at(i)); i++)
    for (const struct pci_id *id = driver->pci_ids; id && id->vendor; id++)
      if (id->vendor == vendor && id->base_class == class &&
          (!id->device || id->device == peek_hex(ctx, dir, "device")))
        return driver;
  return NULL;
}

static const struct driver *platform_driver_for(struct reader_ctx *ctx,
                                                const char *dir,
                                                bool *is_gpu_like) {
  /* A device is named after its node in the device tree, as in 57000000.gpu. */
  const char *node = strrchr(dir, '.');

  *is_gpu_like = node && name_index(NAMES(".gpu", ".npu"), node) >= 0;

  /* This is a list of strings, each ended by a NUL. */

  const char *list = peek(ctx, dir, "of_node/compatible");
  const struct driver *driver;

  for (size_t at = 0; list && at < untracked_content(ctx)->size;
       at += strlen(list + at) + 1)
    for (size_t i = 0; (driver = driver_at(i)); i++)
      if (name_index(driver->compatibles, list + at) >= 0)
        return driver;
  return NULL;
}

static bool is_bound(const struct discovery *d, const char *address) {
  for (size_t i = 0; i < d->count; i++)
    if (d->gpu[i].dir[0] && strcmp(d->gpu[i].address, address) == 0)
      return true;
  return false;
}

static void find_unbound(struct discovery *d, const char *devices,
                         const struct driver *(*driver_for)(struct reader_ctx *,
                                                            const char *,
                                                            bool *)) {
  struct listing names;

  list(d, devices, &names);
  for (size_t i = 0; i < names.count; i++) {
    struct gpu gpu = {0};
    char dir[PATH_SIZE];
    bool is_gpu_like = false;

    if (text_copy(gpu.address, sizeof gpu.address, names.name[i]) &&
        path_join(dir, devices, gpu.address))
      gpu.driver = driver_for(&d->context.reader, dir, &is_gpu_like);
    if ((gpu.driver || is_gpu_like) && !is_bound(d, gpu.address))
      passed_over_add(&d->context.reader, d->passed_over, dir, gpu.address);
    if (gpu.driver)
      add(d, &gpu);
  }
  listing_free(&names);
}

static uint64_t hash_gpus(const struct discovery *d) {
  uint64_t sum = 1;

  for (size_t i = 0; i < d->count; i++)
    sum += text_hash(d->gpu[i].dir);
  return sum;
}

void discovery_run(struct discovery *d) {
  struct reader_ctx *ctx = &d->context.reader;
  const struct driver *driver;

  d->count = 0;
  d->complete = true;
  d->short_of_memory = false;
  file_table_retry_absent(&d->context.files);
  for (size_t i = 0; (driver = driver_at(i)); i++)
    find_bound(d, driver);

  uint64_t bound = hash_gpus(d);

  if (bound != d->bound_hash) {
    d->passed_over[0] = '\0';
    find_unbound(d, "/sys/bus/pci/devices", pci_driver_for);
    find_unbound(d, "/sys/bus/platform/devices", platform_driver_for);
    passed_over_add_nodes(ctx, d->passed_over);
    if (d->passed_over[0])
      reader_log(ctx, LEVEL_INFO, "%s", d->passed_over);
  }

  /* If one GPU were left out, the others would get the wrong numbers. */
  if (d->short_of_memory) {
    d->complete = false;
    d->count = 0;
  }
  d->bound_hash = d->complete ? bound : 0;
  if (d->count)
    qsort(d->gpu, d->count, sizeof *d->gpu, bus_order);
  d->no_sysfs = d->count == 0 && file_dir_is_empty(ctx, "/sys");
  if (wanted(ctx, M_INFO_BOARD))
    host_info_read(ctx, &d->host_info);

  file_table_log_changes(&d->context.files, &d->context.log, reader_now(ctx));
  if (d->context.files.denied.fault)
    reader_log(ctx, LEVEL_WARNING,
               "%s: permission denied, so some GPUs may not be found",
               d->context.files.denied.origin);
  d->context.files.denied = (struct cause){0};
}

void discovery_free(struct discovery *discovery) {
  context_free(&discovery->context);
  free(discovery->gpu);
}
