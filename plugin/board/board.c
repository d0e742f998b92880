#include "plugin/board/board.h"

#include "plugin/board/limits.h"
#include "plugin/board/replay.h"
#include "plugin/board/text.h"
#include "sources/core/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int put(struct node *root, const char *path, enum node_kind kind,
               const char *content, size_t size) {
  struct node *node;
  int error = tree_find(
      root, path, TREE_CREATE | (kind == NODE_LINK ? 0 : TREE_FOLLOW), &node);

  if (error)
    return error;
  if (kind != NODE_DIR && (node->child || node == root))
    return EISDIR;
  node->content.size = 0;

  /* Make the target relative, as it is in sysfs. The link then works in any
   * directory into which the board is unpacked. */
  if (kind == NODE_LINK && starts_with(content, "/sys/")) {
    for (const struct node *up = node->parent; up->parent; up = up->parent)
      if (!buffer_append(&node->content, "../", 3))
        return ENOMEM;
    content++;
    size--;
  }
  if (!buffer_append(&node->content, content, size))
    return ENOMEM;
  node->kind = kind;
  node->error = 0;
  node->blocks = false;
  return 0;
}

static int put_link(struct node *root, const char *dir, const char *name,
                    const char *target) {
  char path[PATH_SIZE];

  return path_join(path, dir, name)
             ? put(root, path, NODE_LINK, target, strlen(target))
             : ENAMETOOLONG;
}

/* Creates a device's directory, and the links that the kernel makes for it. */
static int put_device(struct node *root, const struct statement *s) {
  const char *bus = s->content.data;
  const char *driver = bus + strlen(bus) + 1;
  const char *device = s->path.data;
  const char *address = strrchr(device, '/') + 1;
  char dir[PATH_SIZE];

  path_format(dir, "/sys/bus/%s/devices", bus);

  int error = put(root, device, NODE_DIR, "", 0);

  if (!error)
    error = put_link(root, dir, address, device);
  if (error || strcmp(driver, "-") == 0)
    return error;
  path_format(dir, "/sys/bus/%s/drivers/%s", bus, driver);
  error = put_link(root, dir, address, device);
  return error ? error : put_link(root, device, "driver", dir);
}

static int set_fault(struct node *root, const struct statement *s) {
  struct node *node;
  int error = tree_find(root, s->path.data, TREE_CREATE | TREE_FOLLOW, &node);

  if (error)
    return error;
  node->error = (int)s->number;
  node->blocks = s->verb == VERB_BLOCK;
  return 0;
}

static int remove_path(struct node *root, const char *path) {
  struct node *node;
  int error = tree_find(root, path, 0, &node);

  if (!error && node == root)
    return EBUSY;
  if (!error)
    tree_remove(node);
  return error;
}

static int play(struct node *root, const struct statement *s) {
  const char *path = s->path.data;
  const struct buffer *content = &s->content;

  switch (s->verb) {
  case VERB_DEVICE:
    return put_device(root, s);
  case VERB_DIR:
    return put(root, path, NODE_DIR, "", 0);
  case VERB_FILE:
  case VERB_HEX:
    return put(root, path, NODE_FILE, content->data, content->size);
  case VERB_RAMP:
    return put(root, path, NODE_RAMP, content->data, content->size);
  case VERB_LINK:
    return put(root, path, NODE_LINK, content->data, content->size);
  case VERB_ERROR:
  case VERB_BLOCK:
  case VERB_MEND:
    return set_fault(root, s);
  case VERB_REMOVE:
    return remove_path(root, path);
  default:
    return 0;
  }
}

/* Enough to find out whether the statement can be played, in less memory. */
static int play_without_content(struct node *root, const struct statement *s) {
  struct statement empty = *s;

  if (s->verb == VERB_FILE || s->verb == VERB_HEX || s->verb == VERB_RAMP)
    empty.content.size = 0;
  return play(root, &empty);
}

static const char *error_reason(int error) {
  switch (error) {
  case ENOSPC:
    return "the board has more than the limit of 150000 files, links and "
           "directories" SEE_TRUST_FLAG;
  case ENAMETOOLONG:
    return "too long: the limit is 64 levels, and 255 bytes for a name";
  case ELOOP:
    return "too many links: the limit for a path is 40 links and 256 names";
  default:
    return strerror(error);
  }
}

static bool play_all(struct node *root, const struct script *script,
                     int (*play_one)(struct node *, const struct statement *),
                     char error_text[ERROR_TEXT_SIZE]) {
  for (size_t i = 0; i < script->count; i++) {
    const struct statement *s = &script->statement[i];
    int error = play_one(root, s);

    if (error) {
      snprintf(error_text, ERROR_TEXT_SIZE, "line %u: %.256s: %s", s->line,
               s->path.data, error_reason(error));
      return false;
    }
  }
  return true;
}

static void play_frame(struct board *board) {
  const struct script *script = &board->script;

  for (; board->next < script->count &&
         script->statement[board->next].verb != VERB_FRAME;
       board->next++)
    play(board->root, &script->statement[board->next]);
}

static void unlock_and_wake(struct board *board) {
  pthread_cond_broadcast(&board->changed);
  pthread_mutex_unlock(&board->lock);
}

bool board_step(struct board *board) {
  if (board->next == board->script.count)
    return false;
  pthread_mutex_lock(&board->lock);
  board->time = board->script.statement[board->next++].number;
  play_frame(board);
  unlock_and_wake(board);
  return true;
}

void board_set_time(struct board *board, double time) {
  pthread_mutex_lock(&board->lock);
  board->time = time;
  pthread_mutex_unlock(&board->lock);
}

bool board_change(struct board *board, const char *text,
                  char error_text[ERROR_TEXT_SIZE]) {
  struct script script = {0};
  char *copy = strdup(text);
  bool valid = copy && script_parse(&script, copy, error_text);

  pthread_mutex_lock(&board->lock);
  valid = valid && play_all(board->root, &script, play, error_text);
  unlock_and_wake(board);
  script_free(&script);
  free(copy);
  return valid;
}

const char *board_text(const struct board *board, enum verb verb) {
  for (size_t i = 0; i < board->script.count; i++)
    if (board->script.statement[i].verb == verb)
      return board->script.statement[i].content.data;
  return "";
}

bool board_options(const struct board *board, struct options *options,
                   char error_text[MESSAGE_SIZE]) {
  for (size_t i = 0; i < board->script.count; i++) {
    const struct buffer *line = &board->script.statement[i].content;
    const char *word[OPTION_VALUES_MAX + 2] = {""};
    size_t count = 0;

    if (board->script.statement[i].verb != VERB_OPTION)
      continue;
    for (size_t at = 0; at < line->size && count < COUNT_OF(word); count++) {
      word[count] = line->data + at;
      at += strlen(word[count]) + 1;
    }
    if (count == COUNT_OF(word)) {
      snprintf(error_text, MESSAGE_SIZE, "%.64s: more than %d values", word[0],
               OPTION_VALUES_MAX);
      return false;
    }
    if (!options_set(options, word[0], word + 1, count - 1, error_text))
      return false;
  }
  return true;
}

static bool refuse(char error_text[ERROR_TEXT_SIZE], const char *reason) {
  text_copy(error_text, ERROR_TEXT_SIZE, reason);
  return false;
}

static bool parse(struct board *board, FILE *file,
                  char error_text[ERROR_TEXT_SIZE]) {
  if (!board_text_read(file, &board->script, error_text))
    return false;
  if (!*board_text(board, VERB_ORIGIN))
    return refuse(
        error_text,
        "it has no origin line, which says where the board comes from");

  struct node *trial = tree_create();
  bool is_valid = trial && play_all(trial, &board->script, play_without_content,
                                    error_text);

  if (trial)
    tree_remove(trial);
  return is_valid;
}

/* Closes the file. If it is NULL, errno says why it could not be opened. */
static struct board *load(FILE *file, char error_text[ERROR_TEXT_SIZE]) {
  refuse(error_text, file ? "out of memory" : strerror(errno));
  if (!file)
    return NULL;

  struct board *board = malloc(sizeof *board);

  if (board) {
    *board = (struct board){.machine = replay_machine,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER,
                            .root = tree_create()};
    if (board->root && parse(board, file, error_text)) {
      board->machine.omits_unread_files = starts_with(
          board_text(board, VERB_ORIGIN), "captured by collectd-gpu 0.1.0");
      play_frame(board);
    } else {
      board_free(board);
      board = NULL;
    }
  }
  fclose(file);
  return board;
}

struct board *board_parse(const char *text, size_t size,
                          char error_text[ERROR_TEXT_SIZE]) {
  /* Some C libraries cannot open an empty buffer. */
  return load(fmemopen(size ? (char *)text : "\n", size ? size : 1, "r"),
              error_text);
}

struct board *board_create_empty(void) {
  static const char text[] = BOARD_HEADER "\norigin empty\n";
  char error_text[ERROR_TEXT_SIZE];

  return board_parse(text, sizeof text - 1, error_text);
}

struct board *board_load(const char *path, char error_text[ERROR_TEXT_SIZE]) {
  return load(fopen(path, "re"), error_text);
}

void board_release(struct board *board) {
  pthread_mutex_lock(&board->lock);
  board->closing = true;
  unlock_and_wake(board);
}

void board_free(struct board *board) {
  if (board->root)
    tree_remove(board->root);
  script_free(&board->script);
  free(board);
}
