/* gauge-info_*, and names that end. */
#include "sources/util/label.h"
#include "tests/unit/rig.h"

#include <stdio.h>
#include <string.h>

#define MODEL "/sys/firmware/devicetree/base/model"
#define DMI "/sys/class/dmi/id"
#define UBUNTU                                                                 \
  "file /etc/os-release NAME=\"Ubuntu\"\n| ID=ubuntu\n| ID_LIKE=debian\n"      \
  "| VERSION_ID=\"20.04\""

static size_t sent_like(const char *start) {
  size_t count = 0;

  for (size_t i = 0; i < rig.values; i++)
    count += starts_with(rig.value[i].identifier, start) &&
             !isnan(rig.value[i].number);
  return count;
}

static void set_l4t(int major, const char *revision) {
  rig_change(
      "file /etc/nv_tegra_release \"# R%d (release), REVISION: %s, GCID: "
      "33958178, BOARD: t186ref, EABI: aarch64\\n\"",
      major, revision);
}

TEST(a_jetson_names_its_chip_board_and_l4t) {
  char plugin[LABEL_SIZE];
  char identifier[2 * NAME_SIZE];

  rig_start("xavier-nx-r35");
  rig_change("file " MODEL " \"NVIDIA Jetson Xavier NX Developer Kit\\0\"\n"
             "file /proc/sys/kernel/osrelease 5.10.120-tegra\n" UBUNTU);
  set_l4t(35, "4.1");
  rig_read(10);
  assert_value("tegra0/gauge-info_model_nvidia_xavier", 1);
  assert_value("tegra0/gauge-info_driver_gk20a", 1);
  assert_value("host/gauge-info_board_nvidia_jetson_xavier_nx_developer_kit",
               1);
  assert_value("host/gauge-info_release_l4t_35_4_1", 1);
  assert_value("host/gauge-info_kernel_5_10_120_tegra", 1);
  label_fold(plugin, VERSION_TEXT);
  snprintf(identifier, sizeof identifier, "host/gauge-info_plugin_%s", plugin);
  assert_value(identifier, 1);
  assert_int_equal(sent_like("host/gauge-info_"), 4);
}

TEST(other_systems_name_their_distribution) {
  static const char *const cases[][2] = {
      {UBUNTU, "ubuntu_20_04"},
      {"file /etc/os-release \"\\r\\nVERSION_ID='5.0.3'\\r\\nID=poky\"",
       "poky_5_0_3"},
      {"file /etc/os-release ID=arch\n| BUILD_ID=rolling", "arch"},
      {"file /etc/nv_tegra_release damaged\n" UBUNTU, "ubuntu_20_04"}};
  char identifier[2 * NAME_SIZE];

  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    rig_start(NULL);
    rig_change("%s", cases[i][0]);
    rig_read(10);
    snprintf(identifier, sizeof identifier, "host/gauge-info_release_%s",
             cases[i][1]);
    assert_value(identifier, 1);
  }
}

TEST(a_pc_is_named_by_dmi_but_not_by_its_placeholders) {
  rig_start(NULL);
  rig_change("file " DMI "/product_name Default string\n"
             "file " DMI "/board_name To Be Filled By O.E.M.");
  rig_read(100);
  assert_int_equal(sent_like("host/gauge-info_board"), 0);
  rig_change("file " DMI "/board_name \" 4X4-V1000 \\n\"");
  rig_read(100);
  assert_value("host/gauge-info_board_4x4_v1000", 1);
  rig_change("file " DMI "/product_name NUC11");
  rig_read(100);
  assert_value("host/gauge-info_board_nuc11", 1);
}

TEST(a_gpu_without_a_model_goes_by_its_name_on_the_bus) {
  rig_start("rk3399-panfrost");
  rig_change("file /sys/bus/platform/drivers/panfrost/ff9a0000.gpu/of_node/"
             "compatible \"rockchip,rk3399-mali\\0arm,mali-t860\\0\"");
  rig_read(10);
  assert_value("mali0/gauge-info_model_rockchip_rk3399_mali", 1);

  rig_start(NULL);
  rig_change("device pci nvidia /sys/devices/pci0000:00/0000:01:00.0\n"
             "file vendor 0x10de\nfile device 0x2335");
  rig_read(10);
  assert_value("nvidia0/gauge-info_model_pci_10de_2335", 1);
}

TEST(long_names_that_differ_only_at_the_end_stay_apart) {
#define KIT "NVIDIA Jetson Orin Nano Engineering Reference Developer Kit"
  char plain[LONG_LABEL_SIZE];
  char super[LONG_LABEL_SIZE];
  char name[NAME_SIZE];

  label_fold_long(plain, KIT);
  label_fold_long(super, KIT " Super");
  assert_string_not_equal(plain, super);
  assert_true(starts_with(plain, "nvidia_jetson_orin_nano_engineering_"));
  metric_name(name, M_INFO_RELEASE, super); /* the longest key */
  assert_string_equal(name + strlen("info_release_"), super);
}

TEST(a_release_that_ends_is_sent_once_as_0) {
  rig_start("orin-nx-r36");
  set_l4t(36, "3.0");
  rig_read(100);

  /* A file that cannot be read says nothing new. */
  rig_change("error /etc/nv_tegra_release EIO\n" UBUNTU);
  rig_read(100);
  assert_int_equal(sent_like("host/gauge-info_release"), 0);

  set_l4t(36, "4.3");
  rig_read(100);
  assert_value("host/gauge-info_release_l4t_36_3_0", 0);
  assert_value("host/gauge-info_release_l4t_36_4_3", 1);
  rig_read(100);
  assert_absent("host/gauge-info_release_l4t_36_3_0");
}

TEST(a_power_mode_that_ends_is_sent_once_as_0) {
  rig_start("nano-r32");
  rig_read(10);
  assert_value("tegra0/gauge-power_mode_maxn", 1);
  rig_change("file /var/lib/nvpmodel/status pmode:0001");
  rig_read(10);
  assert_value("tegra0/gauge-power_mode_maxn", 0);
  assert_value("tegra0/gauge-power_mode_5w", 1);
  rig_read(10);
  assert_absent("tegra0/gauge-power_mode_maxn");

  /* nvpmodel.conf has no name for this one. */
  rig_change("file /var/lib/nvpmodel/status pmode:0007");
  rig_read(10);
  assert_value("tegra0/gauge-power_mode_5w", 0);
  rig_read(10);
  assert_int_equal(sent_like("tegra0/gauge-power_mode_"), 0);
}

TEST(the_group_can_be_switched_off) {
  rig_start("nano-r32");
  rig_option("Skip", "info");
  rig_read(10);
  assert_int_equal(
      sent_like("host/gauge-info") + sent_like("tegra0/gauge-info"), 0);
  assert_int_equal(rig_opened("osrelease") + rig_opened("os-release"), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_jetson_names_its_chip_board_and_l4t),
      RIG_TEST(other_systems_name_their_distribution),
      RIG_TEST(a_pc_is_named_by_dmi_but_not_by_its_placeholders),
      RIG_TEST(a_gpu_without_a_model_goes_by_its_name_on_the_bus),
      RIG_TEST(long_names_that_differ_only_at_the_end_stay_apart),
      RIG_TEST(a_release_that_ends_is_sent_once_as_0),
      RIG_TEST(a_power_mode_that_ends_is_sent_once_as_0),
      RIG_TEST(the_group_can_be_switched_off),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
