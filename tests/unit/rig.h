/* Runs the real collector on a board, with the board's clock.
 *
 * There is one rig at a time. List tests with RIG_TEST, which stops it even
 * after a failure. Each read takes one sample and ends with every worker idle.
 */
#ifndef TEST_RIG_H
#define TEST_RIG_H

#include "plugin/board/board.h"
#include "plugin/collector/collector.h"
#include "sources/core/registry.h"
#include "sources/util/parse.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RIG_TEST(name) cmocka_unit_test_teardown(name, rig_stop)

struct task;

struct rig_value {
  char identifier[3 * NAME_SIZE]; /* "amd0/percent-busy" */
  double number;
  enum metric metric;
  enum fault fault;
  uint64_t origin; /* text_hash() of the file or bridge */
};

struct rig {
  struct board *board;
  struct machine machine; /* the board's, behind `on_read` and the records */
  struct options options;
  struct collector *collector;

  /* If set, called on a worker before each file is read, one call at a time. It
   * may call rig_change(), and returns an errno for the read or 0. */
  int (*on_read)(const char *path);

  /* If set, bridges and perf events are really opened, as under a Root. */
  bool real_channels;

  struct rig_value value[8192]; /* of the last read, unknown ones too */
  size_t values;
  struct buffer log;    /* lines of "LEVEL INSTANCE: text", since the start */
  struct buffer events; /* lines of "SEVERITY IDENTIFIER: text" */
  struct buffer reads; /* paths read or listed, a line each, in the last read */
};

extern struct rig rig;

/* Loads tests/boards/NAME.board with its options; NULL for an empty machine. */
void rig_start(const char *name);
int rig_stop(void **state);

/* Plays board statements. */
void rig_change(const char *format, ...) PRINTF_LIKE(1);

/* Sets an option, before the first read: rig_option("Collect", "pcie"). */
#define rig_option(...) rig_set_option(NAMES(__VA_ARGS__))
void rig_set_option(const char *const *words);

/* Starts again at time 0, with a new collector and an empty log. */
void rig_restart(void);

/* The first read does this by itself. */
void rig_create_collector(void);

/* One report, `seconds` after the last. The first is at time 0. */
void rig_read(double seconds);

/* Plays the board's next frame, or lets a second pass, and reports. */
void rig_step(void);

/* For a task that runs without the collector: an interval's samples, each at
 * its time, and then its read. */
const struct values *rig_run_interval(struct task *task);

double rig_number(const char *identifier); /* NAN if it was not sent */
enum fault rig_fault(const char *identifier);
size_t rig_logged(const char *text);   /* how many lines hold it */
size_t rig_raised(const char *text);   /* the same, for events */
size_t rig_opened(const char *ending); /* how many paths end in it */

/* For a machine's `ask`: would this set a bridge to work? */
static inline bool rig_is_bridge_request(const struct channel *channel,
                                         const char *request) {
  return starts_with(channel->board_dir, "/bridges/") &&
         strcmp(request, CHANNEL_EXISTS) != 0;
}

/* Did the last read search for GPUs? */
#define rig_searched() rig_opened("/sys/bus/pci/drivers/amdgpu")

#define assert_value(identifier, expected)                                     \
  rig_check(identifier, expected, __FILE__, __LINE__)

/* A misspelt name would always be absent. So the name must be in the catalogue,
 * and if it has a label, some test of the same program must see it sent. */
#define assert_absent(identifier)                                              \
  rig_check_absent(identifier, __FILE__, __LINE__)

/* For a label that no test of this program expects to see. */
#define assert_label_absent(identifier) assert_value(identifier, NAN)

void rig_check_absent(const char *identifier, const char *file, int line);
void rig_check(const char *identifier, double expected, const char *file,
               int line);

#endif
