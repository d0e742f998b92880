/* A registration that lacks something is refused at start, by name. */
#include "tests/unit/rig.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEVICE "/sys/devices/platform/toy"

static void emit_ten(struct reader_ctx *ctx) { emit(ctx, M_BUSY, 10); }
static void emit_twenty(struct reader_ctx *ctx) { emit(ctx, M_BUSY, 20); }

static const struct driver toy = {
    .family = "toy", .kind = DEVICE_GPU, .bus = "platform", .name = "toy"};

static const struct reader primary = {.name = "toy-main",
                                      .drivers = NAMES("toy"),
                                      .metrics = METRICS(M_BUSY),
                                      .priority = PRIORITY_CLIENTS,
                                      .primary = true,
                                      .read = emit_ten};

/* Nothing can be unregistered, so each case runs in a child process. */
static bool is_refused(const struct driver *driver, const struct reader *first,
                       const struct reader *second, const char *message) {
  char error_text[MESSAGE_SIZE];
  int status;
  pid_t child = fork();

  if (child == 0) {
    driver_register(driver);
    reader_register(first);
    if (second)
      reader_register(second);
    _exit(registry_check(error_text) || !strstr(error_text, message));
  }
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST(the_families_and_a_complete_registration_pass) {
  char error_text[MESSAGE_SIZE];

  assert_true(registry_check(error_text));
  assert_false(is_refused(&toy, &primary, NULL, ""));
}

#define assert_reader_needs(member, value, message)                            \
  do {                                                                         \
    struct reader reader = primary;                                            \
    reader.member = value;                                                     \
    assert_true(is_refused(&toy, &reader, NULL, message));                     \
  } while (0)

TEST(an_incomplete_reader_is_named) {
  assert_reader_needs(primary, false,
                      "DRIVER toy needs exactly one READER with .primary");
  assert_reader_needs(priority, 0, "READER toy-main needs .priority");
  assert_reader_needs(metrics, NULL, "READER toy-main needs .metrics");
  assert_reader_needs(read, NULL, "READER toy-main needs .read or .sample");
  assert_reader_needs(drivers, NAMES("tyo"), "READER toy-main needs .drivers");
  assert_reader_needs(drivers, NULL, "READER toy-main needs .drivers");
  assert_reader_needs(name, NULL, "READER (unnamed) needs .name");
  assert_reader_needs(slow, true, "because it is primary");
}

TEST(an_incomplete_driver_is_named) {
  struct driver no_kind = toy, bad_bus = toy, bad_family = toy;

  no_kind.kind = 0;
  bad_bus.bus = "usb";
  bad_family.family = "Toy";
  assert_true(is_refused(&no_kind, &primary, NULL, "DRIVER toy needs .kind"));
  assert_true(is_refused(&bad_bus, &primary, NULL, "DRIVER toy needs .bus"));
  assert_true(
      is_refused(&bad_family, &primary, NULL, "DRIVER toy needs .family"));
  bad_family.family = "toy2";
  assert_true(is_refused(&bad_family, &primary, NULL, "not end in a digit"));
}

TEST(two_readers_of_one_metric_need_different_priorities) {
  struct reader second = primary;

  second.name = "toy-other";
  second.primary = false;
  assert_true(is_refused(&toy, &primary, &second, "both give percent-busy"));
}

static const struct reader counters = {.name = "toy-z",
                                       .drivers = NAMES("toy"),
                                       .metrics = METRICS(M_BUSY),
                                       .priority = PRIORITY_COUNTERS,
                                       .read = emit_twenty};

/* These two tests register for good, so they come last. */
TEST(the_higher_priority_wins_although_it_registers_last) {
  driver_register(&toy);
  reader_register(&primary);
  reader_register(&counters);
  rig_start(NULL);
  rig_change("device platform toy " DEVICE);
  rig_read(10);
  assert_value("toy0/percent-busy", 20);
}

static const struct driver npu = {
    .family = "npu",
    .kind = DEVICE_NPU,
    .bus = "pci",
    .name = "npu",
    .pci_ids = PCI_IDS({0x8086, PCI_CLASS_ACCELERATOR, 0x7d1d})};

static const struct reader npu_reader = {.name = "npu",
                                         .drivers = NAMES("npu"),
                                         .metrics = METRICS(M_BUSY),
                                         .priority = PRIORITY_DRIVER,
                                         .primary = true,
                                         .read = emit_ten};

static void add_pci_device(const char *address, const char *class,
                           const char *device) {
  rig_change("in /sys/bus/pci/devices/%s\nfile vendor 0x8086\nfile class "
             "%s\nfile device %s",
             address, class, device);
}

TEST(an_accelerators_driver_claims_only_its_own_devices) {
  driver_register(&npu);
  reader_register(&npu_reader);
  rig_start(NULL);
  add_pci_device("0000:00:02.0", "0x030000", "0x7d55");
  add_pci_device("0000:00:0a.0", "0x120000", "0x1234");
  add_pci_device("0000:00:0b.0", "0x120000", "0x7d1d");
  rig_change("device pci npu /sys/devices/pci0000:00/0000:00:0c.0");
  rig_read(10);
  assert_int_equal(rig_logged("intel0: 0000:00:02.0 has no supported driver"),
                   1);
  assert_int_equal(rig_logged("0000:00:0a.0 has"), 0);
  assert_int_equal(rig_logged("npu0: 0000:00:0b.0 has no supported driver"), 1);
  assert_value("npu1/percent-busy", 10);
  assert_value("host/count-gpus", 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_families_and_a_complete_registration_pass),
      cmocka_unit_test(an_incomplete_reader_is_named),
      cmocka_unit_test(an_incomplete_driver_is_named),
      cmocka_unit_test(two_readers_of_one_metric_need_different_priorities),
      RIG_TEST(the_higher_priority_wins_although_it_registers_last),
      RIG_TEST(an_accelerators_driver_claims_only_its_own_devices),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
