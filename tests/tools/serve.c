/* serve BOARD DIR: mounts a board through FUSE, for files that must fail, block
 * or count, and lets a test play the driver.
 *
 * It prints "open PATH" for each open, which then waits for "go". On its input
 * it takes board statements, and plays them at one of these lines:
 *
 *   go     lets the waiting open continue
 *   sync   is answered with "done"
 *   step   also plays the board's next frame
 *
 * It unmounts at the end of its input. */
#define FUSE_USE_VERSION 31

#include "plugin/board/board.h"

#include <err.h>
#include <errno.h>
#include <fuse.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct board *board;
static double mounted;
static pthread_t main_thread;
static pthread_mutex_t one_open = PTHREAD_MUTEX_INITIALIZER;
static sem_t go;

static void say(const char *word, const char *path) {
  dprintf(STDOUT_FILENO, "%s%s\n", word, path);
}

static void *obey(void *unused) {
  struct buffer statements = {0};
  char error_text[ERROR_TEXT_SIZE];
  char *line = NULL;
  size_t size = 0;

  while (getline(&line, &size, stdin) > 0) {
    bool is_go = strcmp(line, "go\n") == 0;
    bool is_step = strcmp(line, "step\n") == 0;

    if (!is_go && !is_step && strcmp(line, "sync\n") != 0) {
      buffer_append(&statements, line, strlen(line));
      continue;
    }
    if (statements.size && !board_change(board, statements.data, error_text))
      say("wrong ", error_text);
    statements.size = 0;
    if (is_go)
      sem_post(&go);
    else if (is_step)
      board_step(board);
    else
      say("done", "");
  }
  board_release(board);
  for (int i = 0; i < 1000; i++)
    sem_post(&go); /* nobody is left to answer an open */
  pthread_kill(main_thread, SIGTERM);
  return unused;
}

/* A copy, since the tree may change as soon as the lock is released. */
static int look_up(const char *path, struct node *copy) {
  struct node *node;

  pthread_mutex_lock(&board->lock);

  int error = tree_find(board->root, path, 0, &node);

  if (!error) {
    *copy = *node;
    copy->blocks &= !board->closing;
  }
  pthread_mutex_unlock(&board->lock);
  return -error;
}

static int get_attributes(const char *path, struct stat *status,
                          struct fuse_file_info *file) {
  struct node node;
  int error = look_up(path, &node);

  (void)file;
  if (error)
    return error;

  bool faulty_file = (node.error || node.blocks) && !node.child;

  *status = (struct stat){
      .st_mode = S_IFREG | 0444, .st_nlink = 1, .st_size = ATTRIBUTE_LIMIT};
  if (node.kind == NODE_LINK)
    status->st_mode = S_IFLNK | 0777;
  else if (node.kind == NODE_DIR && !faulty_file)
    status->st_mode = S_IFDIR | 0555;
  /* What is denied as a whole must look like a directory to deny its paths. */
  else if (node.kind == NODE_DIR && node.error == EACCES)
    status->st_mode = S_IFDIR | 0500;
  return 0;
}

static int read_link(const char *path, char *to, size_t size) {
  struct buffer target = {0};
  int error = board->machine.read_link(&board->machine, path, &target);

  if (!error)
    snprintf(to, size, "%s", target.data);
  buffer_free(&target);
  return -error;
}

static int open_dir(const char *path, struct fuse_file_info *file) {
  struct node node;
  int error = look_up(path, &node);

  (void)file;
  return error ? error : -node.error;
}

static int read_dir(const char *path, void *to, fuse_fill_dir_t fill,
                    off_t offset, struct fuse_file_info *file,
                    enum fuse_readdir_flags flags) {
  struct buffer names = {0};
  int error = board->machine.list(&board->machine, path, &names);

  (void)offset, (void)file, (void)flags;
  for (size_t at = 0; at < names.size; at += strlen(names.data + at) + 1)
    fill(to, names.data + at, NULL, 0, 0);
  buffer_free(&names);
  return -error;
}

static int open_file(const char *path, struct fuse_file_info *file) {
  struct node node;

  pthread_mutex_lock(&one_open);
  say("open ", path);
  while (sem_wait(&go) != 0 && errno == EINTR)
    ;
  pthread_mutex_unlock(&one_open);

  int error = look_up(path, &node);

  if (!error && (node.error == EACCES || node.error == ENOENT))
    error = -node.error;
  if (!error)
    file->fh = (uintptr_t)calloc(1, sizeof(struct buffer));
  return error;
}

/* Blocks as a driver's killable wait does: until mended, or a fatal signal. */
static int wait_while_blocked(const char *path) {
  struct node node;

  while (look_up(path, &node) == 0 && node.blocks) {
    if (fuse_interrupted())
      return EINTR;
    poll(NULL, 0, 20);
  }
  return 0;
}

static int read_file(const char *path, char *to, size_t size, off_t offset,
                     struct fuse_file_info *file) {
  struct buffer *content = (struct buffer *)(uintptr_t)file->fh;

  if (offset == 0) {
    int error = wait_while_blocked(path);

    content->size = 0;
    board_set_time(board, monotonic_seconds() - mounted);
    if (!error)
      error = board->machine.read(&board->machine, path, SIZE_MAX, content);
    if (error)
      return -error;
  }
  if ((size_t)offset >= content->size)
    return 0;
  if (size > content->size - (size_t)offset)
    size = content->size - (size_t)offset;
  memcpy(to, content->data + offset, size);
  return (int)size;
}

static int release_file(const char *path, struct fuse_file_info *file) {
  struct buffer *content = (struct buffer *)(uintptr_t)file->fh;

  (void)path;
  buffer_free(content);
  free(content);
  return 0;
}

static void *begin(struct fuse_conn_info *connection,
                   struct fuse_config *config) {
  pthread_t thread;

  (void)connection;
  config->direct_io = 1;
  config->entry_timeout = config->attr_timeout = config->negative_timeout = 0;
  mounted = monotonic_seconds();
  pthread_create(&thread, NULL, obey, NULL);
  say("done", "");
  return NULL;
}

int main(int argc, char **argv) {
  static const struct fuse_operations operations = {.init = begin,
                                                    .getattr = get_attributes,
                                                    .readlink = read_link,
                                                    .opendir = open_dir,
                                                    .readdir = read_dir,
                                                    .open = open_file,
                                                    .read = read_file,
                                                    .release = release_file};
  char error_text[ERROR_TEXT_SIZE];

  if (argc != 3)
    errx(2, "usage: serve BOARD DIR");
  board = board_load(argv[1], error_text);
  if (!board)
    errx(2, "%s: %s", argv[1], error_text);
  main_thread = pthread_self();
  sem_init(&go, 0, 0);

  char *arguments[] = {argv[0], "-f", "-oro", argv[2], NULL};

  return fuse_main(4, arguments, &operations, NULL);
}
