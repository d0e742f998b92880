/* Answers the sources' reads from a board's tree. */
#include "plugin/board/replay.h"

#include "plugin/board/board.h"

#include "sources/core/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static bool append_count(struct buffer *out, double count, bool commas) {
  char digits[48];
  int length =
      snprintf(digits, sizeof digits, "%.0f", count < 1e30 ? count : 0);
  bool appended = true;

  for (int i = 0; i < length; i++) {
    if (commas && i > 0 && (length - i) % 3 == 0)
      appended &= buffer_append(out, ",", 1);
    appended &= buffer_append(out, &digits[i], 1);
  }
  return appended;
}

/* Replaces each {START+RATE} with START + RATE x time. It stops early if the
 * result has more than `limit` bytes. */
static bool expand_ramps(const char *text, double time, size_t limit,
                         struct buffer *out) {
  bool appended = true;

  while (*text && out->size <= limit) {
    const char *c = text + 1;
    double start;
    double rate;
    bool ramp = *text == '{' && take_number(&c, &start) && take_text(&c, "+") &&
                take_number(&c, &rate);
    bool commas = ramp && take_text(&c, ",");

    if (ramp && take_text(&c, "}")) {
      appended &= append_count(out, start + rate * time, commas);
      text = c;
    } else {
      appended &= buffer_append(out, text++, 1);
    }
  }
  return appended;
}

/* Finds a node, and waits for as long as it is blocked. The caller holds the
 * lock. */
static int find_when_unblocked(struct board *board, const char *path,
                               unsigned flags, struct node **node) {
  for (;;) {
    int error = tree_find(board->root, path, flags, node);

    if (error || !(*node)->blocks)
      return error ? error : (*node)->error;
    if (board->closing)
      return EINTR;
    pthread_cond_wait(&board->changed, &board->lock);
  }
}

typedef int copy_function(const struct node *node, double time, size_t limit,
                          struct buffer *out);

static int copy_out(struct machine *m, const char *path, unsigned flags,
                    copy_function *copy, size_t limit, struct buffer *out) {
  struct board *board = (struct board *)m;
  struct node *node;

  if (!buffer_append(out, "", 0))
    return ENOMEM;
  pthread_mutex_lock(&board->lock);

  int error = find_when_unblocked(board, path, flags, &node);

  if (!error)
    error = copy(node, board->time, limit, out);
  pthread_mutex_unlock(&board->lock);
  return !error && out->size > limit ? EFBIG : error;
}

static int copy_file(const struct node *node, double time, size_t limit,
                     struct buffer *out) {
  const struct buffer *content = &node->content;

  if (node->kind == NODE_DIR)
    return EISDIR;
  if (node->kind == NODE_RAMP)
    return expand_ramps(content->data, time, limit, out) ? 0 : ENOMEM;
  if (content->size > limit)
    return EFBIG;
  return buffer_append(out, content->data, content->size) ? 0 : ENOMEM;
}

static int copy_names(const struct node *node, double time, size_t limit,
                      struct buffer *out) {
  (void)time;
  if (node->kind != NODE_DIR)
    return ENOTDIR;
  for (node = node->child; node && out->size <= limit; node = node->sibling)
    if (!buffer_append(out, node->name, strlen(node->name) + 1))
      return ENOMEM;
  return 0;
}

static int copy_target(const struct node *node, double time, size_t limit,
                       struct buffer *out) {
  return node->kind == NODE_LINK ? copy_file(node, time, limit, out) : EINVAL;
}

static int replay_read(struct machine *m, const char *path, size_t limit,
                       struct buffer *content) {
  return copy_out(m, path, TREE_FOLLOW, copy_file, limit, content);
}

static int replay_list(struct machine *m, const char *path,
                       struct buffer *names) {
  return copy_out(m, path, TREE_FOLLOW, copy_names, FILE_LIMIT, names);
}

static int replay_read_link(struct machine *m, const char *path,
                            struct buffer *target) {
  return copy_out(m, path, 0, copy_target, ATTRIBUTE_LIMIT, target);
}

static int replay_ask(struct machine *m, struct channel *channel,
                      const char *request, struct buffer *answer) {
  char path[PATH_SIZE];

  if (strcmp(request, CHANNEL_EXISTS) == 0) {
    int error = replay_read(m, channel->board_dir, ANSWER_LIMIT, answer);

    return error == EISDIR || m->omits_unread_files ? 0 : error;
  }
  path_join(path, channel->board_dir, request);
  return replay_read(m, path, ANSWER_LIMIT, answer);
}

static double replay_now(struct machine *m) {
  struct board *board = (struct board *)m;

  pthread_mutex_lock(&board->lock);

  double time = board->time;

  pthread_mutex_unlock(&board->lock);
  return time;
}

const struct machine replay_machine = {
    replay_read, replay_list, replay_read_link, replay_ask, replay_now};
