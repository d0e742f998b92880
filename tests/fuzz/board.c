/* The board format, and through its `option` lines the plugin's options. */
#include "plugin/board/board.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  static const char seed[] =
      BOARD_HEADER "\nname n\norigin o\noption Alias a b\noption Skip fan\n"
                   "option Device /^(a|[0-9]+){1,2}$/\n"
                   "option Timeout 1.5\noption TopProcesses 3\n"
                   "device pci amdgpu /sys/devices/x\nfile a 1\n| \"\\x41\"\n"
                   "hex b 00 ff\nramp c {1+2,}\nlink d ../x/a\nin /e\ndir f\n"
                   "frame 1\nerror /g EIO\nblock /h\nmend /h\nremove /e\n";

  add_seed(*argc, *argv, seed, sizeof seed - 1);
  return 0;
}

static void read_each_path(struct board *board) {
  struct machine *m = &board->machine;
  struct buffer out = {0};

  for (size_t i = 0; i < board->script.count; i++) {
    const char *path = board->script.statement[i].path.data;

    out.size = 0;
    if (path && m->read(m, path, FILE_LIMIT, &out) != 0)
      m->list(m, path, &out);
  }
  buffer_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static struct options options;
  char error_text[MESSAGE_SIZE] = "";
  struct board *board = board_parse((const char *)data, size, error_text);

  if (!board) {
    assert(error_text[0]);
    return 0;
  }
  memset(&options, 0, sizeof options);
  options_init(&options);
  if (board_options(board, &options, error_text))
    for (size_t i = 0; i < options.selectors; i++)
      selector_matches(options.selector[i], "0000:03:00.0");
  options_free(&options);
  board_release(board);
  do
    read_each_path(board);
  while (board_step(board));
  board_free(board);
  return 0;
}
