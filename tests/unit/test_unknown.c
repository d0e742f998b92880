/* Gaps, sleep and short windows must not turn into numbers. */
#include "plugin/collector/log_states.h"
#include "plugin/collector/task.h"
#include "sources/linux/runtime_pm.h"
#include "sources/util/errno_text.h"
#include "tests/unit/rig.h"

#include <errno.h>
#include <string.h>

#define DEVICE "/sys/devices/platform/toy"
#define STATUS DEVICE "/power/runtime_status"
#define BUSY "toy0/percent-busy"
#define CLOCK "toy0/frequency-core"
#define UP "toy0/gauge-up"

static bool scan(struct reader_ctx *ctx) {
  set_idle_timer(ctx, runtime_pm_idle_timer(ctx, ctx->gpu->dir));
  return true;
}

/* The clock is read as from a bridge, with no file that could be looked for. */
static void sample(struct reader_ctx *ctx) {
  const char *dir = ctx->gpu->dir;

  if (needs_load(ctx))
    emit(ctx, M_BUSY, waking_number(ctx, dir, "load"));
  emit(ctx, M_CLOCK_CORE,
       may_touch(ctx) ? file_number(ctx, dir, "clock") : NAN);
  emit_labelled(ctx, M_THROTTLED_NOW, "thermal",
                waking_number(ctx, dir, "hot"));
}

DRIVER(toy, .family = "toy", .kind = DEVICE_GPU, .bus = "platform",
       .name = "toy");
READER(toy, .name = "toy", .drivers = NAMES("toy"), .primary = true,
       .priority = PRIORITY_DRIVER,
       .metrics = METRICS(M_BUSY, M_CLOCK_CORE, M_THROTTLED_NOW), .scan = scan,
       .power = runtime_pm_gpu, .sample = sample);

static void start(const char *status) {
  rig_start(NULL);
  rig_change("device platform toy " DEVICE
             "\nfile load 40\nfile clock 500\nfile hot 0\n"
             "file power/runtime_status %s",
             status);
}

static void read_while(const char *status) {
  rig_change("file " STATUS " %s", status);
  rig_read(10);
}

TEST(sleep_is_0_only_for_a_file_that_exists) {
  start("suspended");
  rig_read(10);
  assert_value(BUSY, 0);
  assert_int_equal(rig_opened("/load"), 0);

  start("suspended");
  rig_change("remove " DEVICE "/load");
  rig_read(10);
  assert_absent(BUSY);
  assert_int_equal(rig_fault(BUSY), FAULT_ABSENT);
  assert_int_equal(rig_opened("/load"), 0);
  rig_change("file " DEVICE "/load 40");
  rig_read(70);
  assert_value(BUSY, 0);
}

TEST(a_capture_of_the_first_release_keeps_its_zeros) {
  start("suspended");
  rig.machine.omits_unread_files = true;
  rig_change("remove " DEVICE "/load");
  rig_read(10);
  assert_value(BUSY, 0);
}

TEST(sleep_is_not_0_for_what_fails_when_awake) {
  for (const char *const *error = NAMES("EACCES", "EIO", "EINVAL"); *error;
       error++) {
    start("active");
    rig_change("error " DEVICE "/clock %s", *error);
    read_while("active");
    read_while("active");
    read_while("suspended");
    assert_absent(CLOCK);
    assert_value(BUSY, 0);

    rig_change("file " DEVICE "/clock 500");
    rig_read(70);
    read_while("active");
    read_while("suspended");
    assert_value(CLOCK, 0);
  }
}

TEST(one_failure_of_a_working_file_does_not_blank_a_long_sleep) {
  start("active");
  read_while("active");
  rig_change("error " DEVICE "/clock EIO");
  read_while("active");
  read_while("suspended");
  assert_value(CLOCK, 0);
}

TEST(a_gpu_that_is_resuming_is_up_and_left_alone) {
  start("suspended");
  rig_read(10);
  read_while("resuming");
  assert_value(UP, 1);
  assert_value("toy0/gauge-awake", 1);
  assert_absent(BUSY);
  assert_int_equal(rig_opened("/load"), 0);
}

static int refusal;

static int refuse_sensors(const char *path) {
  return strstr(path, "/load") || strstr(path, "/clock") ? refusal : 0;
}

TEST(our_own_shortage_is_not_the_gpus_death) {
  start("active");
  rig_read(10);
  rig.on_read = refuse_sensors;
  for (const int *error = (int[]){EMFILE, ENFILE, ENOMEM, 0}; *error; error++) {
    refusal = *error;
    rig_read(10);
    assert_absent(BUSY);
    assert_value(UP, 1);
  }
  refusal = EIO;
  rig_read(10);
  assert_value(UP, 0);
  assert_int_equal(rig_logged("down: every sensor fails"), 1);
}

static int suspend_during_read(const char *path) {
  if (strstr(path, "/load"))
    rig_change("file " STATUS " suspending");
  refusal = EBUSY;
  return refuse_sensors(path);
}

TEST(a_gpu_that_suspends_during_a_read_is_up) {
  start("active");
  rig_read(10);
  rig.on_read = suspend_during_read;
  rig_read(10);
  assert_absent(BUSY);
  assert_value(UP, 1);
}

TEST(a_second_read_at_once_sends_only_health) {
  start("active");
  rig_read(10);
  rig_read(10);
  board_set_time(rig.board, 10.004);
  rig.values = 0;
  collector_read(rig.collector, 10);
  assert_absent(BUSY);
  assert_value(UP, 1);
  assert_value("host/count-gpus", 1);
  rig_read(10);
  assert_value(BUSY, 40);
}

TEST(skipping_the_load_does_not_make_a_busy_gpu_idle) {
  start("active");
  rig_option("Skip", "load");
  rig_change("file " DEVICE "/power/control auto\nfile " DEVICE
             "/power/autosuspend_delay_ms 5000");
  for (int i = 0; i < 30; i++) {
    rig_read(1);
    assert_value(CLOCK, 500);
    assert_absent(BUSY);
  }
}

static const char *last_line_about(const char *text) {
  const char *last = "";

  for (const char *c = rig.log.data; (c = strstr(c, text)); c++)
    last = c + strlen(text);
  return last;
}

static void read_with_load(bool works, double seconds) {
  rig_change(works ? "file " DEVICE "/load 40" : "error " DEVICE "/load EIO");
  rig_read(seconds);
}

TEST(the_logs_last_line_about_a_file_is_true) {
  start("active");
  read_with_load(true, 10);
  read_with_load(false, 10);
  read_with_load(true, 10);
  assert_true(starts_with(last_line_about("/load: "), "answers again"));
  read_with_load(false, 10);
  assert_true(starts_with(last_line_about("/load: "), "cannot be read"));

  for (int i = 0; i < 100; i++)
    read_with_load(i % 2, 10);
  assert_int_equal(rig_logged("/load: "), 3);
  assert_non_null(strstr(last_line_about("/load: "), "it comes and goes"));

  for (int works = 1; works >= 0; works--) {
    for (int i = 0; i <= STATE_SETTLE_SECONDS / 10; i++)
      read_with_load(works, 10);
    assert_int_equal(starts_with(last_line_about("/load: "), "answers again"),
                     works);
  }
  assert_int_equal(rig_logged("/load: "), 5);
}

/* The first text is used after glibc has made the second. */
static int fail_with_unknown_errnos(const char *path) {
  if (strstr(path, "/load"))
    return 521;
  return strstr(path, "/clock") ? KERNEL_ENOTSUPP : 0;
}

TEST(the_text_of_an_unknown_errno_lasts) {
  start("active");
  rig_read(10);
  rig.on_read = fail_with_unknown_errnos;
  rig_read(10);
  assert_int_equal(rig_logged("/load: cannot be read: Unknown error 521"), 1);
  assert_int_equal(rig_logged("/clock: no reading just now: Unknown error 524"),
                   1);
}

static unsigned reads_of_load, failures_wanted;

static int fail_first_reads(const char *path) {
  if (!strstr(path, "/load"))
    return 0;
  rig_change("file " DEVICE "/hot %d", reads_of_load == 3);
  return reads_of_load++ < failures_wanted ? EIO : 0;
}

TEST(a_mean_needs_half_of_its_samples) {
  struct shared_pause shared_pause = {0};

  start("active");

  struct task *task = task_create(&toy_reader, &rig.machine,
                                  &rig.options.settings, &shared_pause);

  task->request = (struct read_request){.gpu = {&toy_driver, "toy", DEVICE},
                                        .present = true,
                                        .interval = 10,
                                        .sample_interval = 1};
  task_read(task);
  rig.on_read = fail_first_reads;
  for (failures_wanted = 0; failures_wanted <= 10; failures_wanted++) {
    reads_of_load = 0;

    const struct values *values = rig_run_interval(task);

    assert_int_equal(reads_of_load, 10);
    assert_int_equal(values_number(values, M_BUSY) == 40, failures_wanted <= 5);
    assert_int_equal(!!isnan(values_number(values, M_BUSY)),
                     failures_wanted > 5);

    /* One hot sample in ten raises the flag in full. */
    assert_true(values_find(values, M_THROTTLED_NOW, "thermal")->number == 1);
  }
  task_destroy(task);
}

TEST(an_hour_of_quiet_makes_the_log_prompt_again) {
  start("active");
  for (int i = 0; i < 7; i++)
    read_with_load(i % 2 == 0, 10);
  read_with_load(true, 3601);
  assert_true(starts_with(last_line_about("/load: "), "answers again"));
  read_with_load(false, 10);
  assert_true(starts_with(last_line_about("/load: "), "cannot be read"));
}

TEST(what_failed_before_a_rebind_does_not_decide_the_zeros_of_sleep) {
  start("active");
  rig_change("error " DEVICE "/clock EIO");
  read_while("active");
  read_while("active");
  rig_change("remove " PLATFORM_DRIVERS "/toy/toy");
  rig_read(70);
  rig_change("device platform toy " DEVICE "\nfile clock 500\n"
             "file power/runtime_status suspended");
  rig_read(70);
  assert_value(CLOCK, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(sleep_is_0_only_for_a_file_that_exists),
      RIG_TEST(a_capture_of_the_first_release_keeps_its_zeros),
      RIG_TEST(sleep_is_not_0_for_what_fails_when_awake),
      RIG_TEST(one_failure_of_a_working_file_does_not_blank_a_long_sleep),
      RIG_TEST(a_gpu_that_is_resuming_is_up_and_left_alone),
      RIG_TEST(our_own_shortage_is_not_the_gpus_death),
      RIG_TEST(a_gpu_that_suspends_during_a_read_is_up),
      RIG_TEST(a_second_read_at_once_sends_only_health),
      RIG_TEST(skipping_the_load_does_not_make_a_busy_gpu_idle),
      RIG_TEST(the_logs_last_line_about_a_file_is_true),
      RIG_TEST(the_text_of_an_unknown_errno_lasts),
      RIG_TEST(a_mean_needs_half_of_its_samples),
      RIG_TEST(an_hour_of_quiet_makes_the_log_prompt_again),
      RIG_TEST(what_failed_before_a_rebind_does_not_decide_the_zeros_of_sleep),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
