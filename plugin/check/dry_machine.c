#include "plugin/check/dry_machine.h"

#include "sources/bridge/bridge.h"
#include "sources/util/parse.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static struct machine *real(struct machine *m) {
  return ((struct dry_machine *)m)->setup->machine;
}

int dry_machine_test(const struct dry_machine *dry, const char *path) {
  char full[ROOT_SIZE + PATH_SIZE];
  struct node *node;

  if (dry->setup->board) {
    int error = tree_find(dry->setup->board->root, path, TREE_FOLLOW, &node);

    return error ? error : node->error;
  }
  snprintf(full, sizeof full, "%s%s", dry->setup->options.root, path);
  return test_read_access(full);
}

bool dry_machine_was_asked(const struct dry_machine *dry, const char *path) {
  const struct buffer *paths = &dry->attempts;

  for (size_t at = 0; at < paths->size; at += strlen(paths->data + at) + 1)
    if (strcmp(paths->data + at, path) == 0)
      return true;
  return false;
}

/* Readers learn from these whether they can see other users' processes. Of a
 * process's files, only fdinfo calls into a GPU's driver. */
static bool is_about_process(const char *path) {
  uint64_t pid;

  return take_text(&path, "/proc/") && take_u64(&path, &pid) &&
         !starts_with(path, "/fdinfo/");
}

static int dry_read(struct machine *m, const char *path, size_t limit,
                    struct buffer *content) {
  struct dry_machine *dry = (struct dry_machine *)m;

  if (!dry->measuring || is_about_process(path))
    return real(m)->read(real(m), path, limit, content);
  if (!buffer_append(&dry->attempts, path, strlen(path) + 1))
    return ENOMEM;

  int error = dry_machine_test(dry, path);

  return error ? error : EAGAIN;
}

static int dry_list(struct machine *m, const char *path, struct buffer *names) {
  return real(m)->list(real(m), path, names);
}

static int dry_read_link(struct machine *m, const char *path,
                         struct buffer *target) {
  return real(m)->read_link(real(m), path, target);
}

static bool bridge_is_usable(struct dry_machine *dry,
                             const struct bridge *bridge) {
  struct obstacle *obstacle = &dry->bridge_obstacle;
  struct bridge_command command = bridge->command;

  if (bridge->takes_root)
    command.root = dry->setup->options.root;
  if (!dry->setup->board)
    return may_run_bridge(&command, obstacle);
  if (dry_machine_test(dry, bridge->channel.board_dir) != ENOENT)
    return true;
  snprintf(obstacle->problem, sizeof obstacle->problem,
           "the board has no answers of the %s bridge",
           strrchr(bridge->program, '/') + 1);
  text_copy(obstacle->cure, sizeof obstacle->cure,
            "install the bridge on that machine, and capture with --config");
  return false;
}

/* A reader takes EINPROGRESS for a channel that is still starting, and ENOENT
 * for a missing bridge. */
static int dry_ask(struct machine *m, struct channel *channel,
                   const char *request, struct buffer *answer) {
  struct dry_machine *dry = (struct dry_machine *)m;

  if (starts_with(channel->board_dir, "/devices/")) /* only a stat() */
    return real(m)->ask(real(m), channel, request, answer);
  if (starts_with(channel->board_dir, "/bridges/") &&
      !bridge_is_usable(dry, (const struct bridge *)channel))
    return ENOENT;
  if (starts_with(channel->board_dir, "/perf/") && !dry->setup->board &&
      !may_open_perf_events())
    return EACCES;
  return EINPROGRESS;
}

static double dry_now(struct machine *m) { return real(m)->now(real(m)); }

void dry_machine_init(struct dry_machine *dry, const struct setup *setup) {
  *dry = (struct dry_machine){
      {dry_read, dry_list, dry_read_link, dry_ask, dry_now}, setup};
}
