/* Naming a process for its script or its container. */
#include "tests/unit/clients.h"

#include <string.h>

#define MEMORY "adreno0/memory-process_"
#define DOCKER "/var/lib/docker/containers/"

static void start(const char *by) {
  start_without_clients("rb5-msm");
  rig_option("Collect", "processes");
  rig_option("ProcessesBy", by);
}

static void process(unsigned pid, unsigned bytes) {
  char keys[NAME_SIZE];

  snprintf(keys, sizeof keys, "drm-total-memory: %u", bytes);
  client_on(pid, 3, pid, keys);
  rig_change("file /proc/%u/comm python3", pid);
}

/* The container's id is its number, written with 64 digits. */
static void in_docker(unsigned pid, unsigned container, const char *name) {
  rig_change("file /proc/%u/cgroup 0::/system.slice/docker-%064u.scope\n"
             "file " DOCKER "%064u/config.v2.json {\"Name\":\"/%s\"}",
             pid, container, container, name);
}

TEST(a_container_and_a_program_of_one_name_are_kept_apart) {
  start("container");
  process(100, 8);
  process(101, 4);
  process(102, 2);
  process(103, 1);
  in_docker(100, 1, "python3");
  in_docker(101, 1, "python3");
  rig_change("file /proc/103/cmdline \"python3\\0detect.py\\0\"");
  rig_read(1);
  assert_value(MEMORY "python3", 12);
  assert_value(MEMORY "python3_2", 2);
  assert_value(MEMORY "detect_py", 1);
}

TEST(a_view_can_have_a_row_for_each_process_without_limit) {
  start("name");
  rig.options.settings.processes_with_pid = true;
  rig.options.settings.top_processes = 256;
  for (unsigned pid = 100; pid < 100 + 257; pid++)
    process(pid, pid);
  rig_read(1);
  assert_value(MEMORY "101_python3", 101);
  assert_value(MEMORY "356_python3", 356);
  assert_value(MEMORY "other", 100);
  process(900, 900);
  rig_read(1);
  assert_value(MEMORY "900_python3", 900);
  assert_value(MEMORY "other", 100 + 101);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_container_and_a_program_of_one_name_are_kept_apart),
      RIG_TEST(a_view_can_have_a_row_for_each_process_without_limit),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
