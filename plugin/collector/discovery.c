#include "plugin/collector/discovery.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { PCI_CLASS_DISPLAY = 0x03, PCI_CLASS_ACCELERATOR = 0x12 };

bool same_gpu(const struct gpu *a, const struct gpu *b) {
  return strcmp(a->driver->family, b->driver->family) == 0 &&
         ((a->driver->one_gpu && b->driver->one_gpu) ||
          strcmp(a->address, b->address) == 0);
}

/* Addresses open with a hexadecimal number of no fixed width. */
static int bus_order(const void *left, const void *right) {
  const struct gpu *a = left;
  const struct gpu *b = right;
  const char *hex = "0123456789abcdef";
  int order = strcmp(a->driver->family, b->driver->family);

  if (!order)
    order = (int)strspn(a->address, hex) - (int)strspn(b->address, hex);
  return order ? order : strcmp(a->address, b->address);
}

static void add(struct discovery *d, const struct gpu *gpu) {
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
  struct probe *p = &d->probe;

  if (file_list(p, dir, "", names))
    return;

  /* A driver's directory comes and goes with its module. */
  if (file_fault(p) == FAULT_ABSENT || file_fault(p) == FAULT_VANISHED)
    file_excuse(p);
  else
    d->complete = false;
}

/* A link, or in a copy of sysfs the directory that it led to. Devices come and
 * go too, and are many: these bypass the probe's ledger. */
static bool is_device(struct discovery *d, const char *path) {
  struct probe *p = &d->probe;

  p->content.size = 0;

  int error = p->machine->read_link(p->machine, path, &p->content);

  if (error == EINVAL)
    error = p->machine->list(p->machine, path, &p->content);
  d->short_of_memory |= error == ENOMEM;
  return error == 0;
}

static const char *peek(struct probe *p, const char *dir, const char *name) {
  char path[PATH_SIZE];

  path_join(path, dir, name);
  p->content.size = 0;
  return p->machine->read(p->machine, path, ATTRIBUTE_LIMIT, &p->content)
             ? NULL
             : p->content.data;
}

static uint64_t peek_hex(struct probe *p, const char *dir, const char *name) {
  const char *text = peek(p, dir, name);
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

    if (strcmp(names.name[i], "module") != 0 &&
        text_copy(gpu.address, sizeof gpu.address, names.name[i]) &&
        path_join(gpu.dir, dir, gpu.address) && is_device(d, gpu.dir))
      add(d, &gpu);
  }
  listing_free(&names);
}

static const struct driver *pci_driver_for(struct probe *p, const char *dir) {
  uint64_t class = peek_hex(p, dir, "class") >> 16;

  if (class != PCI_CLASS_DISPLAY && class != PCI_CLASS_ACCELERATOR)
    return NULL;

  uint64_t vendor = peek_hex(p, dir, "vendor");
  const struct driver *driver;

  for (size_t i = 0; vendor && (driver = driver_at(i)); i++)
    if (driver->pci_vendor == vendor &&
        (class == PCI_CLASS_DISPLAY || driver->pci_accelerators))
      return driver;
  return NULL;
}

/* `compatible` is a list of strings, each ended by a NUL. */
static const struct driver *platform_driver_for(struct probe *p,
                                                const char *dir) {
  const char *list = peek(p, dir, "of_node/compatible");
  const struct driver *driver;

  for (size_t at = 0; list && at < p->content.size; at += strlen(list + at) + 1)
    for (size_t i = 0; (driver = driver_at(i)); i++)
      if (name_index(driver->compatibles, list + at) >= 0)
        return driver;
  return NULL;
}

static void find_unbound(struct discovery *d, const char *devices,
                         const struct driver *(*driver_for)(struct probe *,
                                                            const char *)) {
  struct listing names;

  list(d, devices, &names);
  for (size_t i = 0; i < names.count; i++) {
    struct gpu gpu = {0};
    char dir[PATH_SIZE];

    if (text_copy(gpu.address, sizeof gpu.address, names.name[i]) &&
        path_join(dir, devices, gpu.address))
      gpu.driver = driver_for(&d->probe, dir);
    if (gpu.driver)
      add(d, &gpu);
  }
  listing_free(&names);
}

static uint64_t fingerprint(const struct discovery *d) {
  uint64_t sum = 1;

  for (size_t i = 0; i < d->count; i++)
    sum += text_hash(d->gpu[i].dir);
  return sum;
}

void discovery_run(struct discovery *d) {
  struct probe *p = &d->probe;
  const struct driver *driver;

  d->count = 0;
  d->complete = true;
  d->short_of_memory = false;
  ledger_renew(&p->ledger);
  for (size_t i = 0; (driver = driver_at(i)); i++)
    find_bound(d, driver);

  uint64_t bound = fingerprint(d);

  if (bound != d->numbered) {
    find_unbound(d, "/sys/bus/pci/devices", pci_driver_for);
    find_unbound(d, "/sys/bus/platform/devices", platform_driver_for);
  }

  /* With one left out, the others would take the wrong numbers. */
  if (d->short_of_memory) {
    d->complete = false;
    d->count = 0;
  }
  d->numbered = d->complete ? bound : 0;
  if (d->count)
    qsort(d->gpu, d->count, sizeof *d->gpu, bus_order);
  d->no_sysfs = d->count == 0 && file_dir_is_empty(p, "/sys");

  ledger_settle(&p->ledger, &p->notes, probe_now(p));
  if (p->ledger.blocked.fault)
    note(p, NOTE_WARNING, "%s: permission denied, so GPUs may go unseen",
         p->ledger.blocked.origin);
  p->ledger.blocked = (struct cause){0};
}

void discovery_free(struct discovery *discovery) {
  probe_free(&discovery->probe);
  free(discovery->gpu);
}
