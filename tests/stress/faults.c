/* Fails each file and directory that the plugin reads on each board, in each
 * way, both from the start and in mid-run, and compares with a healthy run:
 *
 * - no value is wrong: it is the healthy one, or comes from another file;
 * - a value that goes missing names the failed file as its cause, unless that
 *   file only tells where other files are;
 * - the file is in the log at most once, and the loss is not silent;
 * - afterwards every value is back. */
#include "sources/util/errno_text.h"
#include "tests/stress/boards.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EMPTY = -1, SHORT = -2, GARBAGE = -3 };
enum { ROUNDS = 7, FAULTY_ROUNDS = 2, MID_RUN = 2, SECONDS = 10 };

static const int faults[] = {ENOENT, EACCES, EPERM,  KERNEL_ENOTSUPP,
                             EAGAIN, EBUSY,  ENODEV, EIO,
                             EMPTY,  SHORT,  GARBAGE};

static struct {
  const char *path;
  int fault;
  unsigned from; /* the first round with it */
  bool active;
} trial;

static struct snapshot healthy[ROUNDS];
static char *healthy_log;
static struct machine plain;
static unsigned complaints;

static int spoil(const char *path, int error, struct buffer *content) {
  if (!trial.active || strcmp(path, trial.path) != 0 || error)
    return error;
  if (trial.fault > 0)
    return trial.fault;
  content->size = trial.fault == SHORT ? content->size / 2 : 0;
  while (content->size && strchr("\n", content->data[content->size - 1]))
    content->size--;
  if (trial.fault == GARBAGE)
    buffer_append(content, "?7x \xff\x01\n", 7);
  content->data[content->size] = '\0';
  return 0;
}

static int faulty_read(struct machine *m, const char *path, size_t limit,
                       struct buffer *content) {
  return spoil(path, plain.read(m, path, limit, content), content);
}

static int faulty_list(struct machine *m, const char *path,
                       struct buffer *names) {
  int error = plain.list(m, path, names);

  return trial.fault > 0 ? spoil(path, error, names) : error;
}

static void start(const char *board) {
  start_at_last_frame(board);
  plain = rig.machine;
  rig.machine.read = faulty_read;
  rig.machine.list = faulty_list;
}

static void complain(const char *identifier, const char *what) {
  static const char *const spoilt[] = {"", "empty", "cut short", "garbage"};

  static uint64_t last;
  uint64_t topic = text_hash(trial.path) ^ text_hash(what);

  complaints++;
  if (topic != last)
    print_error("%s (%s from round %u): %s %s\n", trial.path,
                trial.fault > 0 ? script_error_name(trial.fault)
                                : spoilt[-trial.fault],
                trial.from, identifier, what);
  last = topic;
}

static bool is_named_by_garbage(const struct rig_value *value) {
  return strstr(value->identifier, "_7x_") != NULL;
}

/* A process may call itself anything, so its values may change their names. */
static bool is_renamed(const struct rig_value *value,
                       const struct snapshot *others) {
  for (size_t i = 0; i < others->count; i++) {
    const struct rig_value *other = &others->value[i];

    if (other->metric == value->metric &&
        is_named_by_garbage(other) != is_named_by_garbage(value) &&
        same_number(value->number, other->number))
      return true;
  }
  return false;
}

/* A machine that has never shown its over-current alarms or its cooling devices
 * cannot be told from one that has none. So nothing withholds the values that
 * those would contradict. */
static bool hides_a_cause_of_throttling(const struct rig_value *value) {
  if ((trial.fault != ENOENT && trial.fault != KERNEL_ENOTSUPP) ||
      trial.from != 0)
    return false;
  if (value->metric == M_THROTTLED)
    return starts_with(trial.path, "/sys/class/hwmon") &&
           !strstr(trial.path, "/oc");
  return (value->metric == M_CLOCK_LIMIT || value->metric == M_BUSY_AT_LIMIT) &&
         strcmp(trial.path, "/sys/class/thermal") == 0;
}

static void check_none_is_wrong(const struct snapshot *right) {
  for (size_t i = 0; i < rig.values; i++) {
    const struct rig_value *value = &rig.value[i];

    if (isnan(value->number) || value->metric == M_UP ||
        value->metric == M_GPUS || value->metric == M_NPUS ||
        value->metric == M_MAIN_DEVICES)
      continue;

    /* Without the file that names it, a model goes by a vaguer name. */
    if (value->metric == M_INFO_MODEL)
      continue;

    const struct rig_value *was = snapshot_find(right, value->identifier);

    if (!was && !hides_a_cause_of_throttling(value) &&
        !is_renamed(value, right))
      complain(value->identifier, "is new");
    else if (was && !agrees(value, was) && was->origin == value->origin)
      complain(value->identifier, "is wrong");
  }
}

static bool is_blamed(void) {
  for (size_t i = 0; i < rig.values; i++)
    if (isnan(rig.value[i].number) &&
        rig.value[i].origin == text_hash(trial.path))
      return true;
  return false;
}

static bool check_losses(const struct snapshot *right, bool is_signpost) {
  struct snapshot all = {rig.value, rig.values};
  bool lost = false;

  for (size_t i = 0; i < right->count; i++) {
    const char *identifier = right->value[i].identifier;
    const struct rig_value *value = snapshot_find(&all, identifier);

    if (value ? !isnan(value->number) : is_renamed(&right->value[i], &all))
      continue;
    lost = true;

    /* A labelled value goes unnamed with the file that lists the labels. */
    bool blames = value ? value->origin == text_hash(trial.path) : is_blamed();

    if (!is_signpost && !blames &&
        right->value[i].origin != text_hash(trial.path))
      complain(identifier, "is lost, though it is from another file");
  }
  return lost;
}

static void run_trial(bool is_signpost) {
  char mention[PATH_SIZE + 2];
  bool lost = false;

  rig_restart();
  for (unsigned round = 0; round < ROUNDS; round++) {
    trial.active = round >= trial.from && round < trial.from + FAULTY_ROUNDS;
    rig_read(SECONDS);
    if (round >= trial.from)
      check_none_is_wrong(&healthy[round]);
    if (trial.active)
      lost |= check_losses(&healthy[round], is_signpost);
    else if (round > trial.from && !snapshot_differs(&healthy[round]))
      break;
    else if (round == ROUNDS - 1)
      complain(snapshot_differs(&healthy[round]), "has not come back");
  }

  snprintf(mention, sizeof mention, "%s: ", trial.path);

  size_t lines = rig_logged(mention);

  /* A file that never has a reading says so again after the fault. */
  size_t lines_max = (size_t)rig_number("host/count-gpus") +
                     (size_t)rig_number("host/count-npus") + 1 +
                     (strstr(healthy_log, mention) != NULL);

  snprintf(mention, sizeof mention, "%s: a", trial.path); /* "answers again" */
  lines -= rig_logged(mention);
  if (lines > lines_max)
    complain("the log", "repeats it");
  if (lost && lines == 0 && trial.from == MID_RUN && !is_signpost)
    complain("the log", "is silent");
}

static bool has_line(const struct buffer *lines, const char *line) {
  char wanted[PATH_SIZE + 2];

  snprintf(wanted, sizeof wanted, "\n%s\n", line);
  return strstr(lines->data, wanted) != NULL;
}

/* Notes each path that is there, and which of them a steady round reads. */
static void survey(const char *board, struct buffer *all,
                   struct buffer *steady) {
  struct buffer content = {0};

  start(board);
  buffer_append(all, "\n", 1);
  for (unsigned round = 0; round < ROUNDS; round++) {
    rig_read(SECONDS);
    healthy[round] = snapshot_take();

    char *text = rig.reads.data;
    struct machine *m = &rig.board->machine;

    for (const char *path; (path = next_line(&text)); content.size = 0)
      if (!has_line(all, path) &&
          m->read(m, path, FILE_LIMIT, &content) != ENOENT) {
        buffer_append(all, path, strlen(path));
        buffer_append(all, "\n", 1);
      }
  }
  free(healthy_log);
  healthy_log = strdup(rig.log.data);
  do
    rig_read(1);
  while (rig_searched());
  buffer_append(steady, "\n", 1);
  buffer_append(steady, rig.reads.data, rig.reads.size);
  buffer_free(&content);
}

/* What a path has in common with the same file of the driver's other GPUs. */
static uint64_t shape_of(const char *path) {
  char bus[NAME_SIZE];
  char driver[NAME_SIZE];
  int length = 0;

  if (sscanf(path, "/sys/bus/%63[^/]/drivers/%63[^/]/%*[^/]%n", bus, driver,
             &length) != 2 ||
      length == 0)
    return text_hash(path);
  path += length;
  if (take_text(&path, "/hwmon/hwmon"))
    path += strspn(path, "0123456789");
  return text_hash(driver) ^ text_hash(path);
}

/* After two GPUs, failing that file on a third tells nothing new. */
static bool is_third_of_its_kind(struct buffer *shapes, const char *path) {
  uint64_t shape = shape_of(path);
  unsigned earlier = 0;

  for (size_t at = 0; at < shapes->size; at += sizeof shape)
    earlier += memcmp(shapes->data + at, &shape, sizeof shape) == 0;
  buffer_append(shapes, (const char *)&shape, sizeof shape);
  return earlier >= 2;
}

static void fail_each_file(void **state) {
  struct buffer all = {0};
  struct buffer steady = {0};
  struct buffer shapes = {0};

  trial.active = false;
  complaints = 0;
  survey(*state, &all, &steady);

  char *text = all.data + 1;

  while ((trial.path = next_line(&text))) {
    if (is_third_of_its_kind(&shapes, trial.path))
      continue;
    for (size_t i = 0; i < COUNT_OF(faults); i++)
      for (trial.from = 0; trial.from <= MID_RUN; trial.from += MID_RUN) {
        trial.fault = faults[i];
        run_trial(!has_line(&steady, trial.path));
      }
  }
  for (unsigned round = 0; round < ROUNDS; round++)
    free(healthy[round].value);
  buffer_free(&all);
  buffer_free(&steady);
  buffer_free(&shapes);
  assert_int_equal(complaints, 0);
}

int main(int argc, char **argv) {
  return for_each_board(fail_each_file, argc, argv);
}
