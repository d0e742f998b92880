/* Any content is scrubbed safely, and reads back from a capture as it was. The
 * first byte chooses the file. */
#include "plugin/board/board.h"
#include "plugin/cli/scrub.h"
#include "plugin/cli/transcript.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static const char *const samples[][2] = {
    {"/sys/any \"file\"/gpu_metrics", "text \n\n\"quoted\"\n| bar"},
    {"/proc/1/comm", "weston\n"},
    {"/proc/1/cgroup", "0::/system.slice/a.service\n"},
    {"/proc/1/cmdline", "python3"},
    {"/proc/1/stat", "1 (a) S 0\n"},
    {"/d/containers/1/config.v2.json", "{\"Name\":\"/a\"}"},
    {"/proc/1/fdinfo/3", "drm-client-name:\tgame\n"},
    {"/sys/kfd/topology/nodes/1/properties", "unique_id 5\nhive_id 6\n"},
    {"/d/nvmap/iovmm/clients",
     "CLIENT\nuser                              a b  42  58K\ntotal 1K\n"},
    {"/d/gc/clients",
     "PID     NAME\n------------------------\n812     weston\n"},
    {"/d/dri/0/clients", "command\n         Web Content   812 128\n"},
    {"/d/mali0/gpu_memory", "mali0 5\n  kctx-0x1 weston 812 5\n"},
    {"/d/gc/vidmem", "VidMem Usage (Process 812: weston):\n"
                     "                Current\nAll-Types 8\n"},
    {"/d/gc/version", "6.4 built at host\nCode path: /home\n"},
};

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  for (size_t i = 0; i < COUNT_OF(samples); i++) {
    char seed[128] = {(char)i};

    add_seed(*argc, *argv, seed,
             (size_t)(stpcpy(seed + 1, samples[i][1]) - seed));
  }
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct scrubber scrubber = {0};
  struct buffer content = {0};
  struct buffer replayed = {0};
  char error_text[ERROR_TEXT_SIZE];
  char *text;
  size_t length;

  if (size == 0)
    return 0;

  const char *path = samples[data[0] % COUNT_OF(samples)][0];
  FILE *out = open_memstream(&text, &length);

  buffer_append(&content, data + 1, size - 1);
  assert(scrub_file(&scrubber, (struct scrub_paths){path, path}, &content));
  fputs(BOARD_HEADER "\norigin fuzzed\n", out);
  transcribe_file(out, path, &content);
  fclose(out);

  struct board *board = board_parse(text, length, error_text);

  assert(board);
  assert(board->machine.read(&board->machine, path, FILE_LIMIT, &replayed) ==
         0);
  assert(replayed.size == content.size &&
         memcmp(replayed.data, content.data, content.size) == 0);
  board_free(board);
  free(text);
  buffer_free(&content);
  scrub_addresses(&scrubber, replayed.data);
  scrubber_free(&scrubber);
  buffer_free(&replayed);
  return 0;
}
