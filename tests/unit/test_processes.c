/* Use by process: naming, grouping, ranking, and the drivers' own tables. */
#include "tests/unit/clients.h"

#include "sources/clients/process_name.h"

#include <string.h>

#define MEMORY "adreno0/memory-process_"
#define LOAD "adreno0/percent-process_"
#define NVMAP "/sys/kernel/debug/nvmap/iovmm/clients"
#define ID "3f4e8a1c9b2d7e6f5a4b3c2d1e0f9a8b7c6d5e4f3a2b1c0d9e8f7a6b5c4d3e2f"

static void start(const char *top) {
  start_without_clients("rb5-msm");
  rig_option("Collect", "processes");
  rig_option("TopProcesses", top);
}

static void process(unsigned pid, const char *name, unsigned bytes,
                    double seconds) {
  char keys[2 * NAME_SIZE];

  snprintf(keys, sizeof keys, "drm-total-memory: %u\\ndrm-engine-gpu: %.0f ns",
           bytes, seconds * 1e9);
  client_on(pid, 3, pid, keys);
  rig_change("file /proc/%u/comm \"%s\\n\"", pid, name);
}

TEST(load_and_memory_each_have_their_top_and_the_rest_is_other) {
  start("1");
  rig_read(1);
  process(100, "game", 10, 0.3);
  process(101, "game", 20, 0.2);
  process(102, "model", 500, 0.1);
  process(103, "clock", 7, 0.05);
  rig_read(1);
  assert_value(LOAD "game", 50);
  assert_label_absent(LOAD "model");
  assert_value(LOAD "other", 15);
  assert_value(MEMORY "model", 500);
  assert_label_absent(MEMORY "game");
  assert_value(MEMORY "other", 37);
}

TEST(names_that_fold_alike_keep_series_of_their_own) {
  start("5");
  process(100, "a.b", 3, 0);
  process(101, "A b", 2, 0);
  process(102, "other", 1, 0);
  rig_read(1);
  assert_value(MEMORY "a_b", 3);
  assert_value(MEMORY "other_2", 1);
  assert_value(MEMORY "other", 0);
  rig_change("remove /proc/100");
  rig_read(1);
  assert_absent(MEMORY "a_b");
  assert_value(MEMORY "a_b_2", 2);
}

TEST(a_pid_is_never_part_of_a_name) {
  start("5");
  process(812, "worker812", 1, 0);
  process(813, "worker813", 2, 0);
  process(814, "814", 4, 0);
  process(26, "x264", 8, 0);
  rig_read(1);
  assert_value(MEMORY "worker", 3);
  assert_value(MEMORY "other", 4);
  assert_value(MEMORY "x264", 8);
}

static const char *memory_of_job(int number) {
  static char identifier[2 * NAME_SIZE];

  snprintf(identifier, sizeof identifier, MEMORY "job%d", number);
  return identifier;
}

/* Replaces the job before it. Returns true if it got a series of its own. */
static bool run_job(int number, double seconds) {
  char name[NAME_SIZE];

  snprintf(name, sizeof name, "job%d", number);
  process(1000, name, 64, 0);
  rig_read(seconds);

  bool named = rig_number(memory_of_job(number)) == 64;

  assert_value(MEMORY "other", named ? 0 : 64);
  return named;
}

TEST(a_name_that_is_long_gone_frees_its_place) {
  start("5");
  process(900, "steady", 1, 0);
  for (int i = 1; i <= 126; i++)
    assert_true(run_job(i, 1));
  process(1000, "service", 4000000000, 0);
  rig_read(400);
  assert_value(MEMORY "other", 4e9);
  rig_read(100);
  assert_value(MEMORY "service", 4e9);
  assert_value(MEMORY "steady", 1);
}

TEST(new_names_come_at_most_once_in_10_minutes) {
  int named = 0;

  start("5");
  for (int i = 1; i <= 127; i++)
    run_job(i, 1);

  /* A day without new names saves up only 32. Then one comes each minute. */
  rig_read(86400);
  for (int i = 1; i <= 300; i++)
    named += run_job(1000 + i, 60);
  assert_int_equal(named, 32 + 299 / 10);
}

TEST(names_past_the_limit_count_as_other) {
  start("5");
  for (int i = 1; i <= 130; i++)
    assert_int_equal(run_job(i, 1), i <= 127);
  assert_int_equal(rig_logged("the limit of 127 process names"), 1);

  /* Nor does the limit begin anew with the driver. */
  rig_change("remove /sys/bus/platform/drivers/adreno\n"
             "remove /sys/devices/platform/soc@0/3d00000.gpu");
  rig_read(100);
  assert_value("adreno0/gauge-up", 0);
  rig_change("device platform adreno /sys/devices/platform/soc@0/3d00000.gpu");
  process(1001, "job1", 8, 0);
  rig_read(100);
  assert_value(MEMORY "job1", 8);
  assert_value(MEMORY "other", 64);
}

TEST(a_cgroup_is_named_for_its_container_or_unit) {
  const char *const cases[][2] = {
      {"0::/system.slice/weston.service", "weston"},
      {"0::/system.slice/camera@front.service/worker", "camera@front"},
      {"0::/system.slice/sshd@3-10.0.0.7:22.service", "sshd"},
      {"0::/user.slice/user-1000.slice/session-4.scope", "session"},
      {"0::/user.slice/user@1000.service/app-gnome-vlc-812.scope",
       "app-gnome-vlc"},
      {"0::/system.slice/run-p812-i1112.scope", "run"},
      {"0::/system.slice/docker-" ID ".scope", "container_3f4e8a1c9b2d"},
      {"4:cpu:/\n1:name=systemd:/docker/" ID "\n0::/",
       "container_3f4e8a1c9b2d"},
      {"0::/jobs/render", "render"},
      {"0::/", "root"}};

  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    char text[PATH_SIZE];
    char name[NAME_SIZE];

    snprintf(text, sizeof text, "%s\n", cases[i][0]);
    assert_true(process_name_parse(text, true, name));
    assert_string_equal(name, cases[i][1]);
  }
}

TEST(a_name_cannot_forge_a_row_of_nvmap) {
  rig_start("jetson-processes");
  rig_change("file " NVMAP " \"CLIENT PROCESS PID SIZE\\n"
             "user                   7 9K\\ntotal 1K\\n     4242          5K\\n"
             "total                                                   5K\\n\"");
  rig_read(1);
  assert_value("tegra0/memory-process_7_9k_total_1k_", 5120);
  assert_value("tegra0/memory-process_other", 0);
  assert_value("tegra0/memory-used", 5120);
}

TEST(a_drivers_table_can_be_grouped_by_cgroup) {
  rig_start("jetson-processes");
  rig_option("ProcessesBy", "cgroup");
  rig_change("file /proc/2/stat 2 (kthreadd) S 0\n"
             "file /proc/1731/cgroup 0::/system.slice/kiosk.service\n"
             "file /proc/2210/cgroup 0::/system.slice/kiosk.service\n"
             "file /proc/4242/cgroup 0::/system.slice/detect.service");
  rig_read(1);
  assert_value("tegra0/memory-process_detect", 100000 * 1024);
  assert_value("tegra0/memory-process_kiosk", (18140 + 30000) * 1024);

  /* The kernel, and a process that has just ended. */
  assert_value("tegra0/memory-process_other", (512 + 43652) * 1024);
}

TEST(a_rocm_job_has_memory_and_no_load) {
  rig_start("amd-processes");
  rig_read(1);
  rig_read(1);
  assert_value("amd0/memory-process_ollama", 0x1p31);
  assert_label_absent("amd0/percent-process_ollama");
  assert_absent("amd0/percent-process_other");

  /* As on an APU, where its buffers are in system RAM. */
  rig_change("file /sys/class/kfd/kfd/proc/3300/vram_41921 0");
  rig_read(1);
  assert_value("amd0/memory-process_ollama", (12 + 2048) * 1024);
  assert_label_absent("amd0/percent-process_ollama");
  rig_change("remove /sys/class/kfd/kfd/proc/3300\nremove /proc/3300");
  rig_read(1);
  assert_value("amd0/percent-process_other", 0);
}

static void read_galcore(const char *clients, const char *vidmem) {
  rig_change("in /sys/kernel/debug/gc\n"
             "file clients \"PID     NAME\\n------------------------\\n%s\"\n"
             "file vidmem \"%s\"",
             clients, vidmem);
  rig_read(1);
}

#define GALCORE_ROWS "):\\n                 Current\\nAll-Types 64 99 999\\n"

TEST(galcore_has_two_headings_and_any_name) {
  rig_start("imx8-processes");
  read_galcore("7       a):\\nb\\n",
               "VidMem Usage (Process 7: a):\\nb" GALCORE_ROWS);
  assert_value("vivante0/memory-process_a___b", 64);
  read_galcore("7       c\\n8       c\\n",
               "Memory Usage (Process 7: c" GALCORE_ROWS
               "Memory Usage (Process 8: c" GALCORE_ROWS);
  assert_value("vivante0/memory-process_c", 128);
  read_galcore("", "");
  assert_value("vivante0/memory-process_other", 0);
}

TEST(a_vidmem_that_was_narrowed_to_one_process_is_withheld) {
  const char *const *texts = NAMES("VidMem Usage (Process 7: a" GALCORE_ROWS,
                                   "ERROR: process 9 not found\\n");

  for (; *texts; texts++) {
    rig_start("imx8-processes");
    read_galcore("7       a\\n8       b\\n", *texts);
    assert_label_absent("vivante0/memory-process_a");
    assert_absent("vivante0/memory-process_other");
    assert_int_equal(rig_logged("echo 0 >/sys/kernel/debug/gc/vidmem"), 1);
  }
}

TEST(etnaviv_gives_memory_and_no_load) {
  rig_start("imx8mp-etnaviv");
  rig_option("Collect", "processes");
  rig_change("in /sys/devices/platform/etnaviv/drm/renderD128\n"
             "link device /sys/devices/platform/etnaviv\n"
             "link /sys/class/drm/renderD128 "
             "/sys/devices/platform/etnaviv/drm/renderD128\n"
             "file /proc/2/stat 2 (kthreadd) S 0\ndir /proc/2/fd\n"
             "file /proc/100/comm weston");
  client_on(100, 3, 7, "drm-total-memory: 4 KiB");
  rig_read(1);
  rig_read(1);
  assert_value("vivante0/memory-process_weston", 4096);
  assert_label_absent("vivante0/percent-process_weston");
}

TEST(of_two_idle_processes_the_larger_keeps_its_place) {
  start("1");
  process(100, "applet", 1, 0);
  process(101, "model", 180, 0);
  rig_read(1);
  rig_read(1);
  assert_value(LOAD "model", 0);
  assert_label_absent(LOAD "applet");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(load_and_memory_each_have_their_top_and_the_rest_is_other),
      RIG_TEST(names_that_fold_alike_keep_series_of_their_own),
      RIG_TEST(a_pid_is_never_part_of_a_name),
      RIG_TEST(names_past_the_limit_count_as_other),
      RIG_TEST(a_name_that_is_long_gone_frees_its_place),
      RIG_TEST(new_names_come_at_most_once_in_10_minutes),
      RIG_TEST(a_cgroup_is_named_for_its_container_or_unit),
      RIG_TEST(a_name_cannot_forge_a_row_of_nvmap),
      RIG_TEST(a_drivers_table_can_be_grouped_by_cgroup),
      RIG_TEST(a_rocm_job_has_memory_and_no_load),
      RIG_TEST(galcore_has_two_headings_and_any_name),
      RIG_TEST(a_vidmem_that_was_narrowed_to_one_process_is_withheld),
      RIG_TEST(etnaviv_gives_memory_and_no_load),
      RIG_TEST(of_two_idle_processes_the_larger_keeps_its_place),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
