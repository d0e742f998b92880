/* When a real bridge process counts as hung. Time passes by moving the time of
 * the request into the past. */
#include "sources/bridge/process.h"
#include "tests/unit/rig.h"

#include <errno.h>

static struct bridge_process process;

/* The bridge is a shell that runs `script`. */
static int ask(const char *script, double wait_seconds) {
  struct bridge_command command = {"/bin/sh", "-c", script, wait_seconds};

  rig.reads.size = 0;
  process.retry = 0;
  return bridge_process_ask(&process, &command, "read", &rig.reads);
}

static int ask_after(double seconds) {
  process.asked = monotonic_seconds() - seconds;
  return ask(NULL, 0);
}

/* A killed process may take a moment to end, and none is started until then. */
static void start_silent_bridge(void) {
  while (ask("exec sleep 1000", 0) == ETIMEDOUT && process.unreaped)
    ;
  assert_true(bridge_process_is_starting(&process));
}

TEST(each_start_that_is_too_slow_gets_twice_the_time) {
  process = (struct bridge_process){0};
  for (const int *limit = (const int[]){30, 60, 120, 240, 480, 480, 0}; *limit;
       limit++) {
    start_silent_bridge();
    assert_int_equal(ask_after(0.6 * *limit), EINPROGRESS);
    assert_int_equal(ask_after(*limit), ETIMEDOUT);
  }
}

TEST(a_bridge_that_has_answered_is_hung_after_ten_seconds) {
  process = (struct bridge_process){0};
  assert_int_equal(ask("read request; echo; exec sleep 1000", 20), 0);
  assert_false(bridge_process_is_starting(&process));
  assert_int_equal(ask(NULL, 0), EINPROGRESS);
  assert_int_equal(ask_after(5), EINPROGRESS);
  assert_int_equal(ask_after(10), ETIMEDOUT);

  start_silent_bridge();
  assert_int_equal(ask_after(20), EINPROGRESS);
  assert_int_equal(ask_after(30), ETIMEDOUT);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(each_start_that_is_too_slow_gets_twice_the_time),
      RIG_TEST(a_bridge_that_has_answered_is_hung_after_ten_seconds),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
