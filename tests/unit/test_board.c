/* The board format. Boards that users have stored must always read like this.
 */
#include "tests/unit/rig.h"

#include <errno.h>
#include <string.h>

#define HEADING "collectd-gpu board 1\norigin written by a test\n"

static void load(const char *text) {
  char error_text[ERROR_TEXT_SIZE];

  rig_stop(NULL);
  rig.board = board_parse(text, strlen(text), error_text);
  if (!rig.board)
    fail_msg("%s", error_text);
}

static int read_error(const char *path) {
  struct machine *m = &rig.board->machine;

  rig.reads.size = 0;
  return m->read(m, path, FILE_LIMIT, &rig.reads);
}

#define assert_content(path, bytes)                                            \
  do {                                                                         \
    assert_int_equal(read_error(path), 0);                                     \
    assert_int_equal(rig.reads.size, sizeof(bytes) - 1);                       \
    assert_memory_equal(rig.reads.data, bytes, sizeof(bytes) - 1);             \
  } while (0)

TEST(content_is_text_exact_bytes_or_hex) {
  load(HEADING "in /a\nfile one 1 # 2\nfile empty\n"
               "file \"two words\" \"x\\0\\x41\\t\\\"\\\\\"\n"
               "file table head\n|  indented\n|\n| \"end\"\n"
               "hex bytes 00ff\n| 10 2A\n");
  assert_content("/a/one", "1 # 2\n");
  assert_content("/a/empty", "");
  assert_content("/a/two words", "x\0A\t\"\\");
  assert_content("/a/table", "head\n indented\n\nend");
  assert_content("/a/bytes", "\0\xff\x10\x2a");
}

TEST(line_ends_case_and_blank_lines_do_not_matter) {
  load("\r\nCollectd-GPU Board 1 \r\n\r\nORIGIN x\r\n  File\t/a  1\r\n"
       "Error /b eagain\r\n");
  assert_content("/a", "1\n");
  assert_int_equal(read_error("/b"), EAGAIN);
}

TEST(a_byte_order_mark_and_comments_may_come_first) {
  load("\xef\xbb\xbf# From the lab\n" HEADING "file /a 1\n");
  assert_content("/a", "1\n");
}

TEST(links_resolve_as_in_the_kernel) {
  load(HEADING "device pci amdgpu /sys/devices/x/0000:03:00.0\nfile load 5\n"
               "file ../near 6\nlink /loop /loop\nlink /up ../../sys\n");
  assert_content("/sys/bus/pci/drivers/amdgpu/0000:03:00.0/load", "5\n");
  assert_content("/up/bus/pci/devices/0000:03:00.0/../near", "6\n");
  assert_int_equal(read_error("/loop"), ELOOP);
  assert_int_equal(read_error("/sys/devices/x/near/more"), ENOTDIR);
}

TEST(frames_change_files_and_ramps_follow_the_clock) {
  load(HEADING "file /d/a 1\nramp /r {5+10} {999+1000,} {x}\n"
               "frame 2.5\nerror /d EACCES\nframe 3\nmend /d\nremove /r\n");
  assert_content("/r", "5 999 {x}\n");
  assert_true(board_step(rig.board));
  assert_content("/r", "30 3,499 {x}\n");
  assert_int_equal(read_error("/d/a"), EACCES);
  assert_true(board_step(rig.board));
  assert_content("/d/a", "1\n");
  assert_int_equal(read_error("/r"), ENOENT);
  assert_false(board_step(rig.board));
}

TEST(an_error_may_be_any_errno) {
  load(HEADING "error /a 524\nerror /b 4095\n");
  assert_int_equal(read_error("/a"), 524);
  assert_int_equal(read_error("/b"), 4095);
}

TEST(removal_leaves_the_rest_of_a_directory) {
  struct buffer *names = &rig.reads;

  load(HEADING "in /d\ndir a\ndir b/x\ndir c\ndir d\nremove b\nremove "
               "d\nremove a\ndir b\n");
  assert_int_equal(rig.board->machine.list(&rig.board->machine, "/d", names),
                   0);
  assert_int_equal(names->size, 4);
  assert_memory_equal(names->data, "b\0c", 4);
  assert_int_equal(read_error("/d/b/x"), ENOENT);
  assert_int_equal(rig.board->root->count, 3);
}

TEST(damage_is_named_with_its_line) {
  static const char *const cases[][2] = {
      {"", "not a board"},
      {"collectd-gpu board 2\n", "only board format 1"},
      {"collectd-gpu board 1\rorigin x\r", "ended by a newline"},
      {HEADING "file /a\u00a01\n", "line 3: there is a no-break space"},
      {"collectd-gpu board 1\nfile /a 1\n", "no origin"},
      {HEADING "fiel /a 1\n", "line 3: no such statement"},
      {HEADING "file\n", "line 3: expected a path"},
      {HEADING "file /a \"open\n", "line 3: a quoted string"},
      {HEADING "file /a \"\\", "line 3: a quoted string"},
      {HEADING "hex /a 0\n", "line 3: expected pairs"},
      {HEADING "dir /a\n| text\n", "line 4: a line that begins with |"},
      {HEADING "error /a EFOO\n", "line 3: expected the name of an errno"},
      {HEADING "error /a 0\n", "or a number from 1 to 4095"},
      {HEADING "error /a 4096\n", "or a number from 1 to 4095"},
      {HEADING "frame 2\nframe 1\n", "line 4: expected a time"},
      {HEADING "link /a\n", "line 3: expected the link's target"},
      {HEADING "file /a 1\nframe 1\nfile /a/b 2\n", "line 5: /a/b: Not a dir"},
  };

  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    char error_text[ERROR_TEXT_SIZE];

    assert_null(board_parse(cases[i][0], strlen(cases[i][0]), error_text));
    if (!strstr(error_text, cases[i][1]))
      fail_msg("\"%s\", not \"%s\"", error_text, cases[i][1]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(content_is_text_exact_bytes_or_hex),
      RIG_TEST(line_ends_case_and_blank_lines_do_not_matter),
      RIG_TEST(a_byte_order_mark_and_comments_may_come_first),
      RIG_TEST(links_resolve_as_in_the_kernel),
      RIG_TEST(frames_change_files_and_ramps_follow_the_clock),
      RIG_TEST(an_error_may_be_any_errno),
      RIG_TEST(removal_leaves_the_rest_of_a_directory),
      RIG_TEST(damage_is_named_with_its_line),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
