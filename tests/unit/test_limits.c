/* Each of the collector's limits holds up to its figure, and is named past it.
 */
#include "plugin/collector/inventory.h"
#include "tests/unit/rig.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEVICE "/sys/devices/platform/greedy"

/* A family that takes as much as a test tells it to. */
static struct appetite { unsigned files, zones, rails; } appetite;

static void emit_many(struct reader_ctx *ctx, enum metric metric,
                      unsigned count) {
  char label[LABEL_SIZE];

  for (unsigned i = 0; i < count; i++) {
    snprintf(label, sizeof label, "%u", i);
    emit_labelled(ctx, metric, label, 50);
  }
}

static void read_greedily(struct reader_ctx *ctx) {
  char name[NAME_SIZE];

  for (unsigned i = 0; i < appetite.files; i++) {
    snprintf(name, sizeof name, "%u", i);
    file_number(ctx, ctx->gpu->dir, name);
  }
  emit_many(ctx, M_TEMPERATURE_ZONE, appetite.zones);
}

static void read_rails(struct reader_ctx *ctx) {
  emit_many(ctx, M_RAIL_POWER, appetite.rails);
}

DRIVER(greedy, .family = "greedy", .kind = DEVICE_GPU, .bus = "platform",
       .name = "greedy");
READER(greedy, .name = "greedy", .priority = PRIORITY_DRIVER,
       .drivers = NAMES("greedy"), .primary = true,
       .metrics = METRICS(M_TEMPERATURE_ZONE), .read = read_greedily);
READER(greedy_rails, .name = "rails", .priority = PRIORITY_BOARD,
       .drivers = NAMES("greedy"), .metrics = METRICS(M_RAIL_POWER),
       .read = read_rails);

static void feed(struct appetite wanted) {
  appetite = wanted;
  rig_start(NULL);
  rig_change("device platform greedy " DEVICE);
  rig_read(10);
  rig_read(10);
  assert_value("greedy0/gauge-up", 1);
}

/* Two of them are gauge-up and count-outages_total. */
TEST(a_gpu_has_1024_values) {
  feed((struct appetite){.zones = 1000, .rails = 22});
  assert_value("greedy0/power-rail_21", 50);
  assert_int_equal(rig_logged("warning"), 0);

  feed((struct appetite){.zones = 1000, .rails = 23});
  assert_label_absent("greedy0/power-rail_22");
  assert_int_equal(rig_logged("more than 1024"), 1);

  feed((struct appetite){.zones = 1025});
  assert_value("greedy0/temperature-zone_1021", 50);
  assert_int_equal(rig_logged("more than 1024"), 1);
}

TEST(a_reader_has_2048_files) {
  feed((struct appetite){.files = 2048});
  assert_int_equal(rig_opened("greedy/2047"), 1);
  assert_int_equal(rig_logged("warning"), 0);

  feed((struct appetite){.files = 2049, .zones = 1});
  assert_int_equal(rig_opened("greedy/2048"), 0);
  assert_value("greedy0/temperature-zone_0", 50);
  assert_int_equal(rig_logged("more than 2048"), 1);
}

TEST(a_machine_has_256_gpus) {
  appetite = (struct appetite){0};
  rig_start(NULL);
  rig_option("Device", "/^greedy25[56]$/");
  for (unsigned i = 0; i < 257; i++)
    rig_change("device platform greedy /sys/devices/platform/%x.gpu", i);
  rig_read(10);
  rig_read(10);
  assert_value("greedy255/gauge-up", 1);
  assert_absent("greedy256/gauge-up");
  assert_int_equal(rig_logged("at 100.gpu, or more than 256 GPUs"), 1);
}

/* A GPU keeps the readers of each driver that it has been under. */
TEST(every_family_has_room_for_all_its_readers) {
  const struct driver *family;
  const struct driver *driver;
  const struct reader *reader;

  for (size_t i = 0; (family = driver_at(i)); i++) {
    unsigned readers = 0;

    for (size_t j = 0; (reader = reader_at(j)); j++) {
      bool serves = false;

      for (size_t k = 0; (driver = driver_at(k)); k++)
        serves |= strcmp(driver->family, family->family) == 0 &&
                  reader_serves(reader, driver);
      readers += serves;
    }
    assert_in_range(readers, 1, READERS_MAX);
  }
}

static int read_real(off_t size, size_t limit) {
  char path[] = "/tmp/collectd-gpu-XXXXXX";
  struct host host;
  struct machine *m = host_init(&host, "");
  struct buffer content = {0};
  int fd = mkstemp(path);

  assert_int_equal(ftruncate(fd, size), 0);

  int error = m->read(m, path, limit, &content);

  close(fd);
  unlink(path);
  assert_true(error || content.size == (size_t)size);
  buffer_free(&content);
  return error;
}

TEST(a_real_attribute_has_4_kib_and_a_real_table_4_mib) {
  assert_int_equal(read_real(4096, ATTRIBUTE_LIMIT), 0);
  assert_int_equal(read_real(4097, ATTRIBUTE_LIMIT), EFBIG);
  assert_int_equal(read_real(4 << 20, FILE_LIMIT), 0);
  assert_int_equal(read_real((4 << 20) + 1, FILE_LIMIT), EFBIG);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_gpu_has_1024_values),
      RIG_TEST(a_reader_has_2048_files),
      RIG_TEST(a_machine_has_256_gpus),
      RIG_TEST(every_family_has_room_for_all_its_readers),
      RIG_TEST(a_real_attribute_has_4_kib_and_a_real_table_4_mib),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
