#include "plugin/collector/passed_over.h"

#include "sources/core/registry.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static bool link_name(struct reader_ctx *ctx, char name[NAME_SIZE],
                      const char *path) {
  if (untracked_read_link(ctx, path))
    return false;

  const char *target = untracked_content(ctx)->data;
  const char *slash = strrchr(target, '/');

  text_copy(name, NAME_SIZE, slash ? slash + 1 : target);
  return true;
}

/* Of the names in a driver's directory, only addresses begin with a digit. */
static bool has_a_device(struct reader_ctx *ctx, const struct driver *driver) {
  char dir[PATH_SIZE];
  struct buffer names = {0};
  bool found = false;

  path_format(dir, "/sys/bus/%s/drivers/%s", driver->bus, driver->name);
  if (untracked_list(ctx, dir, &names) == 0)
    for (size_t at = 0; at < names.size; at += strlen(names.data + at) + 1)
      found |= isdigit((unsigned char)names.data[at]) != 0;
  buffer_free(&names);
  return found;
}

static bool is_read(struct reader_ctx *ctx, const char *name) {
  const struct driver *driver;

  for (size_t i = 0; (driver = driver_at(i)); i++)
    if (strcmp(driver->name, name) == 0 ||
        (driver->covers && strcmp(driver->covers, name) == 0 &&
         has_a_device(ctx, driver)))
      return true;
  return false;
}

void passed_over_add(struct reader_ctx *ctx, char list[MESSAGE_SIZE],
                     const char *dir, const char *address) {
  char path[PATH_SIZE];
  char driver[NAME_SIZE];
  char item[3 * NAME_SIZE];

  path_join(path, dir, "driver");
  if (!link_name(ctx, driver, path))
    snprintf(item, sizeof item, " %.63s (no driver)", address);
  else if (!is_read(ctx, driver))
    snprintf(item, sizeof item, " %.63s (driver %s)", address, driver);
  else
    return;

  size_t length = strlen(list);

  if (!strstr(list, item))
    snprintf(list + length, MESSAGE_SIZE - length, "%s%s",
             length
                 ? ","
                 : "display or accelerator devices that are not read as GPUs:",
             item);
}

static void add_class(struct reader_ctx *ctx, char list[MESSAGE_SIZE],
                      const char *class, const char *prefix) {
  struct buffer names = {0};
  int error = untracked_list(ctx, class, &names);

  for (size_t at = 0; !error && at < names.size;
       at += strlen(names.data + at) + 1) {
    const char *name = names.data + at;
    char device[PATH_SIZE];
    char address[NAME_SIZE];

    /* A name such as card0-HDMI-A-1 is a connector. */
    if (starts_with(name, prefix) && !strchr(name, '-') &&
        path_format(device, "%s/%s/device", class, name) &&
        link_name(ctx, address, device))
      passed_over_add(ctx, list, device, address);
  }
  buffer_free(&names);
}

void passed_over_add_nodes(struct reader_ctx *ctx, char list[MESSAGE_SIZE]) {
  add_class(ctx, list, "/sys/class/drm", "card");
  add_class(ctx, list, "/sys/class/drm", "renderD");
  add_class(ctx, list, "/sys/class/accel", "accel");
}
