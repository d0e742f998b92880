/* When the NVML and PM sampling bridges are asked, and what is believed. */
#include "tests/unit/rig.h"

#include "sources/bridge/bridge.h"

#include <stdatomic.h>
#include <string.h>

#define DEVICE "/sys/devices/pci0000:00/0000:01:00.0"
#define NVML "/bridges/nvml/0000:01:00.0"
#define CUPTI "/bridges/cupti/0000:01:00.0"
#define ORIN "/sys/devices/platform/bus@0/17000000.gpu"

static atomic_uint asked, starts;

/* No process runs here, but stopping a bridge clears `pending` all the same. */
static int counted_ask(struct machine *m, struct channel *channel,
                       const char *request, struct buffer *answer) {
  struct bridge *bridge = (struct bridge *)channel;

  if (rig_is_bridge_request(channel, request)) {
    asked++;
    starts += !bridge->process.pending;
    bridge->process.pending = true;
  }
  m = &rig.board->machine;
  return m->ask(m, channel, request, answer);
}

static void start(const char *board) {
  rig_start(board);
  rig.machine.ask = counted_ask;
  asked = starts = 0;
}

/* Since the last call. */
static unsigned requests(void) { return atomic_exchange(&asked, 0); }

static void set_power(const char *status) {
  rig_change("file " DEVICE "/power/runtime_status %s", status);
}

static void set_load(int busy) {
  rig_change("file " NVML "/sample percent-busy %d\n"
             "| percent-memory_busy %d\n| frequency-core 1000000000",
             busy, busy / 2);
}

static void set_counters(const char *bridge, int busy, int active) {
  rig_change("file %s/read percent-busy %d\n| percent-shader_active %d\n"
             "| percent-tensor_active 0",
             bridge, busy, active);
}

/* The kernel's own count of the time awake, in a 10 s interval. */
static void ramp_awake(int percent) {
  rig_change("ramp " DEVICE "/power/runtime_active_time {0+%d}\n"
             "ramp " DEVICE "/power/runtime_suspended_time {0+%d}",
             10 * percent, 1000 - 10 * percent);
}

static void start_card(const char *control) {
  start(NULL);
  rig_change("device pci nvidia " DEVICE "\nfile power/control %s\n"
             "file " NVML "/read temperature-core 40",
             control);
  set_power("active");
  set_load(0);
}

TEST(a_sleeping_card_is_idle_and_no_bridge_is_asked) {
  start_card("auto");
  rig_option("Collect", "pm_sampling");
  set_counters(CUPTI, 80, 20);
  set_power("suspended");
  rig_read(10);
  assert_int_equal(requests(), 0);
  assert_value("nvidia0/percent-busy", 0);
  assert_value("nvidia0/frequency-core", 0);
  assert_value("nvidia0/percent-shader_active", 0);
  assert_absent("nvidia0/temperature-core");
  set_power("active");
  rig_read(10);
  assert_int_equal(requests(), 3);
}

TEST(sleep_gives_no_shader_figures_to_a_card_that_never_had_any) {
  start_card("auto");
  rig_read(10);
  set_power("suspended");
  rig_read(10);
  assert_absent("nvidia0/percent-shader_active");
  set_power("active");
  set_counters(NVML, 80, 20);
  rig_read(10);
  set_power("suspended");
  rig_read(10);
  assert_value("nvidia0/percent-shader_active", 0);
}

TEST(sleep_at_the_end_of_an_interval_says_nothing_of_its_start) {
  start_card("auto");
  ramp_awake(60);
  set_counters(NVML, 80, 20);
  rig_read(10);
  set_power("suspended");
  rig_read(10);
  assert_value("nvidia0/percent-awake", 60);
  assert_absent("nvidia0/percent-shader_active");
  assert_absent("nvidia0/percent-busy");
}

TEST(an_idle_card_is_left_alone_for_longer_than_its_drivers_timer) {
  start_card("auto");
  rig_option("Collect", "pm_sampling");
  for (int i = 0; i < 10; i++)
    rig_read(1);
  assert_true(requests() > 0);
  for (int i = 0; i < 16; i++) {
    rig_read(1);
    assert_int_equal(requests(), 0);
    assert_absent("nvidia0/percent-busy");
  }
  rig_read(1);
  assert_value("nvidia0/percent-busy", 0);
  rig_read(1);
  assert_int_equal(starts, 4); /* of both bridges, twice */
}

TEST(between_rare_samples_the_bridge_stays_only_on_a_busy_card) {
  start_card("auto");
  set_load(50);
  for (int i = 0; i < 3; i++)
    rig_read(60);
  assert_int_equal(starts, 1);
  set_load(0);
  for (int i = 0; i < 3; i++)
    rig_read(60);
  assert_int_equal(starts, 3);
}

TEST(a_card_that_may_not_sleep_is_always_asked) {
  start_card("on");
  for (int i = 0; i < 15; i++) {
    rig_read(1);
    assert_value("nvidia0/percent-busy", 0);
  }
}

TEST(an_idle_gpus_zeros_stand) {
  start_card("on");
  set_counters(NVML, 0, 0);
  rig_read(10);
  assert_value("nvidia0/percent-busy", 0);
  assert_value("nvidia0/percent-memory_busy", 0);
  assert_value("nvidia0/percent-shader_active", 0);
}

TEST(a_load_of_zero_beside_working_shaders_is_withheld) {
  start_card("on");
  rig_change("file " NVML "/read percent-shader_active 5");
  rig_read(10);
  rig_read(10);
  assert_int_equal(rig_fault("nvidia0/percent-busy"), FAULT_WITHHELD);
  assert_absent("nvidia0/percent-busy");
  assert_absent("nvidia0/percent-memory_busy");
  assert_value("nvidia0/percent-shader_active", 5);
  assert_int_equal(rig_logged("no percent-busy: NVML says 0"), 1);
}

TEST(a_load_of_zero_beside_traced_kernels_is_withheld) {
  start_card("on");
  rig_option("Collect", "cuda_trace");
  rig_change(
      "file /bridges/cuda-trace/0000:01:00.0/read percent-busy_traced 90\n"
      "| percent-shader_active_estimate 15");
  rig_read(10);
  assert_absent("nvidia0/percent-busy");
  assert_absent("nvidia0/percent-shader_active_estimate");
  assert_value("nvidia0/percent-busy_traced", 90);
}

TEST(counters_of_zero_on_a_busy_gpu_are_withheld) {
  start_card("on");
  rig_option("Collect", "pm_sampling");
  set_load(90);
  set_counters(CUPTI, 0, 0);
  rig_read(10);
  assert_absent("nvidia0/percent-shader_active");
  assert_absent("nvidia0/percent-tensor_active");
  assert_absent("nvidia0/percent-busy");
  assert_value("nvidia0/percent-busy_peak", 90);
  assert_int_equal(rig_logged("the counters say 0"), 1);

  set_counters(CUPTI, 88, 1);
  rig_read(10);
  assert_value("nvidia0/percent-busy", 88);
  assert_value("nvidia0/percent-tensor_active", 0);
}

TEST(thor_gets_its_load_from_nvml) {
  start("agx-thor-r38");
  rig_read(10);
  assert_value("nvidia0/percent-busy", 37);
  set_power("suspended");
  rig_read(10);
  assert_value("nvidia0/percent-busy", 0);
  assert_absent("nvidia0/percent-memory_busy");
}

static void set_orin_active(int active) {
  rig_change(
      "file /bridges/cupti/17000000.gpu/read percent-shader_sampled 100\n"
      "| percent-shader_active %d",
      active);
}

static void start_orin(int gating, int active) {
  start(NULL);
  rig_option("Collect", "pm_sampling");
  rig_change("device platform gk20a " ORIN "\nfile load 0\n"
             "file is_railgated no\nfile gpu_powered_on on\n"
             "file railgate_enable %d\nfile railgate_delay 500\n"
             "file power/runtime_status active",
             gating);
  set_orin_active(active);
}

/* How many reads, 5 s apart, it takes until the bridge is started again. */
static int reads_until_restart(void) {
  unsigned before = starts;
  int reads = 0;

  for (; starts == before && reads < 100; reads++)
    rig_read(5);
  return reads;
}

TEST(a_jetson_that_is_gated_or_off_is_not_woken_for_its_counters) {
  start_orin(1, 50);
  rig_change("file " ORIN "/is_railgated yes");
  rig_read(10);
  assert_value("tegra0/percent-shader_active", 0);
  rig_change("file " ORIN "/is_railgated no\nfile " ORIN "/gpu_powered_on off");
  rig_read(10);
  assert_int_equal(requests(), 0);
}

TEST(an_idle_jetson_is_let_go_and_ever_more_seldom_if_it_stays_up) {
  start_orin(1, 0);
  rig_read(5);
  for (int seconds = 10; seconds <= 320; seconds *= 2)
    assert_int_equal(reads_until_restart(), seconds / 5);
  assert_int_equal(reads_until_restart(), 320 / 5);

  rig_change("file " ORIN "/is_railgated yes");
  rig_read(5);
  rig_change("file " ORIN "/is_railgated no");
  assert_int_equal(reads_until_restart(), 1);
  assert_int_equal(reads_until_restart(), 10 / 5);
}

TEST(a_working_jetson_is_not_let_go) {
  start_orin(1, 0);
  for (int i = 0; i < 10; i++) {
    set_orin_active(i % 2);
    rig_read(5);
  }
  assert_int_equal(starts, 1);
}

TEST(a_jetson_that_never_gates_is_not_let_go) {
  start_orin(0, 0);
  for (int i = 0; i < 10; i++)
    rig_read(5);
  assert_int_equal(starts, 1);
}

TEST(a_bridge_that_is_still_starting_is_not_taken_for_idle) {
  start_orin(1, 0);
  rig_change("file /bridges/cupti/17000000.gpu/read count-shader_cores 8");
  for (int i = 0; i < 10; i++)
    rig_read(5);
  assert_int_equal(starts, 1);
}

TEST(a_sleeping_card_gives_no_zeros_for_a_bridge_that_is_not_installed) {
  start_card("auto");
  rig_option("Collect", "pm_sampling");
  set_power("suspended");
  rig_read(10);
  assert_value("nvidia0/percent-busy", 0);
  assert_absent("nvidia0/percent-shader_active");

  rig_change("remove /bridges");
  rig_read(10);
  assert_absent("nvidia0/percent-busy");
  assert_absent("nvidia0/frequency-core");
  assert_int_equal(rig_logged("the nvml bridge is not installed"), 1);
}

TEST(a_chip_without_pm_sampling_is_never_asked_and_gives_no_zeros) {
  start("xavier-nx-r35");
  rig_option("Collect", "pm_sampling");
  rig_change("file /bridges/cupti/17000000.gv11b/read percent-shader_active 5");
  for (int gated = 1; gated >= 0; gated--) {
    rig_change("file /sys/bus/platform/devices/17000000.gv11b/is_railgated %s",
               gated ? "yes" : "no");
    rig_read(10);
    assert_absent("tegra0/percent-shader_active");
  }
  assert_int_equal(requests(), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_sleeping_card_is_idle_and_no_bridge_is_asked),
      RIG_TEST(sleep_gives_no_shader_figures_to_a_card_that_never_had_any),
      RIG_TEST(sleep_at_the_end_of_an_interval_says_nothing_of_its_start),
      RIG_TEST(an_idle_card_is_left_alone_for_longer_than_its_drivers_timer),
      RIG_TEST(between_rare_samples_the_bridge_stays_only_on_a_busy_card),
      RIG_TEST(a_card_that_may_not_sleep_is_always_asked),
      RIG_TEST(an_idle_gpus_zeros_stand),
      RIG_TEST(a_load_of_zero_beside_working_shaders_is_withheld),
      RIG_TEST(a_load_of_zero_beside_traced_kernels_is_withheld),
      RIG_TEST(counters_of_zero_on_a_busy_gpu_are_withheld),
      RIG_TEST(thor_gets_its_load_from_nvml),
      RIG_TEST(a_jetson_that_is_gated_or_off_is_not_woken_for_its_counters),
      RIG_TEST(an_idle_jetson_is_let_go_and_ever_more_seldom_if_it_stays_up),
      RIG_TEST(a_working_jetson_is_not_let_go),
      RIG_TEST(a_jetson_that_never_gates_is_not_let_go),
      RIG_TEST(a_bridge_that_is_still_starting_is_not_taken_for_idle),
      RIG_TEST(
          a_sleeping_card_gives_no_zeros_for_a_bridge_that_is_not_installed),
      RIG_TEST(a_chip_without_pm_sampling_is_never_asked_and_gives_no_zeros),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
