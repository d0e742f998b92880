/* What a capture does with a file for which nobody has written a rule. */
#include "plugin/cli/scrub.h"
#include "tests/unit/rig.h"

#include <string.h>

static struct scrubber scrubber;
static struct buffer text;

static void set_text(const char *bytes, size_t size) {
  text.size = 0;
  assert_true(buffer_append(&text, bytes, size));
}

static const char *scrubbed(const char *path, const char *content) {
  set_text(content, strlen(content));
  assert_true(scrub_file(&scrubber, (struct scrub_paths){path, path}, &text));
  return text.data;
}

TEST(numbers_units_and_states_need_no_rule) {
  for (const char *const *content =
           NAMES("", "-12.5\n", "0x73ff\n", "37@800000000Hz\n",
                 "8.0 GT/s PCIe\n", "1 2\n3\t4\n", "suspended\n");
       *content; content++)
    assert_string_equal(scrubbed("/sys/devices/new/file", *content), *content);
}

TEST(any_other_text_is_hidden) {
  static const char *const cases[][2] = {
      {"/sys/kernel/debug/new/procs", "812 weston 5\n"},
      {"/sys/class/drm/card0/clients/3/name", "weston\n"},
      {"/sys/kernel/debug/dri/0/client-3/name", "weston\n"},
      {"/proc/812/task/813/comm", "\xd0\xb0\xd0\xbd\xd0\xbd\xd0\xb0\n"},
      {"/proc/version", "Linux version 6.1 (ann@lab)\n"},
      {"/sys/devices/soc0/serial_number", "1422919012345\n"},
      {"/sys/devices/gpu/unique_id", "1234\n"},
      {"/sys/devices/gpu/of_node/local-mac-address", "\x01\x02"},
  };

  for (size_t i = 0; i < COUNT_OF(cases); i++)
    assert_string_equal(scrubbed(cases[i][0], cases[i][1]), HIDDEN "\n");
  set_text("7\0secret", 8);
  scrub_file(&scrubber,
             (struct scrub_paths){"/proc/7/cmdline", "/proc/7/cmdline"}, &text);
  assert_string_equal(text.data, HIDDEN "\n");
}

TEST(fdinfo_keeps_only_figures_and_the_gpu) {
  assert_string_equal(
      scrubbed("/proc/7/fdinfo/3",
               "pos:\t0\ndrm-driver:\txe\ndrm-total-vram: 8 KiB\nnew-label: "
               "secret\ndrm-client-name: 1234\nsecret\n"),
      "pos:\t0\ndrm-driver:\txe\ndrm-total-vram: 8 KiB\nnew-label: "
      "hidden\ndrm-client-name: hidden\nhidden\n");
}

TEST(links_and_names_that_users_choose_are_hidden) {
  set_text("/home/ann/game", 14);
  scrub_link(&scrubber, (struct scrub_paths){"/proc/7/exe", "/proc/7/exe"},
             &text);
  assert_string_equal(text.data, HIDDEN);
  set_text("ann.slice\0"
           "812",
           14);
  scrub_names(&scrubber, "/sys/fs/cgroup", &text);
  assert_int_equal(text.size, 4);
  assert_string_equal(text.data, "812");
}

TEST(the_interrupts_of_other_devices_are_left_out) {
  assert_string_equal(
      scrubbed("/proc/interrupts",
               " CPU0\n 5: 9 GIC keyboard\n 6: 2 GIC soctherm_edp\n"),
      " CPU0\n 6: 2 GIC soctherm_edp\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(the_interrupts_of_other_devices_are_left_out),
      RIG_TEST(numbers_units_and_states_need_no_rule),
      RIG_TEST(any_other_text_is_hidden),
      RIG_TEST(fdinfo_keeps_only_figures_and_the_gpu),
      RIG_TEST(links_and_names_that_users_choose_are_hidden),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
