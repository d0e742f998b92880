/* 5,000 processes of 50 descriptors, and a report each second.
 *
 * Nothing here is timed. The machine's clock moves on with each link that is
 * read, and a read that takes longer than Timeout on that clock is lost. */
#include "tests/unit/clients.h"

#include "plugin/collector/task.h"

#include <string.h>

enum { PROCESSES = 5000, DESCRIPTORS = 50, FIRST_PID = 1000, REPORTS = 20 };

/* Above the crowd, so that a search in the order of PIDs finds it last. */
enum { CLIENT = FIRST_PID + PROCESSES };

#define TIMEOUT 0.5
#define LOAD 25
#define LIST "file /sys/kernel/debug/dri/0/clients \"   command tgid dev\\n"

/* A full search takes 1.1 s on a server, and 20 times as long on a slow board.
 */
#define FAST_LINK 4.4e-6
#define SLOW_LINK (20 * FAST_LINK)

static struct machine plain;
static struct task *task;
static double now, seconds_a_link;
static bool searched[PROCESSES];

static bool in_crowd(const char *path, uint64_t *pid) {
  return take_text(&path, "/proc/") && take_u64(&path, pid) &&
         *pid >= FIRST_PID && *pid < CLIENT;
}

static void add_numbers(struct buffer *names, int first, int count) {
  char name[16];

  for (int i = first; i < first + count; i++)
    buffer_append(names, name, (size_t)sprintf(name, "%d", i) + 1);
}

static int list_crowd(struct machine *m, const char *path,
                      struct buffer *names) {
  uint64_t pid;

  if (in_crowd(path, &pid)) {
    searched[pid - FIRST_PID] = true;
    add_numbers(names, 0, DESCRIPTORS);
    return 0;
  }

  int error = plain.list(m, path, names);

  if (strcmp(path, "/proc") == 0)
    add_numbers(names, FIRST_PID, PROCESSES);
  return error;
}

static int read_crowds_link(struct machine *m, const char *path,
                            struct buffer *target) {
  uint64_t pid;

  now += seconds_a_link;
  if (!in_crowd(path, &pid))
    return plain.read_link(m, path, target);
  buffer_append(target, "/dev/null", strlen("/dev/null"));
  return 0;
}

static double crowds_now(struct machine *m) {
  (void)m;
  return now;
}

static int keep_client_working(const char *path) {
  if (strstr(path, "/fdinfo/"))
    client(CLIENT, now * LOAD / 100);
  return 0;
}

static int stop(void **state) {
  task_destroy(task);
  task = NULL;
  return rig_stop(state);
}

static void start(double link) {
  static struct shared_pause pause;
  const struct reader *reader;
  const struct driver *driver;

  start_without_clients("rb5-msm");
  client(CLIENT, 0);
  plain = rig.machine;
  rig.machine.list = list_crowd;
  rig.machine.read_link = read_crowds_link;
  rig.machine.now = crowds_now;
  rig.on_read = keep_client_working;
  now = 0;
  seconds_a_link = link;
  memset(searched, 0, sizeof searched);
  for (size_t i = 0; strcmp((driver = driver_at(i))->name, "adreno") != 0;)
    i++;
  for (size_t i = 0; (reader = reader_at(i)); i++)
    if (reader_serves(reader, driver) && strcmp(reader->name, "fdinfo") == 0)
      task = task_create(reader, &rig.machine, &rig.options.settings, &pause);
  task->request = (struct read_request){
      .gpu = {.driver = driver,
              .address = "3d00000.gpu",
              .dir = "/sys/bus/platform/drivers/adreno/3d00000.gpu"},
      .present = true,
      .interval = 1,
      .sample_interval = 1,
      .timeout = TIMEOUT};
}

/* As in the collector, a worker that is still busy is not asked again. */
static double load_in_report(int second) {
  if (now > second)
    return NAN;
  now = second;
  task_read(task);
  return now - second > TIMEOUT ? NAN
                                : values_number(&task->result.values, M_BUSY);
}

/* Reports are numbered from 0, by their second. */
static void assert_load_from(int first, int end) {
  for (int second = 0; second < end; second++) {
    double load = load_in_report(second);

    if (second >= first && !(fabs(load - LOAD) < 0.5))
      fail_msg("the load at %d s is %g", second, load);
  }
}

static size_t count_searched(void) {
  size_t count = 0;

  for (size_t i = 0; i < PROCESSES; i++)
    count += searched[i];
  return count;
}

TEST(without_debugfs_every_report_after_the_second_has_its_load) {
  start(FAST_LINK);
  assert_load_from(2, REPORTS);
}

TEST(with_debugfs_even_a_slow_board_loses_no_report) {
  start(SLOW_LINK);
  rig_change(LIST "                game %5d 128\\n\"", CLIENT);
  assert_load_from(1, REPORTS);
}

TEST(the_first_search_is_finished_over_several_reports_and_then_rests) {
  start(FAST_LINK);
  rig_change(LIST "                game %5d 128\\n\"", CLIENT);
  assert_load_from(1, REPORTS);
  assert_int_equal(count_searched(), PROCESSES);
  memset(searched, 0, sizeof searched);
  load_in_report(REPORTS);
  assert_int_equal(count_searched(), 0);
}

/* Linux 6.1 lists a thread, which leads to no process. */
TEST(no_sum_is_sent_while_a_listed_client_may_be_among_the_unsearched) {
  start(FAST_LINK);
  rig_change(LIST "              render %5d 128\\n\"", CLIENT + 1);
  load_in_report(0);
  assert_int_equal(values_find(&task->result.values, M_BUSY, "")->cause.fault,
                   FAULT_UNAVAILABLE);
  assert_true(isnan(load_in_report(1)));
  assert_true(fabs(load_in_report(3) - LOAD) < 0.5);
}

/* One process in 19 is more than a round has time for. */
TEST(no_process_waits_for_ever_on_a_slow_board) {
  start(3 * FAST_LINK);
  load_in_report(0);
  memset(searched, 0, sizeof searched);
  for (int second = 4; second < 4 + 2 * REPORTS; second++)
    assert_true(load_in_report(second) > 0);
  assert_int_equal(count_searched(), PROCESSES);
}

#define CROWD_TEST(name) cmocka_unit_test_teardown(name, stop)

int main(void) {
  const struct CMUnitTest tests[] = {
      CROWD_TEST(without_debugfs_every_report_after_the_second_has_its_load),
      CROWD_TEST(with_debugfs_even_a_slow_board_loses_no_report),
      CROWD_TEST(
          the_first_search_is_finished_over_several_reports_and_then_rests),
      CROWD_TEST(
          no_sum_is_sent_while_a_listed_client_may_be_among_the_unsearched),
      CROWD_TEST(no_process_waits_for_ever_on_a_slow_board),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
