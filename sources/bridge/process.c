#include "sources/bridge/process.h"

#include "sources/bridge/trust.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  BACK_OFF_FIRST = 1, /* seconds; doubles with each failure */
  BACK_OFF_MAX = 300,
  STEADY_SECONDS = 60, /* a run this long resets the back-off */
  EXIT_GRACE_MS = 300, /* time for a library to release the hardware */
  REAP_MS = 200,
  START_SECONDS = 30, /* for the first answer, because a library must start */
  START_DOUBLINGS_MAX = 4,
};

static int start(struct bridge_process *process,
                 const struct bridge_command *command) {
  const char *argv[] = {command->program, command->address, command->argument,
                        command->root, NULL};

  if (access(command->program, X_OK) != 0)
    return errno;

  int error = bridge_check_trust(command->program, process->trust_problem);

  process->started = monotonic_seconds();
  process->has_answered = false;
  return error ? error : bridge_spawn(&process->child, argv);
}

/* collectd's exec plugin reaps every child, so ECHILD also means that the
 * process has ended. */
static bool reaped(pid_t pid, int milliseconds) {
  enum { STEP_MS = 5 };

  for (; waitpid(pid, NULL, WNOHANG) == 0; milliseconds -= STEP_MS) {
    if (milliseconds <= 0)
      return false;
    poll(NULL, 0, STEP_MS);
  }
  return true;
}

static void terminate(struct bridge_process *process, int grace_ms) {
  if (process->child.pid) {
    struct pollfd hang_up = {.fd = process->child.socket};

    shutdown(process->child.socket, SHUT_WR);
    poll(&hang_up, 1, grace_ms);
    bridge_kill(&process->child);
    if (!reaped(process->child.pid, REAP_MS))
      process->unreaped = process->child.pid;
  }
  process->child.pid = 0;
  process->pending = false;
  buffer_free(&process->received);
}

static bool is_complete(const struct buffer *received) {
  const char *last =
      received->size ? &received->data[received->size - 1] : NULL;

  return last && *last == '\n' && (received->size == 1 || last[-1] == '\n');
}

/* A library that was killed while starting may only have been slow. So each
 * such failure doubles the time that the next start gets. */
static bool is_hung(const struct bridge_process *process) {
  int limit = process->has_answered ? BRIDGE_HANG_SECONDS
                                    : START_SECONDS << process->slow_starts;

  /* A second early, so that a wait as long as the limit is enough. */
  return monotonic_seconds() - process->asked >= limit - 1;
}

static int receive_until(struct bridge_process *process, double deadline) {
  struct buffer *received = &process->received;

  while (!is_complete(received)) {
    struct pollfd readable = {.fd = process->child.socket, .events = POLLIN};
    double left = deadline - monotonic_seconds();

    if (poll(&readable, 1, left > 0 ? (int)(left * 1000) : 0) <= 0)
      return is_hung(process) ? ETIMEDOUT : EINPROGRESS;
    if (!buffer_reserve(received, ATTRIBUTE_LIMIT))
      return ENOMEM;

    ssize_t got = recv(process->child.socket, received->data + received->size,
                       ATTRIBUTE_LIMIT, 0);

    if (got <= 0)
      return EPIPE;
    received->size += (size_t)got;
    if (received->size > ANSWER_LIMIT)
      return EFBIG;
  }
  process->pending = false;
  process->has_answered = true;
  return 0;
}

static int send_request(struct bridge_process *process, const char *request) {
  char line[32];
  ssize_t unexpected = recv(process->child.socket, line, 1, MSG_DONTWAIT);

  if (unexpected >= 0)
    return unexpected ? EPROTO : EPIPE;

  int length = snprintf(line, sizeof line, "%s\n", request);

  if (send(process->child.socket, line, (size_t)length,
           MSG_NOSIGNAL | MSG_DONTWAIT) != length)
    return EPIPE;
  process->pending = true;
  process->asked = monotonic_seconds();
  process->received.size = 0;
  return 0;
}

static int exchange(struct bridge_process *process,
                    const struct bridge_command *command, const char *request) {
  double deadline = monotonic_seconds() + command->wait_seconds;
  int error = process->child.pid ? 0 : start(process, command);

  /* A late answer is stale, and is dropped unless it is an error message. */
  if (!error && process->pending) {
    error = receive_until(process, deadline);
    if (!error && process->received.data[0] == '!')
      return 0;
  }
  if (!error)
    error = send_request(process, request);
  return error ? error : receive_until(process, deadline);
}

static void back_off(struct bridge_process *process, int failure) {
  double now = monotonic_seconds();
  bool was_steady =
      process->child.pid && now - process->started >= STEADY_SECONDS;

  if (failure == ETIMEDOUT && !process->has_answered &&
      process->slow_starts < START_DOUBLINGS_MAX)
    process->slow_starts++;
  terminate(process, 0);
  if (was_steady || process->back_off == 0)
    process->back_off = BACK_OFF_FIRST;
  else if (2 * process->back_off < BACK_OFF_MAX)
    process->back_off *= 2;
  else
    process->back_off = BACK_OFF_MAX;
  process->failure = failure;
  process->retry = now + process->back_off;
}

int bridge_process_ask(struct bridge_process *process,
                       const struct bridge_command *command,
                       const char *request, struct buffer *answer) {
  /* While the old process is stuck in the kernel, a new one would get stuck
   * too. */
  if (process->unreaped && !reaped(process->unreaped, 0))
    return ETIMEDOUT;
  process->unreaped = 0;
  if (monotonic_seconds() < process->retry)
    return process->failure;

  int error = exchange(process, command, request);

  if (error && error != EINPROGRESS)
    back_off(process, error);
  if (error)
    return error;
  return buffer_append(answer, process->received.data, process->received.size)
             ? 0
             : ENOMEM;
}

bool bridge_process_is_starting(const struct bridge_process *process) {
  return process->child.pid && !process->has_answered;
}

void bridge_process_stop(struct bridge_process *process) {
  terminate(process, EXIT_GRACE_MS);
}
