/* Finding DRM clients: how soon, at what cost, and when not at all. */
#include "tests/unit/clients.h"

#include "sources/clients/fdinfo_walk.h"

#include <errno.h>
#include <string.h>

#define MSM "rb5-msm"
#define BUSY "adreno0/percent-busy"
#define LOAD "adreno0/percent-process_"

static void read_rounds(int rounds) {
  while (rounds--)
    rig_read(1);
}

static void assert_no_walk(void) {
  rig_change("file /proc/2/stat 2 (kthreadd) S 0");
  client(100, 1);
  for (int round = 0; round < 3; round++) {
    rig_read(1);
    assert_value("host/count-gpus", 1);
    assert_null(strstr(rig.reads.data, "\n/proc\n"));
    assert_null(strstr(rig.reads.data, "/proc/100"));
  }
}

TEST(a_machine_that_needs_no_fdinfo_never_walks_proc) {
  const char *const *boards =
      NAMES("amd-navi23", "orin-nx-r36", "jetson-processes", "am62-ddk23.3",
            "raspberry-pi-5", "a64-lima", "rk3588-kbase", "rb5-kgsl",
            "imx8-processes", "imx8mp-etnaviv");

  for (; *boards; boards++) {
    rig_start(*boards);
    assert_no_walk();
  }
  rig_start("amd-processes");
  rig_option("Skip", "processes");
  assert_no_walk();
  rig_start(MSM);
  rig_option("Skip", "load", "engines", "memory");
  assert_no_walk();
  rig_start(MSM);
  rig_read(1);
  assert_non_null(strstr(rig.reads.data, "\n/proc\n"));
}

TEST(a_steady_round_looks_into_one_process_in_19) {
  start_without_clients(MSM);
  for (unsigned pid = 100; pid < 100 + 10 * WALK_ROTATION; pid++)
    rig_change("link /proc/%u/fd/0 /dev/null", pid);
  read_rounds(WALK_YOUTH);
  for (int round = 0; round < WALK_ROTATION; round++) {
    rig_read(1);
    assert_int_equal(rig_opened("/fd") - rig_opened("/proc/2/fd"), 10);
  }
}

/* Process 812 has run for `age` intervals when it opens the GPU. */
static void start_and_open(int age) {
  start_without_clients(MSM);
  rig_change("dir /proc/812/fd");
  read_rounds(age);
  client(812, 0);
}

static int intervals_until_seen(void) {
  int intervals = 0;

  do
    rig_read(1);
  while (++intervals < 100 && !rig_opened("/proc/812/fdinfo/3"));
  return intervals;
}

TEST(a_new_client_is_seen_as_soon_as_the_manual_says) {
  int longest = 0;

  for (int age = 0; age < 8 + 19; age++) {
    start_and_open(age);

    int intervals = intervals_until_seen();

    assert_in_range(intervals, 1, age < 2 ? 1 : age < 8 ? 4 : 19);
    longest = intervals > longest ? intervals : longest;
  }
  assert_int_equal(longest, 19);
}

TEST(the_kernels_list_leads_to_a_new_client_at_once) {
  const char *const *names = NAMES("Web Content", "a 1\\n2 3");

  for (; *names; names++) {
    /* An escaped newline is two bytes here and one in the file. */
    int width = strchr(*names, '\\') ? 21 : 20;

    start_and_open(WALK_YOUTH);
    rig_change("file /sys/kernel/debug/dri/0/clients \"command tgid dev\\n"
               "%*s   812 128   n    n  1000          0\\n\"",
               width, *names);
    assert_int_equal(intervals_until_seen(), 1);
    rig_read(1);
    assert_int_equal(rig_opened("/proc/812/fd"), 0);
  }
}

TEST(a_client_found_late_gives_no_spike) {
  start_and_open(WALK_YOUTH);
  client(812, 0.5);
  intervals_until_seen();
  assert_absent(BUSY);
  client(812, 0.75);
  rig_read(1);
  assert_value(BUSY, 25);
}

TEST(a_process_that_reopens_the_gpu_is_followed) {
  start_and_open(0);
  read_rounds(WALK_YOUTH);
  rig_change("link /proc/812/fd/3 /dev/null");
  client_on(812, 9, 8, "drm-engine-gpu: 0 ns");
  rig_read(1);
  assert_int_equal(rig_opened("/fdinfo/3"), 0);
  assert_int_equal(rig_opened("/fdinfo/9"), 1);
}

static int end_process(const char *path) {
  if (strcmp(path, "/proc/200/fdinfo/3") != 0)
    return 0;
  rig_change("remove /proc/200");
  return ESRCH;
}

TEST(a_process_that_ends_in_mid_read_costs_nothing) {
  start_without_clients(MSM);
  client(100, 1);
  client(200, 1);
  rig_read(1);
  client(100, 1.5);
  rig.on_read = end_process;
  rig_read(1);
  assert_value(BUSY, 50);
  assert_int_equal(rig_logged("/proc"), 0);
}

TEST(a_sum_that_may_lack_a_client_is_not_sent) {
  const char *const cases[][2] = {
      {"dir /proc/1/fd\nerror /proc/1/fd EACCES", "CAP_SYS_PTRACE"},
      {"file /proc/2/stat 2 (sh) S 1", "only some of the machine's processes"},
      {"remove /proc/2\ndir /proc/self", "only some of the machine's"},
      {"remove /proc\nfile /proc/meminfo", "only some of the machine's"},
      {"remove /proc", "only some of the machine's"}};

  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    rig_start(MSM);
    rig_change("%s", cases[i][0]);
    read_rounds(3);
    assert_absent(BUSY);
    assert_absent("adreno0/memory-used_estimate");
    assert_value("adreno0/frequency-core", 305e6);
    assert_value("adreno0/gauge-up", 1);
    assert_int_equal(rig_logged(cases[i][1]), 1);
  }
}

TEST(a_copy_of_proc_needs_no_kernel_thread) {
  rig_start(MSM);
  rig_change("remove /proc/2");
  read_rounds(2);
  assert_value(BUSY, 24);
}

#define OPENERS "file /sys/kernel/debug/dri/0/clients \"   command tgid dev\\n"
#define ROW "              weston   100 128\\n"

static void start_with_a_hidden_process(void) {
  start_without_clients(MSM);
  rig_option("Collect", "processes");
  rig_change("file /proc/100/comm weston\nfile /proc/200/comm sshd\n"
             "dir /proc/200/fd\nerror /proc/200/fd EACCES");
  client(100, 0);
}

static void work_for_a_quarter(void) {
  static double seconds;

  for (int round = 0; round < 2; round++) {
    client(100, seconds += 0.25);
    rig_read(1);
  }
}

TEST(a_hidden_process_costs_the_totals_and_its_own_name) {
  start_with_a_hidden_process();
  work_for_a_quarter();
  assert_value(LOAD "weston", 25);
  assert_absent(LOAD "other");
  assert_absent(BUSY);
  assert_int_equal(rig_fault(BUSY), FAULT_DENIED);
  rig_change("file /proc/200/comm weston");
  work_for_a_quarter();
  assert_absent(LOAD "weston");
  rig_change("mend /proc/200/fd");
  work_for_a_quarter();
  assert_value(LOAD "weston", 25);
  assert_value(BUSY, 25);
  assert_int_equal(rig_logged("/proc/200/fd"), 1);
}

TEST(a_client_that_cannot_be_read_costs_no_other_name) {
  start_with_a_hidden_process();
  rig_change("mend /proc/200/fd");
  client_on(200, 3, 200, "drm-engine-gpu: soon");
  work_for_a_quarter();
  assert_value(LOAD "weston", 25);
  assert_label_absent(LOAD "sshd");
  assert_absent(LOAD "other");
  assert_absent(BUSY);
}

TEST(a_hidden_process_costs_nothing_if_every_listed_client_is_found) {
  start_with_a_hidden_process();
  rig_change(OPENERS ROW "\"");
  work_for_a_quarter();
  assert_value(BUSY, 25);
  assert_value(LOAD "other", 0);
  assert_int_equal(rig_logged("/proc"), 0);

  /* The list may name the process that handed a descriptor over. */
  rig_change(OPENERS ROW ROW "\"");
  work_for_a_quarter();
  assert_absent(BUSY);
  rig_change(OPENERS ROW "cut sho\"");
  work_for_a_quarter();
  assert_absent(BUSY);
}

TEST(hidden_processes_are_not_all_tried_at_each_round) {
  start_without_clients(MSM);
  for (unsigned pid = 100; pid < 100 + 2 * WALK_ROTATION; pid++)
    rig_change("dir /proc/%u/fd\nerror /proc/%u/fd EACCES", pid, pid);
  read_rounds(WALK_YOUTH + 1);
  assert_in_range(rig_opened("/fd") - rig_opened("/proc/2/fd"), 2, 3);
  assert_absent(BUSY);
}

/* A board's directories are too slow for so many names. */
static struct machine plain;

static int list_many(struct machine *m, const char *path,
                     struct buffer *names) {
  char name[16];

  if (strcmp(path, "/proc/1/fd") != 0)
    return plain.list(m, path, names);
  for (int fd = 0; fd <= WALK_DESCRIPTORS_MAX; fd++)
    buffer_append(names, name, (size_t)sprintf(name, "%d", fd) + 1);
  return 0;
}

static int link_to_node(struct machine *m, const char *path,
                        struct buffer *target) {
  if (starts_with(path, "/proc/1/fd/"))
    path = "/proc/702/fd/12";
  return plain.read_link(m, path, target);
}

TEST(too_many_descriptors_are_refused_with_the_limit) {
  rig_start(MSM);
  plain = rig.machine;
  rig.machine.list = list_many;
  rig.machine.read_link = link_to_node;
  rig_read(10); /* a long interval, for the sake of its Timeout */
  rig_read(10);
  assert_absent(BUSY);
  assert_int_equal(rig_logged("the limit is 16384 descriptors"), 1);
  rig_change("remove /proc/1");
  read_rounds(2);
  assert_value(BUSY, 24);
}

TEST(a_new_process_with_an_old_client_gives_no_spike) {
  start_without_clients(MSM);
  read_rounds(2);
  client(812, 900);
  rig_read(1);
  assert_absent(BUSY);
}

TEST(a_process_that_reopens_the_gpu_a_little_later_is_followed) {
  start_and_open(0);
  read_rounds(WALK_YOUTH);
  rig_change("link /proc/812/fd/3 /dev/null");
  rig_read(1);
  client_on(812, 9, 8, "drm-engine-gpu: 0 ns");
  rig_read(1);
  assert_true(rig_opened("/fdinfo/9") > 0);
}

static void start_with_a_listed_client(void) {
  start_without_clients(MSM);
  rig_option("Collect", "processes");
  rig_change("file /proc/100/comm weston\n" OPENERS ROW "\"");
  client(100, 0);
  read_rounds(2);
}

TEST(proc_is_listed_once_a_minute_while_every_listed_client_is_found) {
  size_t listings = 0;

  start_with_a_listed_client();
  for (int second = 1; second <= 120; second++) {
    client(100, second * 0.25);
    rig_read(1);
    assert_value(BUSY, 25);
    listings += rig_opened("\n/proc") + rig_opened("/proc/2/stat");
  }
  assert_int_equal(listings, 2 * 2);
}

TEST(a_client_that_opens_during_a_rest_loses_no_work) {
  start_with_a_listed_client();
  rig_change("file /proc/812/comm game\n" OPENERS ROW
             "                game   812 128\\n\"");
  client(812, 0.5);
  rig_read(1);
  assert_value(LOAD "game", 50);
  assert_value(BUSY, 50);
}

TEST(a_client_that_moves_to_another_descriptor_ends_a_rest) {
  start_with_a_listed_client();
  rig_change("link /proc/100/fd/3 /dev/null");
  client_on(100, 9, 100, "drm-engine-gpu: 250000000 ns");
  rig_read(1);
  assert_value(BUSY, 25);
}

/* Linux 6.1 lists the thread that opened the file. */
TEST(there_is_no_rest_until_a_listed_client_is_found) {
  start_without_clients(MSM);
  rig_change("dir /proc/812/fd\n" OPENERS "\"");
  read_rounds(WALK_YOUTH);
  rig_change(OPENERS "              render   813 128\\n\"");
  client(812, 0);
  assert_in_range(intervals_until_seen(), 1, WALK_ROTATION);
}

TEST(there_is_no_rest_once_the_list_cannot_be_read) {
  start_with_a_listed_client();
  rig_change("error /sys/kernel/debug/dri/0/clients EACCES");
  client(812, 0);
  assert_int_equal(intervals_until_seen(), 1);
}

TEST(a_child_that_shares_a_client_is_found_within_a_minute) {
  start_with_a_listed_client();
  rig_change("file /proc/812/comm child");
  client_on(812, 3, 100, "drm-engine-gpu: 0 ns");
  assert_in_range(intervals_until_seen(), 1, 60);
  assert_value(LOAD "child", 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_machine_that_needs_no_fdinfo_never_walks_proc),
      RIG_TEST(a_steady_round_looks_into_one_process_in_19),
      RIG_TEST(a_new_client_is_seen_as_soon_as_the_manual_says),
      RIG_TEST(the_kernels_list_leads_to_a_new_client_at_once),
      RIG_TEST(a_client_found_late_gives_no_spike),
      RIG_TEST(a_process_that_reopens_the_gpu_is_followed),
      RIG_TEST(a_process_that_ends_in_mid_read_costs_nothing),
      RIG_TEST(a_sum_that_may_lack_a_client_is_not_sent),
      RIG_TEST(a_copy_of_proc_needs_no_kernel_thread),
      RIG_TEST(a_hidden_process_costs_the_totals_and_its_own_name),
      RIG_TEST(a_client_that_cannot_be_read_costs_no_other_name),
      RIG_TEST(a_hidden_process_costs_nothing_if_every_listed_client_is_found),
      RIG_TEST(hidden_processes_are_not_all_tried_at_each_round),
      RIG_TEST(too_many_descriptors_are_refused_with_the_limit),
      RIG_TEST(a_new_process_with_an_old_client_gives_no_spike),
      RIG_TEST(a_process_that_reopens_the_gpu_a_little_later_is_followed),
      RIG_TEST(proc_is_listed_once_a_minute_while_every_listed_client_is_found),
      RIG_TEST(a_client_that_opens_during_a_rest_loses_no_work),
      RIG_TEST(a_client_that_moves_to_another_descriptor_ends_a_rest),
      RIG_TEST(there_is_no_rest_until_a_listed_client_is_found),
      RIG_TEST(there_is_no_rest_once_the_list_cannot_be_read),
      RIG_TEST(a_child_that_shares_a_client_is_found_within_a_minute),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
