#include "sources/linux/thermal.h"

#include "sources/linux/cooling.h"
#include "sources/linux/zone_names.h"
#include "sources/util/label.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct zone_entry {
  char dir[PATH_SIZE];
  char type[NAME_SIZE];
  enum zone_subject subject;
};

struct zone_list {
  struct zone_entry *zone;
  size_t count;
  bool complete; /* the type of every zone could be read */
};

const char *thermal_type(struct reader_ctx *ctx, const char *dir) {
  const char *type = file_line(ctx, dir, "type");

  for (const char *c = type; c && *c; c++)
    if ((unsigned char)*c < ' ') {
      file_reject(ctx, FAULT_MALFORMED, "it holds a control character");
      return NULL;
    }
  return type;
}

static struct zone_list list_zones(struct reader_ctx *ctx) {
  struct zone_list list = {0};
  struct listing names;

  file_list(ctx, THERMAL_CLASS, "thermal_zone", &names);
  if (names.count)
    list.zone = calloc(names.count, sizeof *list.zone);
  for (size_t i = 0; list.zone && i < names.count; i++) {
    struct zone_entry *zone = &list.zone[list.count];

    path_join(zone->dir, THERMAL_CLASS, names.name[i]);

    const char *type = thermal_type(ctx, zone->dir);

    if (type) {
      text_copy(zone->type, sizeof zone->type, type);
      zone->subject = zone_subject(type);
      list.count++;
    }
  }
  list.complete = list.count == names.count;
  listing_free(&names);
  return list;
}

static const struct zone_entry *first_about(const struct zone_list *list,
                                            enum zone_subject subject) {
  const struct zone_entry *first = NULL;

  for (size_t i = 0; i < list->count; i++) {
    const struct zone_entry *zone = &list->zone[i];

    if (zone->subject == subject &&
        (!first || zone_precedes(zone->type, first->type)))
      first = zone;
  }
  return first;
}

static enum zone_subject own_subject(const struct zone_search *search) {
  return search->npu ? ZONE_NPU : ZONE_GPU;
}

static const struct zone_entry *choose_core(struct reader_ctx *ctx,
                                            const struct zone_list *list,
                                            const struct zone_search *search) {
  if (!search->core_type && !search->several_gpus)
    return first_about(list, own_subject(search));
  for (size_t i = 0; i < list->count; i++) {
    const struct zone_entry *zone = &list->zone[i];

    if (search->core_type
            ? strcasecmp(zone->type, search->core_type) == 0
            : zone->subject == own_subject(search) &&
                  cooling_is_bound(ctx, search->cooling, zone->dir))
      return zone;
  }
  return NULL;
}

/* If two types give the same label, only the first zone is kept. */
static void add_other(struct gpu_zones *zones, const struct zone_entry *zone) {
  if (!zone || zones->others == OTHER_ZONES_MAX)
    return;

  struct named_zone *added = &zones->other[zones->others];

  label_fold(added->label, zone->type);
  for (size_t i = 0; i < zones->others; i++)
    if (strcmp(zones->other[i].label, added->label) == 0)
      return;
  text_copy(added->dir, PATH_SIZE, zone->dir);
  zones->others++;
}

static void add_chip_zones(struct reader_ctx *ctx, struct gpu_zones *zones,
                           const struct zone_list *list, const char *cooling) {
  for (size_t i = 0; i < list->count; i++)
    if (list->zone[i].subject != ZONE_GPU &&
        cooling_is_bound(ctx, cooling, list->zone[i].dir))
      add_other(zones, &list->zone[i]);
  add_other(zones, first_about(list, ZONE_CHIP));
  add_other(zones, first_about(list, ZONE_CPU));
  if (!zones->core[0] && !zones->others)
    add_other(zones, first_about(list, ZONE_UNKNOWN));
}

void thermal_find_zones(struct reader_ctx *ctx, struct gpu_zones *zones,
                        const struct zone_search *search) {
  struct zone_list list = list_zones(ctx);
  const struct zone_entry *core = choose_core(ctx, &list, search);

  text_copy(zones->core, PATH_SIZE, core ? core->dir : "");
  zones->others = 0;
  for (size_t i = 0; i < list.count; i++)
    if (list.zone[i].subject == own_subject(search) && &list.zone[i] != core)
      add_other(zones, &list.zone[i]);

  /* A zone whose type could not be read may be a better choice. Waiting for the
   * next scan avoids starting a series that would soon end. */
  if (list.complete && (!core || search->always_chip))
    add_chip_zones(ctx, zones, &list, search->cooling);
  free(list.zone);
}

double thermal_celsius(struct reader_ctx *ctx, const char *zone) {
  return file_number(ctx, zone, "temp") / 1000;
}

void thermal_read_others(struct reader_ctx *ctx,
                         const struct gpu_zones *zones) {
  for (size_t i = 0; i < zones->others; i++)
    emit_labelled(ctx, M_TEMPERATURE_ZONE, zones->other[i].label,
                  thermal_celsius(ctx, zones->other[i].dir));
}
