/* Finding a GPU's zones, cooling device and clock under any vendor's names. */
#include "tests/unit/rig.h"

#include <stdio.h>

#define GPU "/sys/devices/platform/ff9a0000.gpu"
#define THERMAL "/sys/class/thermal"
#define CLK "/sys/kernel/debug/clk"

static void start(void) {
  rig_start(NULL);
  rig_change("device platform lima " GPU "\nfile power/runtime_status active");
}

/* Zone N is at 40 + N degrees. */
static void add_zones(const char *const *types) {
  for (int i = 0; types[i]; i++)
    rig_change("in " THERMAL "/thermal_zone%d\nfile type %s\nfile temp %d", i,
               types[i], 1000 * (40 + i));
}

static void read_zones(const char *const *types) {
  start();
  add_zones(types);
  rig_read(10);
}

static size_t zones_sent(void) {
  size_t count = 0;

  for (size_t i = 0; i < rig.values; i++)
    count += rig.value[i].metric == M_TEMPERATURE_ZONE;
  return count;
}

TEST(a_gpu_zone_is_found_in_any_spelling) {
  const char *const *type =
      NAMES("gpu-thermal", "gpu_thermal", "gpu_thermal_zone", "thermal_gpu",
            "GPU-therm", "gpu", "gpu0-thermal", "gpu-thermal0", "gpuss-0-usr",
            "gpu-0-0-thermal", "g3d-thermal", "G3D", "mtktsgpu");

  for (; *type; type++) {
    read_zones(NAMES("cpu-thermal", *type));
    assert_value("mali0/temperature-core", 41);
    assert_int_equal(zones_sent(), 0);
  }
}

TEST(of_several_gpu_zones_the_first_by_name_is_the_core) {
  read_zones(NAMES("gpuss-10-thermal", "gpuss-2-thermal", "gpu-skin-avg-step"));
  assert_value("mali0/temperature-core", 41);
  assert_value("mali0/temperature-zone_gpuss_10_thermal", 40);
  assert_int_equal(zones_sent(), 1);

  read_zones(NAMES("gpu-bottom-thermal", "gpu-top-thermal"));
  assert_value("mali0/temperature-core", 41);

  read_zones(NAMES("gpu1-thermal", "gpu-thermal"));
  assert_value("mali0/temperature-core", 41);
}

TEST(without_a_gpu_zone_the_chips_zone_keeps_its_own_name) {
  const struct {
    const char *const *types;
    const char *sent; /* the second of them */
  } chips[] = {
      {NAMES("main1-thermal", "main0-thermal"), "main0_thermal"},
      {NAMES("wkup0-thermal", "main0-thermal"), "main0_thermal"},
      {NAMES("pf53-soc-thermal", "a55-thermal", "ana-thermal"), "a55_thermal"},
      {NAMES("ddr-thermal", "cluster-thermal"), "cluster_thermal"},
      {NAMES("sensor2-thermal", "sensor1-thermal"), "sensor1_thermal"},
      {NAMES("battery", "Some New Chip"), "some_new_chip"},
  };

  for (size_t i = 0; i < COUNT_OF(chips); i++) {
    char identifier[2 * NAME_SIZE];

    snprintf(identifier, sizeof identifier, "mali0/temperature-zone_%s",
             chips[i].sent);
    read_zones(chips[i].types);
    assert_value(identifier, 41);
    assert_int_equal(zones_sent(), 1);
    assert_absent("mali0/temperature-core");
  }
}

TEST(a_zone_off_the_chip_is_never_sent) {
  read_zones(
      NAMES("pmic-thermal", "battery-thermal", "skin-thermal", "acpitz"));
  assert_int_equal(zones_sent(), 0);
}

static void add_cooling(int number, const char *type, int max_state,
                        int state) {
  rig_change("in " THERMAL "/cooling_device%d\nfile type %s\n"
             "file max_state %d\nfile cur_state %d",
             number, type, max_state, state);
}

static void bind_cooling(int zone, int cooling) {
  rig_change("in " THERMAL "/thermal_zone%d\nfile cdev0_weight 0\n"
             "link cdev0 " THERMAL "/cooling_device%d",
             zone, cooling);
}

/* As on Amlogic's G12 chips. */
TEST(the_zone_that_throttles_the_gpu_is_sent) {
  start();
  add_zones(NAMES("cpu-thermal", "ddr-thermal", "vpu-thermal"));
  add_cooling(0, "cpufreq-cpu0", 5, 0);
  add_cooling(1, "devfreq-ff9a0000.gpu", 5, 2);
  bind_cooling(1, 1);
  bind_cooling(2, 0);
  rig_read(10);
  assert_value("mali0/temperature-zone_ddr_thermal", 41);
  assert_value("mali0/temperature-zone_cpu_thermal", 40);
  assert_int_equal(zones_sent(), 2);
  assert_value("mali0/percent-throttled", 100);
  assert_value("mali0/gauge-throttled_thermal", 1);
}

TEST(of_two_gpus_each_gets_the_zone_that_is_bound_to_it) {
  rig_start(NULL);
  rig_change("device platform powervr /sys/devices/platform/18000000.gpu\n"
             "device platform powervr /sys/devices/platform/19000000.gpu");
  add_zones(NAMES("gpu0-thermal", "gpu1-thermal"));
  add_cooling(0, "devfreq-19000000.gpu", 3, 0);
  bind_cooling(0, 0);
  rig_read(10);
  assert_value("powervr1/temperature-core", 40);
  assert_absent("powervr0/temperature-core");
}

/* As in Rockchip's kernels up to 5.10. */
static void read_unnamed_cooling(const char *memory_clocks) {
  start();
  rig_change("file " GPU "/devfreq/ff9a0000.gpu/available_frequencies 1 2 3\n"
             "in /sys/class/devfreq\n"
             "link ff9a0000.gpu " GPU "/devfreq/ff9a0000.gpu\n"
             "file dmc/available_frequencies %s",
             memory_clocks);
  add_cooling(0, "thermal-devfreq-0", 1, 0);
  add_cooling(1, "thermal-devfreq-1", 2, 1);
  rig_read(10);
}

TEST(an_unnamed_cooling_device_is_told_by_its_number_of_states) {
  read_unnamed_cooling("1 2");
  assert_value("mali0/percent-throttled", 100);
  read_unnamed_cooling("4 5 6");
  assert_absent("mali0/percent-throttled");
  assert_absent("mali0/gauge-throttled_thermal");
}

TEST(throttling_between_two_samples_sets_the_reason) {
  start();
  add_cooling(0, "devfreq-ff9a0000.gpu", 1, 0);
  rig_change("in " THERMAL "/cooling_device0\n"
             "ramp stats/time_in_state_ms state0\t{0+990}\n| state1\t{0+10}");
  rig_read(10);
  assert_value("mali0/gauge-throttled_thermal", 0);
  rig_read(10);
  assert_value("mali0/percent-throttled", 1);
  assert_value("mali0/gauge-throttled_thermal", 1);
}

/* Clock N runs at N + 1 Hz. */
static void read_clocks(const char *const *names) {
  for (int i = 0; names[i]; i++)
    rig_change("file " CLK "/%s/clk_rate %d", names[i], i + 1);
  rig_read(10);
}

TEST(a_clock_is_found_by_name_if_only_one_name_fits) {
  const char *const *name =
      NAMES("gpu", "clk_gpu", "gpu-core-clk", "3dge", "mali");

  for (; *name; name++) {
    start();
    read_clocks(NAMES("bus-gpu", *name, "pll-gpu", "aclk_gpu", "mali_0_div"));
    assert_value("mali0/frequency-core", 2);
  }
  start();
  read_clocks(NAMES("gpu", "gpu_k"));
  assert_absent("mali0/frequency-core");
}

TEST(a_ti_clock_is_named_by_the_device_tree) {
  start();
  rig_change("hex " GPU "/of_node/clocks 00000002 000000bb 00000000");
  read_clocks(NAMES("clk:186:0", "clk:187:0", "clk:187:1"));
  assert_value("mali0/frequency-core", 2);
}

TEST(a_rate_of_0_is_not_a_clock) {
  start();
  rig_change("file " CLK "/gpu/clk_rate 0");
  rig_read(10);
  assert_int_equal(rig_fault("mali0/frequency-core"), FAULT_BUSY);
}

TEST(a_sleeping_clock_is_0_only_if_it_has_a_file) {
  start();
  rig_change("file " GPU "/power/runtime_status suspended");
  rig_read(10);
  assert_absent("mali0/frequency-core");

  start();
  rig_change("file " GPU "/power/runtime_status suspended");
  read_clocks(NAMES("gpu"));
  assert_value("mali0/frequency-core", 0);
  assert_int_equal(rig_opened("clk_rate"), 0);
}

TEST(cache_does_not_make_shared_memory_full) {
  start();
  rig_change("file /proc/meminfo MemTotal: 1000 kB\n| MemFree: 10 kB\n"
             "| MemAvailable: 750 kB\n| Cached: 800 kB");
  rig_read(10);
  assert_value("mali0/percent-memory_full", 25);

  rig_change("file /proc/meminfo MemTotal: 1000 kB\n| MemFree: 10 kB");
  rig_read(10);
  assert_absent("mali0/percent-memory_full");
}

/* Two unnamed cooling devices in one zone. Only the second has as many states
 * as the GPU has clocks. */
static void start_with_shared_zone(const char *type) {
  rig_start(NULL);
  rig_change("device platform panfrost /sys/devices/platform/ff9a0000.gpu\n"
             "file power/runtime_status active\n"
             "file devfreq/ff9a0000.gpu/available_frequencies 200 400 800\n"
             "link /sys/class/devfreq/ff9a0000.gpu "
             "/sys/devices/platform/ff9a0000.gpu/devfreq/ff9a0000.gpu\n"
             "in /sys/class/thermal\n"
             "file thermal_zone0/type %s\nfile thermal_zone0/temp 41000",
             type);
  for (int i = 0; i < 2; i++)
    rig_change("in /sys/class/thermal/cooling_device%d\n"
               "file type thermal-devfreq-%d\nfile cur_state %d\n"
               "file max_state %d\n"
               "link ../thermal_zone0/cdev%d ../cooling_device%d",
               i, i, i, 3 - i, i, i);
}

TEST(another_devices_cooling_in_the_same_zone_is_not_the_gpus) {
  start_with_shared_zone("gpu-thermal");
  rig_read(1);
  assert_value("mali0/percent-throttled", 100);

  start_with_shared_zone("soc-thermal");
  rig_option("ThermalZone", "soc-thermal");
  rig_read(1);
  assert_value("mali0/percent-throttled", 100);

  start_with_shared_zone("soc-thermal");
  rig_option("ThermalZone", "soc-thermal");
  rig_change("file /sys/class/thermal/cooling_device1/max_state 7");
  rig_read(1);
  assert_absent("mali0/percent-throttled");
}

TEST(an_unnamed_cooling_device_leads_to_its_zone) {
  start_with_shared_zone("ddr-thermal");
  rig_change("in /sys/class/thermal/thermal_zone1\n"
             "file type cpu-thermal\nfile temp 50000");
  rig_read(1);
  assert_value("mali0/temperature-zone_ddr_thermal", 41);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_gpu_zone_is_found_in_any_spelling),
      RIG_TEST(of_several_gpu_zones_the_first_by_name_is_the_core),
      RIG_TEST(without_a_gpu_zone_the_chips_zone_keeps_its_own_name),
      RIG_TEST(a_zone_off_the_chip_is_never_sent),
      RIG_TEST(the_zone_that_throttles_the_gpu_is_sent),
      RIG_TEST(of_two_gpus_each_gets_the_zone_that_is_bound_to_it),
      RIG_TEST(an_unnamed_cooling_device_is_told_by_its_number_of_states),
      RIG_TEST(throttling_between_two_samples_sets_the_reason),
      RIG_TEST(a_clock_is_found_by_name_if_only_one_name_fits),
      RIG_TEST(a_ti_clock_is_named_by_the_device_tree),
      RIG_TEST(a_rate_of_0_is_not_a_clock),
      RIG_TEST(a_sleeping_clock_is_0_only_if_it_has_a_file),
      RIG_TEST(cache_does_not_make_shared_memory_full),
      RIG_TEST(another_devices_cooling_in_the_same_zone_is_not_the_gpus),
      RIG_TEST(an_unnamed_cooling_device_leads_to_its_zone),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
