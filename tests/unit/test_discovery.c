/* GPUs come and go, and keep their names. */
#include "tests/unit/rig.h"

#include <string.h>

static void add_card(const char *address, const char *driver, int busy) {
  rig_change("device pci %s /sys/devices/pci0000:00/%s\n"
             "file class 0x030000\nfile vendor 0x1002\n"
             "file gpu_busy_percent %d\n",
             driver, address, busy);
}

static void unbind(const char *address) {
  rig_change("remove /sys/bus/pci/drivers/amdgpu/%s", address);
}

TEST(a_machine_without_gpus_counts_zero) {
  rig_start(NULL);
  rig_change("device platform serial8250 /sys/devices/platform/serial8250");
  rig_read(10);
  rig_read(10);
  assert_value("host/count-gpus", 0);
  assert_value("host/count-npus", 0);
  assert_value("host/count-main_devices", 0);
  for (size_t i = 0; i < rig.values; i++)
    assert_true(starts_with(rig.value[i].identifier, "host/"));
  assert_string_equal(rig.log.data, "info host: no GPU found; still looking\n");
}

TEST(a_root_without_sysfs_is_warned_of) {
  rig_start(NULL);
  rig_option("Root", "/dev/");
  rig_read(10);
  rig_read(10);
  assert_string_equal(
      rig.log.data,
      "warning host: no GPU found: there is no sysfs at /dev/sys\n");
}

TEST(gpus_are_numbered_by_address_and_logged_once) {
  rig_start(NULL);
  add_card("10000:01:00.0", "amdgpu", 3);
  add_card("0000:c1:00.0", "amdgpu", 2);
  add_card("0000:0a:00.0", "amdgpu", 1);
  rig_read(10);
  rig_read(10);
  assert_value("host/count-gpus", 3);
  assert_value("amd0/percent-busy", 1);
  assert_value("amd1/percent-busy", 2);
  assert_value("amd2/percent-busy", 3);
  assert_int_equal(rig_logged(""), 3);
  assert_int_equal(rig_logged("amd1: found at 0000:c1:00.0, driver amdgpu"), 1);
}

TEST(a_late_driver_finds_its_number_free) {
  rig_start(NULL);
  add_card("0000:03:00.0", "-", 30);
  add_card("0000:04:00.0", "amdgpu", 40);
  rig_read(10);
  assert_value("host/count-gpus", 1);
  assert_absent("amd0/gauge-up");
  assert_value("amd1/percent-busy", 40);

  add_card("0000:03:00.0", "amdgpu", 30);
  rig_read(10);
  assert_value("amd0/percent-busy", 30);
  assert_value("amd1/percent-busy", 40);
}

TEST(a_platform_gpu_with_no_driver_keeps_its_number) {
  rig_start("orin-nano-r36");
  rig_change("device platform - /sys/devices/platform/7000000.gpu\n"
             "file of_node/compatible \"vendor,other\\0nvidia,ga10b\\0\"");
  rig_read(10);
  assert_value("tegra0/gauge-up", 0);
  assert_value("tegra1/gauge-up", 1);
}

TEST(a_copy_may_have_a_directory_in_place_of_the_driver_s_link) {
  rig_start(NULL);
  rig_change("in /sys/bus/platform/drivers/gk20a\nfile bind\n"
             "file module/refcnt 1\nfile 57000000.gpu/load 150");
  rig_read(10);
  assert_value("host/count-gpus", 1);
  assert_value("tegra0/percent-busy", 15);
}

TEST(other_functions_of_a_card_take_no_number) {
  rig_start(NULL);
  add_card("0000:03:00.1", "snd_hda_intel", 0);
  rig_change("file /sys/bus/pci/devices/0000:03:00.1/class 0x040300\n"
             "file /sys/bus/pci/drivers/amdgpu/new_id\n"
             "link /sys/bus/pci/drivers/amdgpu/module /sys/module/amdgpu");
  add_card("0000:04:00.0", "amdgpu", 40);
  rig_read(10);
  assert_value("host/count-gpus", 1);
  assert_value("amd0/percent-busy", 40);
}

TEST(a_gpu_that_is_plugged_in_renames_no_other) {
  rig_start(NULL);
  add_card("0000:04:00.0", "amdgpu", 40);
  for (int i = 0; i < 100; i++)
    rig_read(10);
  add_card("0000:03:00.0", "amdgpu", 30);
  rig_read(60);
  assert_value("amd0/percent-busy", 40);
  assert_value("amd1/percent-busy", 30);
}

TEST(an_unbound_gpu_is_down_and_returns_under_its_name) {
  rig_start(NULL);
  add_card("0000:03:00.0", "amdgpu", 30);
  add_card("0000:04:00.0", "amdgpu", 40);
  for (int i = 0; i < 100; i++)
    rig_read(10);
  unbind("0000:03:00.0");
  for (int i = 0; i < 3; i++) {
    rig_read(10);
    assert_value("amd0/gauge-up", 0);
    assert_absent("amd0/percent-busy");
    assert_value("amd1/percent-busy", 40);
  }
  assert_value("host/count-gpus", 1);

  add_card("0000:03:00.0", "amdgpu", 35);
  rig_read(10);
  assert_value("amd0/gauge-up", 1);
  assert_value("amd0/percent-busy", 35);
  assert_int_equal(rig_raised("failure amd0/gauge-up: down"), 1);
  assert_int_equal(rig_raised("okay amd0/gauge-up: up again"), 1);
}

TEST(the_log_tells_in_the_end_that_a_gpu_is_gone) {
  rig_start("amd-navi23");
  for (int i = 0; i < 30 || !rig_searched(); i++)
    rig_read(10);
  unbind("0000:03:00.0");
  for (int i = 0; i < 3; i++)
    rig_read(10);
  assert_int_equal(rig_raised("failure amd0/gauge-up: down"), 1);
  assert_int_equal(
      rig_logged("the device has left the bus, or its driver was unloaded"), 1);
}

/* A Jetson's thermal zone goes on answering without the GPU's driver. */
TEST(a_gpu_that_goes_between_searches_is_gone_at_once_in_one_line) {
  static const char link[] = "/sys/bus/platform/drivers/gk20a/17000000.gpu";

  rig_start("orin-nano-r36");
  for (int i = 0; i < 100; i++)
    rig_read(10);
  while (!rig_searched())
    rig_read(10);
  rig_change("remove %s", link);
  rig_read(10);
  assert_value("tegra0/gauge-up", 0);
  assert_value("host/count-gpus", 0);
  assert_int_equal(rig_logged("down: the device has left"), 1);

  rig_change("link %s /sys/devices/platform/bus@0/17000000.gpu", link);
  rig_read(10);
  assert_value("tegra0/percent-busy", 63);
  assert_int_equal(rig_logged(link), 0);

  rig_change("remove %s/load", link);
  rig_read(10);
  assert_value("tegra0/gauge-up", 1);
  assert_int_equal(rig_logged("load: no longer there"), 1);
}

TEST(a_failed_search_loses_no_gpu) {
  rig_start(NULL);
  add_card("0000:03:00.0", "amdgpu", 30);
  rig_read(10);
  rig_change("error /sys/bus/pci/drivers/radeon EIO");
  rig_read(10);
  rig_read(10);
  assert_value("amd0/percent-busy", 30);
  assert_int_equal(rig_logged("radeon: cannot be read"), 1);
}

TEST(a_calm_machine_is_searched_once_a_minute) {
  size_t searches = 0;
  size_t walks_of_the_bus = 0;

  rig_start("amd-navi23");
  for (int i = 0; i < 30; i++)
    rig_read(10);
  for (int i = 0; i < 60; i++) {
    rig_read(10);
    searches += rig_searched();
    walks_of_the_bus += rig_opened("/devices");
  }
  assert_int_equal(searches, 10);
  assert_int_equal(walks_of_the_bus, 0);
}

static void start_three(void) {
  rig_start(NULL);
  add_card("0000:03:00.0", "amdgpu", 30);
  add_card("0000:0a:00.0", "amdgpu", 40);
  add_card("0000:0b:00.0", "amdgpu", 50);
}

TEST(device_selects_by_instance_address_or_pattern) {
  start_three();
  rig_option("Device", "amd0", "0000:0B:00.0", "amd7");
  rig_read(10);
  assert_value("amd0/percent-busy", 30);
  assert_absent("amd1/gauge-up");
  assert_value("amd2/percent-busy", 50);
  assert_int_equal(rig_opened("0000:0a:00.0/gpu_busy_percent"), 0);
  assert_int_equal(rig_logged("Device \"amd7\" matches no GPU"), 1);

  start_three();
  rig_option("Device", "/^amd[02]$/");
  rig_option("IgnoreSelected", "true");
  rig_read(10);
  assert_absent("amd0/gauge-up");
  assert_value("amd1/percent-busy", 40);
  assert_absent("amd2/gauge-up");
}

TEST(an_alias_renames_one_gpu_and_never_merges_two) {
  start_three();
  rig_option("Alias", "0000:03:00.0", "left");
  rig_option("Alias", "0000:0b:00.0", "amd1");
  rig_read(10);
  assert_value("left/percent-busy", 30);
  assert_value("amd2/percent-busy", 40);
  assert_value("amd1/percent-busy", 50);
  assert_absent("amd0/gauge-up");
}

TEST(a_second_alias_for_one_gpu_is_warned_of) {
  start_three();
  rig_option("Alias", "0000:03:00.0", "left");
  rig_option("Alias", "amd0", "right");
  rig_read(10);
  assert_value("left/percent-busy", 30);
  assert_int_equal(rig_logged("\"amd0\" is ignored"), 1);
}

TEST(devices_that_are_passed_over_are_named_once_with_their_drivers) {
  rig_start("amd-navi23");
  rig_change("device pci ast /sys/devices/pci0000:00/0000:09:00.0\nfile class "
             "0x030000\nfile vendor 0x1a03\n"
             "dir drm/card7\nlink drm/card7/device "
             "/sys/devices/pci0000:00/0000:09:00.0\n"
             "link /sys/class/drm/card7 "
             "/sys/devices/pci0000:00/0000:09:00.0/drm/card7\n"
             "device pci e1000 /sys/devices/pci0000:00/0000:0a:00.0\nfile "
             "class 0x020000\n"
             "file /sys/bus/pci/devices/0000:0b:00.0/class 0x120000\n"
             "device platform rocket /sys/devices/platform/rknn\n"
             "link /sys/class/accel/accel0/device /sys/devices/platform/rknn");
  rig_read(10);
  rig_read(100);
  assert_int_equal(rig_logged("not read as GPUs"), 1);
  assert_int_equal(rig_logged("0000:09:00.0 (driver ast)"), 1);
  assert_int_equal(rig_logged("0000:0b:00.0 (no driver)"), 1);
  assert_int_equal(rig_logged("rknn (driver rocket)"), 1);
  assert_null(strstr(strstr(rig.log.data, "(driver ast)") + 1, "(driver ast)"));
  assert_int_equal(rig_logged("e1000") + rig_logged("(driver amdgpu)"), 0);
  assert_value("host/count-gpus", 1);
}

static bool is_of_the_board(const char *identifier) {
  for (const char *const *word =
           NAMES("rail_", "zone_", "-fan", "system_", "power-");
       *word; word++)
    if (strstr(identifier, *word))
      return true;
  return false;
}

static void check_board_outlives_driver(const char *board, const char *link,
                                        const char *up, bool ever_bound) {
  static struct rig_value bound[VALUES_MAX];
  size_t count = 0;

  rig_start(board);
  rig_change("file /sys/firmware/devicetree/base/compatible \"nvidia,%s\\0\"",
             strstr(board, "thor") ? "tegra264" : "other");
  rig_read(10);
  for (size_t i = 0; i < rig.values; i++)
    if (!isnan(rig.value[i].number) && is_of_the_board(rig.value[i].identifier))
      bound[count++] = rig.value[i];
  assert_true(count >= 10);

  if (!ever_bound)
    rig_restart();
  rig_change("remove %s", link);
  if (strstr(board, "thor"))
    rig_change("remove /sys/devices/pci0000:00/0000:01:00.0/gpu-gpc-0");
  for (int report = 0; report < 3; report++) {
    rig_read(10);
    assert_value(up, 0);
    assert_value("host/count-gpus", 0);
    for (size_t i = 0; i < count; i++)
      assert_value(bound[i].identifier, bound[i].number);
  }
  assert_int_equal(rig_logged(ever_bound ? "down: the device has left"
                                         : "down: it has no driver"),
                   1);
}

TEST(a_jetsons_board_is_read_without_the_gpus_driver) {
  for (int ever_bound = 0; ever_bound <= 1; ever_bound++) {
    check_board_outlives_driver("orin-nx-r36",
                                "/sys/bus/platform/drivers/gk20a/17000000.gpu",
                                "tegra0/gauge-up", ever_bound);
    check_board_outlives_driver("nano-r32",
                                "/sys/bus/platform/drivers/gk20a/57000000.gpu",
                                "tegra0/gauge-up", ever_bound);
    check_board_outlives_driver("agx-thor-r38",
                                "/sys/bus/pci/drivers/nvidia/0000:01:00.0",
                                "nvidia0/gauge-up", ever_bound);
  }
}

TEST(a_card_that_has_never_had_a_driver_sends_nothing) {
  rig_start("nvidia-pc");
  rig_change("remove /sys/bus/pci/drivers/nvidia");
  rig_read(10);
  rig_read(10);
  assert_absent("nvidia0/gauge-up");
  assert_int_equal(rig_raised("failure"), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_jetsons_board_is_read_without_the_gpus_driver),
      RIG_TEST(a_card_that_has_never_had_a_driver_sends_nothing),
      RIG_TEST(devices_that_are_passed_over_are_named_once_with_their_drivers),
      RIG_TEST(a_machine_without_gpus_counts_zero),
      RIG_TEST(a_root_without_sysfs_is_warned_of),
      RIG_TEST(gpus_are_numbered_by_address_and_logged_once),
      RIG_TEST(a_late_driver_finds_its_number_free),
      RIG_TEST(a_platform_gpu_with_no_driver_keeps_its_number),
      RIG_TEST(a_copy_may_have_a_directory_in_place_of_the_driver_s_link),
      RIG_TEST(other_functions_of_a_card_take_no_number),
      RIG_TEST(a_gpu_that_is_plugged_in_renames_no_other),
      RIG_TEST(an_unbound_gpu_is_down_and_returns_under_its_name),
      RIG_TEST(the_log_tells_in_the_end_that_a_gpu_is_gone),
      RIG_TEST(a_gpu_that_goes_between_searches_is_gone_at_once_in_one_line),
      RIG_TEST(a_failed_search_loses_no_gpu),
      RIG_TEST(a_calm_machine_is_searched_once_a_minute),
      RIG_TEST(device_selects_by_instance_address_or_pattern),
      RIG_TEST(an_alias_renames_one_gpu_and_never_merges_two),
      RIG_TEST(a_second_alias_for_one_gpu_is_warned_of),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
