/* The XGMI events of a Vega 20, with perf_event_open played by the test.
 * tests/system/test_amd.py has the kernel's own. */
#include "tests/unit/rig.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CARD "/sys/devices/pci0000:00/0000:03:00.0"
#define PMUS "/sys/bus/event_source/devices/"
#define LINK "amd0/gauge-xgmi_link"
#define LINK0_CONFIG UINT64_C(0x0200000000024607)

static struct {
  int refusal;
  uint64_t count, enabled, running; /* count is for LINK0_CONFIG alone */
  int end[256];                     /* of each event's socket */
  size_t opened, most_open;
} kernel;

static size_t open_events(void) {
  size_t count = 0;

  for (size_t i = 0; i < kernel.opened; i++)
    count +=
        recv(kernel.end[i], &(char){0}, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN;
  return count;
}

/* Every other event counts its own config, which shows what that was. */
long __wrap_syscall(long number, const struct perf_event_attr *attr, int pid);
long __wrap_syscall(long number, const struct perf_event_attr *attr, int pid) {
  uint64_t turn[] = {attr->config == LINK0_CONFIG ? kernel.count
                                                  : attr->config & 0xffffff,
                     kernel.enabled, kernel.running};
  int ends[2];

  errno = kernel.refusal;
  if (errno || number != SYS_perf_event_open || pid != -1 ||
      attr->read_format !=
          (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING) ||
      socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 ||
      write(ends[0], turn, sizeof turn) != sizeof turn)
    return -1;
  kernel.end[kernel.opened++] = ends[0];
  if (open_events() > kernel.most_open)
    kernel.most_open = open_events();
  return ends[1];
}

static int stop(void **state) {
  rig_stop(state);
  assert_int_equal(open_events(), 0);
  while (kernel.opened)
    close(kernel.end[--kernel.opened]);
  return 0;
}

static void add_pmu(const char *name) {
  rig_change("in " PMUS "%s\nfile type %d\n"
             "file format/event config:0-7\nfile format/instance config:8-15\n"
             "file format/umask config:16-23\nfile format/type config:56-63",
             name, PERF_TYPE_SOFTWARE);
}

static void start(void) {
  rig_start(NULL);
  rig.real_channels = true;
  rig_option("Collect", "xgmi_events");
  rig_change("device pci amdgpu " CARD "\ndir drm/card3\n"
             "file gpu_busy_percent 9\nfile power/runtime_status active");
  add_pmu("amdgpu_3");
  for (int link = 0; link < 2; link++)
    rig_change("file " PMUS "amdgpu_3/events/xgmi_link%d_data_outbound "
               "event=0x7,instance=0x4%d,umask=0x2,type=0x2",
               link, 6 + link);
  kernel.refusal = 0;
  kernel.most_open = 0;
  kernel.count = 1000;
  kernel.enabled = kernel.running = 1000000000;
}

static void add_fabric(void) {
  add_pmu("amdgpu_df_3");
  for (int link = 0; link < 2; link++)
    rig_change("in " PMUS "amdgpu_df_3/events\n"
               "file cake%d_pcsout_txdata event=0x7,instance=0x4%d,umask=0x2\n"
               "file cake%d_pcsout_txmeta event=0x7,instance=0x4%d,umask=0x4\n"
               "file cake%d_ftiinstat_reqalloc "
               "event=0xb,instance=0x4%d,umask=0x4\n"
               "file cake%d_ftiinstat_rspalloc "
               "event=0xb,instance=0x4%d,umask=0x8",
               link, 6 + link, link, 6 + link, link, 6 + link, link, 6 + link);
}

/* What the kernel counts from one read is sent by the next. */
static void read_twice(void) {
  rig_read(10);
  rig_read(10);
}

TEST(a_beat_is_32_bytes) {
  start();
  rig_read(10);
  assert_absent(LINK "0_tx_bytes_per_second");
  rig_read(10);
  assert_value(LINK "0_tx_bytes_per_second", 32 * 1000);
  assert_value(LINK "1_tx_bytes_per_second", 32 * 0x024707);
}

TEST(a_rate_is_over_the_time_with_a_counter) {
  start();
  kernel.running = kernel.enabled / 4;
  read_twice();
  assert_value(LINK "0_tx_bytes_per_second", 4 * 32 * 1000);
  kernel.running = 0;
  read_twice();
  assert_absent(LINK "0_tx_bytes_per_second");
}

TEST(ten_events_take_turns_on_four_counters) {
  start();
  add_fabric();
  read_twice();
  assert_value(LINK "0_tx_bytes_per_second", 32 * 1000);
  assert_value(LINK "0_beats_per_second", 0x024607);
  assert_value(LINK "1_beats_per_second", 0x024707);
  rig_read(10);
  assert_absent(LINK "0_tx_bytes_per_second");
  assert_value(LINK "0_nops_per_second", 0x044607);
  assert_value(LINK "1_nops_per_second", 0x044707);
  assert_value(LINK "0_requests_per_second", 0x04460b);
  assert_value(LINK "1_requests_per_second", 0x04470b);
  rig_read(10);
  assert_value(LINK "0_responses_per_second", 0x08460b);
  assert_value(LINK "1_responses_per_second", 0x08470b);
  assert_value(LINK "0_tx_bytes_per_second", 32 * 1000);
  assert_int_equal(kernel.most_open, 4);
}

TEST(a_count_that_has_wrapped_gives_no_spike) {
  start();
  kernel.count = (uint64_t)-5000;
  read_twice();
  assert_absent(LINK "0_tx_bytes_per_second");
  assert_int_equal(rig_logged("warning"), 0);
}

TEST(a_refusal_is_told_once_and_need_not_last) {
  start();
  add_fabric();
  kernel.refusal = EACCES;
  for (int i = 0; i < 10; i++)
    rig_read(10);
  assert_int_equal(rig_fault(LINK "0_nops_per_second"), FAULT_DENIED);
  assert_int_equal(rig_logged("CAP_PERFMON"), 1);
  assert_value("amd0/percent-busy", 9);
  kernel.refusal = 0;
  read_twice();
  assert_value(LINK "0_tx_bytes_per_second", 32 * 1000);
}

TEST(no_event_stays_open_on_a_sleeping_card) {
  start();
  read_twice();
  assert_int_equal(open_events(), 2);
  rig_change("file " CARD "/power/runtime_status suspended");
  rig_read(10);
  assert_int_equal(open_events(), 0);
  assert_value(LINK "0_tx_bytes_per_second", 0);
}

TEST(a_description_that_makes_no_sense_costs_that_event) {
  for (const char *const *terms =
           NAMES("event=0x100", "event", "event=7;umask=2", "colour=0x1");
       *terms; terms++) {
    start();
    rig_change("file " PMUS "amdgpu_3/events/xgmi_link0_data_outbound %s",
               *terms);
    read_twice();
    assert_absent(LINK "0_tx_bytes_per_second");
    assert_value(LINK "1_tx_bytes_per_second", 32 * 0x024707);
  }
}

TEST(another_kernels_pmu_number_is_not_opened) {
  start();
  rig_change("file " PMUS "amdgpu_3/type 4");
  read_twice();
  assert_int_equal(kernel.opened, 0);
  assert_int_equal(rig_logged("is not the running kernel's"), 1);
}

TEST(a_board_can_hold_an_event) {
  start();
  rig.real_channels = false;
  rig_change("in /perf/amdgpu_3/xgmi_link0_data_outbound\n"
             "file start\nfile stop 500 250000000");
  read_twice();
  assert_value(LINK "0_tx_bytes_per_second", 32 * 500 / 0.25);
  assert_absent(LINK "1_tx_bytes_per_second");
  assert_int_equal(kernel.opened, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_teardown(a_beat_is_32_bytes, stop),
      cmocka_unit_test_teardown(a_board_can_hold_an_event, stop),
      cmocka_unit_test_teardown(a_rate_is_over_the_time_with_a_counter, stop),
      cmocka_unit_test_teardown(ten_events_take_turns_on_four_counters, stop),
      cmocka_unit_test_teardown(a_count_that_has_wrapped_gives_no_spike, stop),
      cmocka_unit_test_teardown(a_refusal_is_told_once_and_need_not_last, stop),
      cmocka_unit_test_teardown(no_event_stays_open_on_a_sleeping_card, stop),
      cmocka_unit_test_teardown(
          a_description_that_makes_no_sense_costs_that_event, stop),
      cmocka_unit_test_teardown(another_kernels_pmu_number_is_not_opened, stop),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
