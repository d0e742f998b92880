#include "sources/linux/perf_event.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Under a Root, a type may be another kernel's, and would open an unrelated PMU
 * here. So the running kernel must give the same number to a PMU of the same
 * name. The software PMU has the same number in every kernel. */
static bool is_of_running_kernel(const struct perf_event *event) {
  struct buffer text = {0};
  char path[PATH_SIZE];
  struct host host;

  if (event->type == PERF_TYPE_SOFTWARE)
    return true;

  struct machine *m = host_init(&host, "");
  bool same = event->pmu[0] &&
              path_format(path, PMU_DEVICES "/%s/type", event->pmu) &&
              m->read(m, path, ATTRIBUTE_LIMIT, &text) == 0 &&
              parse_number(text.data) == event->type;

  buffer_free(&text);
  return same;
}

void perf_event_close(struct perf_event *event) {
  if (event->open)
    close(event->fd);
  event->open = false;
}

/* A device's events belong to no process, and any one CPU sees them all. */
static int open_event(struct perf_event *event, const char *root) {
  struct perf_event_attr attr = {.size = sizeof attr,
                                 .type = event->type,
                                 .config = event->config,
                                 .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                PERF_FORMAT_TOTAL_TIME_RUNNING};

  perf_event_close(event);
  if (*root && !is_of_running_kernel(event))
    return ENXIO;
  event->fd =
      (int)syscall(SYS_perf_event_open, &attr, -1, 0, -1, PERF_FLAG_FD_CLOEXEC);
  event->open = event->fd >= 0;
  return event->open ? 0 : errno;
}

static int read_event(struct perf_event *event, struct buffer *answer) {
  struct {
    uint64_t count, enabled, running;
  } result;
  bool whole =
      event->open && read(event->fd, &result, sizeof result) == sizeof result;
  char line[48];

  perf_event_close(event);
  if (!whole)
    return EIO;

  int length = snprintf(line, sizeof line, "%" PRIu64 " %" PRIu64 "\n",
                        result.count, result.running);

  return buffer_append(answer, line, (size_t)length) ? 0 : ENOMEM;
}

static int exchange(struct channel *channel, const char *root,
                    const char *request, struct buffer *answer) {
  struct perf_event *event = (struct perf_event *)channel;

  return strcmp(request, "start") == 0 ? open_event(event, root)
                                       : read_event(event, answer);
}

void perf_event_init(struct reader_ctx *ctx, struct perf_event *event,
                     const char *dir, const char *name, uint32_t type,
                     uint64_t config) {
  const char *entry = strrchr(dir, '/') + 1;
  const char *pmu = NULL;

  if (type != PERF_TYPE_SOFTWARE)
    pmu = file_link(ctx, PMU_DEVICES, entry);
  *event = (struct perf_event){
      .channel.exchange = exchange, .type = type, .config = config};
  text_copy(event->pmu, sizeof event->pmu, pmu ? pmu : "");
  path_format(event->channel.board_dir, "/perf/%s/%s", entry, name);
}

int perf_event_start(struct reader_ctx *ctx, struct perf_event *event) {
  return channel_ask(ctx, &event->channel, event->channel.board_dir, "start");
}

bool perf_event_stop(struct reader_ctx *ctx, struct perf_event *event,
                     struct perf_count *count) {
  uint64_t nanoseconds;

  if (channel_ask(ctx, &event->channel, event->channel.board_dir, "stop"))
    return false;

  const char *text = untracked_content(ctx)->data;

  if (!take_u64(&text, &count->count) || !take_u64(&text, &nanoseconds) ||
      *text != '\n')
    return false;
  count->seconds = (double)nanoseconds / 1e9;
  return true;
}
