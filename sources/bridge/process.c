#include "sources/bridge/process.h"

#include "sources/core/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  BACK_OFF_FIRST = 1, /* seconds; doubles with each failure */
  BACK_OFF_MAX = 300,
  STEADY_SECONDS = 60, /* a run this long resets the back-off */
  EXIT_GRACE_MS = 300, /* time for a library to release the hardware */
  REAP_MS = 200,
  FDS_TO_CLOSE = 4096,
};

/* collectd has threads, so only async-signal-safe calls are made here. */
static _Noreturn void exec_bridge(const struct bridge_command *command,
                                  int socket, pid_t parent) {
  const char *argv[] = {command->program, command->address, command->argument,
                        NULL};
  sigset_t none;

  /* The parent here is the worker thread, which outlives its bridge. */
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
    _exit(1);
  setpgid(0, 0);
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  socket = fcntl(socket, F_DUPFD, STDERR_FILENO + 1);
  dup2(socket, STDIN_FILENO);
  dup2(socket, STDOUT_FILENO);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  for (int fd = STDERR_FILENO + 1; fd < FDS_TO_CLOSE; fd++)
    close(fd);
  execv(command->program, (char *const *)argv);
  _exit(1);
}

static int start(struct bridge_process *process,
                 const struct bridge_command *command) {
  int sockets[2];

  if (access(command->program, X_OK) != 0 ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
    return errno;

  pid_t parent = getpid();
  pid_t pid = fork();
  int error = errno;

  if (pid == 0)
    exec_bridge(command, sockets[1], parent);
  close(sockets[1]);
  if (pid < 0) {
    close(sockets[0]);
    return error;
  }
  setpgid(pid, pid);
  process->pid = pid;
  process->socket = sockets[0];
  process->started = monotonic_seconds();
  return 0;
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

/* If somebody else has reaped the child, its PID may be another process's. */
static bool is_our_child(pid_t pid) {
  siginfo_t info;

  return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void terminate(struct bridge_process *process, int grace_ms) {
  if (process->pid) {
    struct pollfd hang_up = {.fd = process->socket};

    shutdown(process->socket, SHUT_WR);
    poll(&hang_up, 1, grace_ms);
    close(process->socket);
    if (is_our_child(process->pid))
      kill(-process->pid, SIGKILL);
    if (!reaped(process->pid, REAP_MS))
      process->unreaped = process->pid;
  }
  process->pid = 0;
  process->pending = false;
  buffer_free(&process->received);
}

static bool is_complete(const struct buffer *received) {
  const char *last =
      received->size ? &received->data[received->size - 1] : NULL;

  return last && *last == '\n' && (received->size == 1 || last[-1] == '\n');
}

static int receive_until(struct bridge_process *process, double deadline) {
  struct buffer *received = &process->received;

  while (!is_complete(received)) {
    struct pollfd readable = {.fd = process->socket, .events = POLLIN};
    double left = deadline - monotonic_seconds();

    if (poll(&readable, 1, left > 0 ? (int)(left * 1000) : 0) <= 0)
      return monotonic_seconds() - process->asked >= BRIDGE_HANG_SECONDS - 1
                 ? ETIMEDOUT
                 : EINPROGRESS;
    if (!buffer_reserve(received, ATTRIBUTE_LIMIT))
      return ENOMEM;

    ssize_t got = recv(process->socket, received->data + received->size,
                       ATTRIBUTE_LIMIT, 0);

    if (got <= 0)
      return EPIPE;
    received->size += (size_t)got;
    if (received->size > ANSWER_LIMIT)
      return EFBIG;
  }
  process->pending = false;
  return 0;
}

static int send_request(struct bridge_process *process, const char *request) {
  char line[32];
  ssize_t unexpected = recv(process->socket, line, 1, MSG_DONTWAIT);

  if (unexpected >= 0)
    return unexpected ? EPROTO : EPIPE;

  int length = snprintf(line, sizeof line, "%s\n", request);

  if (send(process->socket, line, (size_t)length,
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
  int error = process->pid ? 0 : start(process, command);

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
  bool was_steady = process->pid && now - process->started >= STEADY_SECONDS;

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

void bridge_process_stop(struct bridge_process *process) {
  terminate(process, EXIT_GRACE_MS);
}
