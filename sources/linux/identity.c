#include "sources/linux/identity.h"

#include "sources/source.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define DMI "/sys/class/dmi/id"

/* The first line or string of a file, without the blanks around it. */
static bool read_name(struct reader_ctx *ctx, const char *dir, const char *file,
                      char name[IDENTITY_SIZE]) {
  char path[PATH_SIZE];

  name[0] = '\0';
  if (!path_join(path, dir, file) ||
      untracked_read(ctx, path, ATTRIBUTE_LIMIT) != 0)
    return false;

  const char *text = untracked_content(ctx)->data;

  text += strspn(text, " \t");

  size_t length = strcspn(text, "\r\n");

  while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\t'))
    length--;
  snprintf(name, IDENTITY_SIZE, "%.*s", (int)length, text);
  return length > 0;
}

/* Many makers of boards leave their firmware's sample text in place. */
static bool read_dmi_name(struct reader_ctx *ctx, const char *file,
                          char name[IDENTITY_SIZE]) {
  static const char *const placeholders[] = {
      "To be filled by O.E.M.", "Default string", "System Product Name",
      "Not Specified", "Not Applicable"};

  read_name(ctx, DMI, file, name);
  for (size_t i = 0; i < COUNT_OF(placeholders); i++)
    if (strcasecmp(name, placeholders[i]) == 0)
      name[0] = '\0';
  return name[0] != '\0';
}

void identify_board(struct reader_ctx *ctx, char name[IDENTITY_SIZE]) {
  if (!read_name(ctx, "/sys/firmware/devicetree/base", "model", name) &&
      !read_dmi_name(ctx, "product_name", name))
    read_dmi_name(ctx, "board_name", name);
}

/* The value of a line KEY=VALUE or KEY="VALUE", if it has that key. */
static void take_field(const char *line, const char *key,
                       char value[NAME_SIZE]) {
  if (!take_text(&line, key))
    return;
  line += strspn(line, "\"'");
  snprintf(value, NAME_SIZE, "%.*s", (int)strcspn(line, "\"'\r"), line);
}

void identify_distribution(struct reader_ctx *ctx, char name[IDENTITY_SIZE]) {
  char id[NAME_SIZE] = "";
  char version[NAME_SIZE] = "";

  name[0] = '\0';
  if (untracked_read(ctx, OS_RELEASE, ATTRIBUTE_LIMIT) != 0)
    return;

  char *text = untracked_content(ctx)->data;

  for (const char *line; (line = strsep(&text, "\n"));) {
    take_field(line, "ID=", id);
    take_field(line, "VERSION_ID=", version);
  }
  if (*id)
    snprintf(name, IDENTITY_SIZE, "%s%s%s", id, *version ? " " : "", version);
}

void identify_kernel(struct reader_ctx *ctx, char name[IDENTITY_SIZE]) {
  read_name(ctx, "/proc/sys/kernel", "osrelease", name);
}

/* The file holds 0x and four digits. Returns the digits, or NULL. */
static const char *read_pci_id(struct reader_ctx *ctx, const char *file,
                               char text[IDENTITY_SIZE]) {
  read_name(ctx, ctx->gpu->dir, file, text);
  return starts_with(text, "0x") && strlen(text) == 6 ? text + 2 : NULL;
}

void identify_device(struct reader_ctx *ctx, char name[IDENTITY_SIZE]) {
  if (strcmp(ctx->gpu->driver->bus, "pci") != 0) {
    read_name(ctx, ctx->gpu->dir, "of_node/compatible", name);
    return;
  }

  char texts[2][IDENTITY_SIZE];
  const char *vendor = read_pci_id(ctx, "vendor", texts[0]);
  const char *device = read_pci_id(ctx, "device", texts[1]);

  name[0] = '\0';
  if (vendor && device)
    snprintf(name, IDENTITY_SIZE, "pci %.4s:%.4s", vendor, device);
}
