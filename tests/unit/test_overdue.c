/* Whatever hangs costs only what it reads, and the log says so once. */
#include "tests/unit/rig.h"

#include <unistd.h>

#define CARD "/sys/devices/pci0000:00/0000:03:00.0"
#define RAIL "/sys/class/hwmon/hwmon0/curr2_input"

/* Waiting for a hang takes real time, so the timeout is short meanwhile. */
static void hang(const char *path) {
  rig.options.timeout = 0.05;
  rig_change("block %s", path);
}

/* A worker that is overdue is not waited for, so it needs a moment. */
static void read_until_sent(const char *identifier) {
  rig.options.timeout = 5;
  for (int tries = 0; tries < 3000; tries++) {
    rig_read(0.25);
    if (!isnan(rig_number(identifier)))
      return;
    usleep(10000);
  }
  fail_msg("%s is not sent:\n%s", identifier, rig.log.data);
}

TEST(a_reader_that_is_often_late_takes_three_lines) {
  rig_start("orin-nx-r36");
  read_until_sent("tegra0/power-shared");
  for (int i = 0; i < 3; i++) {
    hang(RAIL);
    rig_read(10);
    assert_absent("tegra0/power-shared");
    rig_change("mend " RAIL);
    read_until_sent("tegra0/power-shared");
  }
  assert_int_equal(rig_logged("jetson-rails: a read has not returned"), 2);
  assert_int_equal(rig_logged("jetson-rails: answers again"), 1);
  assert_int_equal(rig_logged("it comes and goes"), 1);
}

TEST(a_slow_reader_is_overdue_after_30_seconds) {
  const char *value = "amd0/gauge-pcie_rx_bytes_per_second_estimate";

  rig_start("amd-navi23");
  rig_option("Collect", "pcie_bw");
  rig_change("file " CARD "/pcie_bw 1 1 256");
  read_until_sent(value);
  hang(CARD "/pcie_bw");
  rig_read(1);
  rig_read(29);
  assert_absent(value);
  assert_int_equal(rig_logged("pcie_bw"), 0);
  rig_read(2);
  assert_int_equal(rig_logged("warning amd0: pcie_bw: a read has not"), 1);

  /* What it brings at last is stale. */
  rig_change("mend " CARD "/pcie_bw");
  rig.options.timeout = 5;
  collector_wait_for_slow(rig.collector, rig.options.timeout);
  rig_read(10);
  assert_absent(value);
  read_until_sent(value);
  assert_int_equal(rig_logged("pcie_bw: answers again"), 1);
}

TEST(known_gpus_carry_on_beside_a_stuck_search) {
  rig_start("amd-navi23");
  rig_read(10);
  hang("/sys/bus/pci/drivers/radeon");
  rig_read(10);
  read_until_sent("amd0/percent-busy");
  rig_read(10);
  assert_value("amd0/percent-busy", 42);
  assert_value("host/count-gpus", 1);
  assert_int_equal(rig_logged("the search for GPUs is stuck"), 1);

  rig_change("mend /sys/bus/pci/drivers/radeon\n"
             "device pci amdgpu /sys/devices/pci0000:00/0000:04:00.0\n"
             "file gpu_busy_percent 7");
  read_until_sent("amd1/percent-busy");
}

static void add_busy_gpu(const char *driver, const char *address, unsigned pid,
                         unsigned minor) {
  rig_change("device pci %s /sys/devices/pci0000:00/%s\n"
             "file power/runtime_status active\n"
             "file gpu_busy_percent 45\n"
             "dir drm/renderD%u\n"
             "file /proc/%u/comm client\n"
             "link /proc/%u/fd/4 /dev/dri/renderD%u\n"
             "ramp /proc/%u/fdinfo/4 pos: 0\n"
             "| drm-driver: %s\n"
             "| drm-client-id: %u\n"
             "| drm-pdev: %s\n"
             "| drm-engine-render: {0+450000000} ns",
             driver, address, minor, pid, pid, minor, pid, driver, pid,
             address);
}

static void hang_one_of_two(const char *driver, const char *first,
                            const char *second) {
  rig_start(NULL);
  rig_option("Collect", "processes");
  rig_change("file /proc/2/stat 2 (kthreadd) S 0\ndir /proc/2/fd");
  add_busy_gpu(driver, "0000:00:02.0", 100, 128);
  add_busy_gpu(driver, "0000:03:00.0", 200, 129);
  read_until_sent(second);
  rig.options.timeout = 0.5;
  rig_change("block /proc/200/fdinfo/4");
  rig_read(1);
  rig.options.timeout = 5;
  rig_read(1);
  rig_read(1);
  assert_value(first, 45);
  assert_absent(second);
  rig_change("mend /proc/200/fdinfo/4");
  read_until_sent(second);
}

TEST(a_gpu_whose_clients_hang_does_not_take_the_load_of_another) {
  hang_one_of_two("i915", "intel0/percent-busy", "intel1/percent-busy");
}

TEST(a_gpu_whose_clients_hang_does_not_take_the_processes_of_another) {
  hang_one_of_two("amdgpu", "amd0/percent-process_client",
                  "amd1/percent-process_client");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_reader_that_is_often_late_takes_three_lines),
      RIG_TEST(a_slow_reader_is_overdue_after_30_seconds),
      RIG_TEST(known_gpus_carry_on_beside_a_stuck_search),
      RIG_TEST(a_gpu_whose_clients_hang_does_not_take_the_load_of_another),
      RIG_TEST(a_gpu_whose_clients_hang_does_not_take_the_processes_of_another),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
