/* Every parser of a file or of a bridge's answer, reached through its reader.
 *
 * An input's first two bytes choose one file of one board, and the rest is its
 * content; after a MARK comes what it holds from the second read on. A parser
 * is covered as soon as a board has its file. */
#include "plugin/board/board.h"
#include "plugin/board/replay.h"
#include "plugin/collector/discovery.h"
#include "plugin/collector/task.h"

#include "sources/util/label.h"
#include "sources/util/parse.h"
#include "tests/fuzz/fuzz.h"

#include <errno.h>
#include <glob.h>
#include <sanitizer/lsan_interface.h>
#include <stdlib.h>
#include <string.h>

#define MARK "\n==\n"

enum { TARGETS_MAX = 4096, ROUNDS = 3, SECONDS = 10 };

static struct target {
  struct board *board;
  const struct settings *settings;
  const struct reader *reader; /* NULL for the search for GPUs */
  struct gpu gpu;
  char path[PATH_SIZE];
  uint64_t shape;
} targets[TARGETS_MAX], current;

static size_t target_count;
static const uint8_t *content;
static size_t content_size;
static int seed_argc; /* set while the targets are being found */
static char **seed_argv;

/* Files that differ only in their digits teach the fuzzer nothing new. */
static uint64_t shape_of(const char *text, size_t size) {
  uint64_t shape = 0;

  for (size_t i = 0; i < size; i++)
    if (text[i] < '0' || text[i] > '9')
      shape = shape * 31 + (unsigned char)text[i];
  return shape;
}

static void add_target(const char *path, const struct buffer *real) {
  const char *name = strrchr(path, '/');
  struct buffer seed = {0};
  uint16_t index = (uint16_t)target_count;

  current.shape = shape_of(name, strlen(name)) ^
                  shape_of(real->data, real->size) ^ (uintptr_t)current.reader;
  for (size_t i = 0; i < target_count; i++)
    if (targets[i].shape == current.shape)
      return;
  assert(target_count < TARGETS_MAX);
  targets[target_count] = current;
  text_copy(targets[target_count++].path, PATH_SIZE, path);
  buffer_append(&seed, &index, sizeof index);
  buffer_append(&seed, real->data, real->size);
  buffer_append(&seed, MARK, strlen(MARK));
  buffer_append(&seed, real->data, real->size);
  add_seed(seed_argc, seed_argv, seed.data, seed.size);
  buffer_free(&seed);
}

static int fuzzed_read(struct machine *m, const char *path, size_t limit,
                       struct buffer *to) {
  if (seed_argv || strcmp(path, current.path) != 0) {
    int error = replay_machine.read(m, path, limit, to);

    if (seed_argv && !error)
      add_target(path, to);
    return error;
  }

  /* A buffer of just this size, so that ASan sees a read past the end. */
  buffer_free(to);
  buffer_append(to, content, content_size);
  return content_size > limit ? EFBIG : 0;
}

static int fuzzed_ask(struct machine *m, struct channel *channel,
                      const char *request, struct buffer *answer) {
  char path[PATH_SIZE];

  path_join(path, channel->board_dir, request);
  return fuzzed_read(m, path, ANSWER_LIMIT, answer);
}

static void check(const struct values *values) {
  for (size_t i = 0; i < values->count; i++) {
    const struct value *value = &values->item[i];
    const struct value_kind *kind = kind_of(value->metric);
    char name[NAME_SIZE];

    metric_name(name, value->metric, value->label);
    assert(isnan(value->number) ||
           (label_is_plain(name) && value->number >= kind->min &&
            value->number <= kind->max));
  }
}

static void run_reader(const uint8_t *data, size_t size) {
  const struct reader *reader = current.reader;
  const uint8_t *mark = memmem(data, size, MARK, strlen(MARK));
  struct shared_pause shared_pause = {0};
  struct task *task = task_create(reader, &current.board->machine,
                                  current.settings, &shared_pause);

  task->context.reader.shared = calloc(1, reader->shared_size);
  task->context.reader.first = true;
  task->request = (struct read_request){.gpu = current.gpu,
                                        .present = true,
                                        .interval = SECONDS,
                                        .sample_interval = SECONDS,
                                        .timeout = 1};
  content = data;
  content_size = mark ? (size_t)(mark - data) : size;
  for (int round = 0; round < ROUNDS; round++) {
    board_set_time(current.board, round * SECONDS);
    task_read(task);
    check(&task->result.values);
    if (mark) {
      content = mark + strlen(MARK);
      content_size = size - (size_t)(content - data);
    }
  }
  task_close(task);
  free(task->context.reader.shared);
  task_destroy(task);
}

static struct discovery search(const uint8_t *data, size_t size) {
  struct discovery discovery = {
      .context = {.reader.settings = current.settings,
                  .machine = &current.board->machine}};

  content = data;
  content_size = size;
  discovery_run(&discovery);
  return discovery;
}

static void add_targets_of(const char *path) {
  struct options *options = calloc(1, sizeof *options);
  char error_text[MESSAGE_SIZE];

  current = (struct target){board_load(path, error_text), &options->settings};
  current.board->machine.read = fuzzed_read;
  current.board->machine.ask = fuzzed_ask;
  options_init(options);
  board_options(current.board, options, error_text);
  board_release(current.board);
  while (board_step(current.board))
    ;

  struct discovery found = search(NULL, 0);

  for (size_t i = 0; i < found.count; i++) {
    current.gpu = found.gpu[i];
    for (size_t j = 0; (current.reader = reader_at(j)); j++)
      if (current.gpu.dir[0] &&
          reader_serves(current.reader, current.gpu.driver))
        run_reader((const uint8_t *)"", 0);
  }
  discovery_free(&found);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  glob_t paths;

  seed_argc = *argc;
  seed_argv = *argv;
  glob("tests/boards/*.board", 0, NULL, &paths);
  __lsan_disable(); /* the boards are kept to the end */
  for (size_t i = 0; i < paths.gl_pathc; i++)
    add_targets_of(paths.gl_pathv[i]);
  __lsan_enable();
  globfree(&paths);
  seed_argv = NULL;
  assert(target_count > 0);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint16_t index;

  if (size < sizeof index)
    return 0;
  memcpy(&index, data, sizeof index);
  current = targets[index % target_count];
  if (current.reader) {
    run_reader(data + sizeof index, size - sizeof index);
  } else {
    struct discovery found = search(data + sizeof index, size - sizeof index);

    discovery_free(&found);
  }
  return 0;
}
