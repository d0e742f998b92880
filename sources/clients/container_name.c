#include "sources/clients/container_name.h"

#include "sources/clients/json.h"
#include "sources/clients/process_labels.h"

#include <errno.h>

bool container_name_from_config(const char *json, char name[NAME_SIZE]) {
  char text[PATH_SIZE];

  if (!json_string(json, "Name", text, sizeof text) || *text != '/')
    return false;
  process_label_shorten(name, text + 1);
  return true;
}

static struct cause look_up(struct reader_ctx *ctx, const char *id,
                            char name[NAME_SIZE]) {
  char path[PATH_SIZE];

  path_format(path, "/var/lib/docker/containers/%s/config.v2.json", id);

  int error = untracked_read(ctx, path, FILE_LIMIT);

  if (!error)
    container_name_from_config(untracked_content(ctx)->data, name);
  return proc_error(ctx, error == ENOENT || error == EACCES ? 0 : error, path);
}

struct cause container_name_read(struct reader_ctx *ctx,
                                 struct container_names *names, const char *id,
                                 unsigned pid, char name[NAME_SIZE]) {
  struct known_container found = {.id_hash = text_hash(id)};
  double now = reader_now(ctx);
  size_t place = names->count;

  (void)pid;
  for (size_t i = 0; i < names->count; i++) {
    if (names->known[i].expires <= now) {
      place = i;
    } else if (names->known[i].id_hash == found.id_hash) {
      text_copy(name, NAME_SIZE, names->known[i].name);
      return (struct cause){0};
    }
  }

  struct cause cause = look_up(ctx, id, name);
  struct known_container *known =
      cause.fault
          ? NULL
          : array_grow(names->known, place, &names->capacity, sizeof *known);

  if (known) {
    found.expires = now + CONTAINER_NAME_SECONDS;
    text_copy(found.name, NAME_SIZE, name);
    known[place] = found;
    names->known = known;
    names->count += place == names->count;
  }
  return cause;
}
