/* unpack BOARD DIR: writes a board's first frame out as plain files. */
#include "plugin/board/board.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_file(struct board *board, const char *path, const char *to) {
  struct buffer content = {0};
  FILE *file = fopen(to, "wx");

  board->machine.read(&board->machine, path, FILE_LIMIT, &content);
  if (!file || fwrite(content.data, 1, content.size, file) != content.size ||
      fclose(file) != 0)
    err(1, "%s", to);
  buffer_free(&content);
}

static void unpack(struct board *board, const struct node *node,
                   const char *path) {
  char here[4096];

  snprintf(here, sizeof here, ".%s", path);
  if (node->error || node->blocks)
    return; /* a plain file cannot do that, so it is left out */
  if (node->kind == NODE_LINK) {
    if (symlink(node->content.data, here) != 0)
      err(1, "%s", here);
  } else if (node->kind != NODE_DIR) {
    write_file(board, path, here);
  } else if (*path && mkdir(here, 0755) != 0) {
    err(1, "%s", here);
  }
  for (node = node->child; node; node = node->sibling) {
    snprintf(here, sizeof here, "%s/%s", path, node->name);
    unpack(board, node, here);
  }
}

int main(int argc, char **argv) {
  char error_text[ERROR_TEXT_SIZE];

  if (argc != 3)
    errx(2, "usage: unpack BOARD DIR");

  struct board *board = board_load(argv[1], error_text);

  if (!board)
    errx(1, "%s: %s", argv[1], error_text);
  if (chdir(argv[2]) != 0)
    err(1, "%s", argv[2]);
  unpack(board, board->root, "");
  board_free(board);
  return 0;
}
