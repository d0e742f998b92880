#include "tests/unit/rig.h"

#include "plugin/collector/task.h"
#include "tests/unit/spelling.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct rig rig;

static pthread_mutex_t hook_lock = PTHREAD_MUTEX_INITIALIZER;
static double last_read;

static int intercept(const char *path, bool is_file) {
  pthread_mutex_lock(&hook_lock);
  buffer_append(&rig.reads, path, strlen(path));
  buffer_append(&rig.reads, "\n", 1);

  int error = is_file && rig.on_read ? rig.on_read(path) : 0;

  pthread_mutex_unlock(&hook_lock);
  return error;
}

static int watched_read(struct machine *m, const char *path, size_t limit,
                        struct buffer *content) {
  int error = intercept(path, true);

  m = &rig.board->machine;
  return error ? error : m->read(m, path, limit, content);
}

static int watched_list(struct machine *m, const char *path,
                        struct buffer *names) {
  intercept(path, false);
  m = &rig.board->machine;
  return m->list(m, path, names);
}

static int plain_read_link(struct machine *m, const char *path,
                           struct buffer *target) {
  m = &rig.board->machine;
  return m->read_link(m, path, target);
}

static int plain_ask(struct machine *m, struct channel *channel,
                     const char *request, struct buffer *answer) {
  if (rig.real_channels)
    return channel->exchange(channel, "/board", request, answer);
  m = &rig.board->machine;
  return m->ask(m, channel, request, answer);
}

static double plain_now(struct machine *m) {
  m = &rig.board->machine;
  return m->now(m);
}

static bool is_declared(const struct gpu *gpu, enum metric metric) {
  const struct reader *reader;

  for (size_t i = 0; (reader = reader_at(i)); i++)
    if (reader_serves(reader, gpu->driver) && reader_sends(reader, metric))
      return true;
  return metric == M_UP || metric == M_OUTAGES ||
         catalogue[metric].group == G_INFO;
}

static void keep_values(struct sink *sink, const struct report *report) {
  (void)sink;
  for (size_t i = 0; i < report->values->count; i++) {
    const struct value *value = &report->values->item[i];
    struct rig_value *kept = &rig.value[rig.values++];
    char name[NAME_SIZE];
    char *end;

    metric_name(name, value->metric, value->label);
    end = stpcpy(stpcpy(kept->identifier, report->instance), "/");
    stpcpy(stpcpy(stpcpy(end, kind_of(value->metric)->type), "-"), name);
    kept->number = value->number;
    kept->metric = value->metric;
    kept->origin = text_hash(value->cause.origin ? value->cause.origin : "");
    kept->fault = value->cause.fault;
    if (!isnan(value->number))
      spelling_see_sent(kept->identifier);
    if (report->gpu && !is_declared(report->gpu, value->metric))
      fail_msg("%s is in no reader's `metrics`", kept->identifier);
  }
}

static void keep_log_line(struct sink *sink, enum level level,
                          const char *instance, const char *text) {
  static const char *const levels[] = {[LEVEL_INFO] = "info",
                                       [LEVEL_WARNING] = "warning",
                                       [LEVEL_ERROR] = "error"};
  char line[2 * MESSAGE_SIZE];
  int length = snprintf(line, sizeof line, "%s %s: %s\n", levels[level],
                        instance ? instance : "host", text);

  (void)sink;
  buffer_append(&rig.log, line, (size_t)length);
}

static void keep_event(struct sink *sink, const struct event *event) {
  static const char *const severities[] = {[SEVERITY_OKAY] = "okay",
                                           [SEVERITY_WARNING] = "warning",
                                           [SEVERITY_FAILURE] = "failure"};
  const struct metric_info *metric = &catalogue[event->metric];
  char line[2 * MESSAGE_SIZE];
  int length = snprintf(
      line, sizeof line, "%s %s/%s-%s: %s\n", severities[event->severity],
      event->instance, kind_of(event->metric)->type, metric->name, event->text);

  (void)sink;
  buffer_append(&rig.events, line, (size_t)length);
}

void rig_set_option(const char *const *words) {
  char error_text[MESSAGE_SIZE];
  size_t count = 0;

  while (words[count + 1])
    count++;
  if (!options_set(&rig.options, words[0], words + 1, count, error_text))
    fail_msg("%s", error_text);
}

void rig_start(const char *name) {
  static const char empty[] = BOARD_HEADER "\norigin written by a test\n";
  char error_text[MESSAGE_SIZE];
  char path[PATH_SIZE];

  rig_stop(NULL);
  last_read = -1;
  snprintf(path, sizeof path, "tests/boards/%s.board", name ? name : "");
  rig.board = name ? board_load(path, error_text)
                   : board_parse(empty, strlen(empty), error_text);
  if (!rig.board)
    fail_msg("%s: %s", path, error_text);
  rig.machine = (struct machine){watched_read, watched_list, plain_read_link,
                                 plain_ask, plain_now};
  options_init(&rig.options);
  rig.options.sample_interval = INFINITY;
  rig.options.timeout = 5;
  if (!board_options(rig.board, &rig.options, error_text))
    fail_msg("%s: %s", path, error_text);
  buffer_append(&rig.log, "", 0);
  buffer_append(&rig.events, "", 0);
  buffer_append(&rig.reads, "", 0);
}

int rig_stop(void **state) {
  (void)state;
  if (!rig.board)
    return 0;
  board_release(rig.board);
  if (rig.collector && !collector_destroy(rig.collector))
    abort();
  board_free(rig.board);
  options_free(&rig.options);
  buffer_free(&rig.log);
  buffer_free(&rig.events);
  buffer_free(&rig.reads);
  rig.board = NULL;
  rig.collector = NULL;
  rig.on_read = NULL;
  rig.real_channels = false;
  rig.values = 0;
  memset(&rig.options, 0, sizeof rig.options);
  return 0;
}

void rig_change(const char *format, ...) {
  char error_text[ERROR_TEXT_SIZE];
  char *text;
  va_list arguments;

  va_start(arguments, format);
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);

  /* Not fail_msg(): a hook calls this on a worker. */
  if (length < 0 || !board_change(rig.board, text, error_text)) {
    fprintf(stderr, "rig_change: %s\n", length < 0 ? "no memory" : error_text);
    abort();
  }
  free(text);
}

void rig_restart(void) {
  assert_true(!rig.collector || collector_destroy(rig.collector));
  rig.collector = NULL;
  rig.log.size = rig.events.size = 0;
  rig.log.data[0] = rig.events.data[0] = '\0';
  last_read = -1;
  board_set_time(rig.board, 0);
}

void rig_create_collector(void) {
  static struct sink sink = {
      .report = keep_values, .log = keep_log_line, .event = keep_event};

  if (!rig.collector)
    rig.collector = collector_create(&rig.options, &rig.machine, &sink);
}

static void read_at(double time, double interval) {
  rig_create_collector();
  board_set_time(rig.board, time);
  last_read = time;
  rig.values = 0;
  pthread_mutex_lock(&hook_lock);
  rig.reads.size = 0;
  rig.reads.data[0] = '\0';
  pthread_mutex_unlock(&hook_lock);
  collector_read(rig.collector, interval);
  collector_wait_for_slow(rig.collector, rig.options.timeout);
}

void rig_read(double seconds) {
  read_at(last_read >= 0 ? last_read + seconds : 0, seconds);
}

void rig_step(void) {
  if (last_read >= 0 && board_step(rig.board))
    read_at(rig.board->time, rig.board->time - last_read);
  else
    rig_read(1);
}

const struct values *rig_run_interval(struct task *task) {
  double end = rig.board->time + task->request.interval;

  while (task_due(task) < end) {
    board_set_time(rig.board, task_due(task));
    task_sample(task);
  }
  board_set_time(rig.board, end);
  rig.reads.size = 0;
  task_read(task);
  return &task->result.values;
}

static const struct rig_value *find(const char *identifier) {
  static const struct rig_value none = {.number = NAN, .fault = FAULT_ABSENT};

  for (size_t i = 0; i < rig.values; i++)
    if (strcmp(rig.value[i].identifier, identifier) == 0)
      return &rig.value[i];
  return &none;
}

double rig_number(const char *identifier) { return find(identifier)->number; }

enum fault rig_fault(const char *identifier) { return find(identifier)->fault; }

static size_t count_lines(const char *lines, const char *text) {
  size_t count = 0;

  for (; *lines && (lines = strstr(lines, text));
       lines = strchr(lines, '\n') + 1)
    count++;
  return count;
}

size_t rig_logged(const char *text) { return count_lines(rig.log.data, text); }

size_t rig_raised(const char *text) {
  return count_lines(rig.events.data, text);
}

size_t rig_opened(const char *ending) {
  char text[PATH_SIZE];

  snprintf(text, sizeof text, "%s\n", ending);
  pthread_mutex_lock(&hook_lock);

  size_t count = count_lines(rig.reads.data, text);

  pthread_mutex_unlock(&hook_lock);
  return count;
}

void rig_check_absent(const char *identifier, const char *file, int line) {
  spelling_expect_sent(identifier, file, line);
  rig_check(identifier, NAN, file, line);
}

void rig_check(const char *identifier, double expected, const char *file,
               int line) {
  double number = rig_number(identifier);

  if (!spelling_is_possible(identifier, &rig.options)) {
    print_error("the plugin has no name like %s\n", identifier);
    _fail(file, line);
  }
  if (isnan(expected) ? isnan(number)
                      : fabs(number - expected) <= 1e-6 * fabs(expected))
    return;
  print_error("%s is %.12g (%s), not %.12g. The log:\n%s", identifier, number,
              fault_text(rig_fault(identifier)), expected, rig.log.data);
  _fail(file, line);
}
