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
  STEADY_SECONDS = 60, /* of running, after which failures are forgiven */
  EXIT_GRACE_MS = 300, /* for a library to let go of the hardware */
  REAP_MS = 200,
  FDS_TO_CLOSE = 4096,
};

/* collectd has threads, so only async-signal-safe calls are made here. */
static _Noreturn void become_bridge(const struct bridge_command *command,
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
    become_bridge(command, sockets[1], parent);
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

/* collectd's exec plugin reaps every child, so ECHILD means gone as well. */
static bool reaped(pid_t pid, int milliseconds) {
  enum { STEP_MS = 5 };

  for (; waitpid(pid, NULL, WNOHANG) == 0; milliseconds -= STEP_MS) {
    if (milliseconds <= 0)
      return false;
    poll(NULL, 0, STEP_MS);
  }
  return true;
}

/* Is the child ours still, alive or not yet reaped? Else its id may be reused.
 */
static bool is_our_child(pid_t pid) {
  siginfo_t info;

  return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void end(struct bridge_process *process, int grace_ms) {
  if (process->pid) {
    struct pollfd hang_up = {.fd = process->socket};

    shutdown(process->socket, SHUT_WR);
    poll(&hang_up, 1, grace_ms);
    close(process->socket);
    if (is_our_child(process->pid))
      kill(-process->pid, SIGKILL);
    if (!reaped(process->pid, REAP_MS))
      process->dying = process->pid;
  }
  process->pid = 0;
  process->owes = false;
  buffer_free(&process->heard);
}

static bool is_whole(const struct buffer *heard) {
  const char *last = heard->size ? &heard->data[heard->size - 1] : NULL;

  return last && *last == '\n' && (heard->size == 1 || last[-1] == '\n');
}

static int listen_until(struct bridge_process *process, double deadline) {
  struct buffer *heard = &process->heard;

  while (!is_whole(heard)) {
    struct pollfd readable = {.fd = process->socket, .events = POLLIN};
    double left = deadline - monotonic_seconds();

    if (poll(&readable, 1, left > 0 ? (int)(left * 1000) : 0) <= 0)
      return monotonic_seconds() - process->asked >= BRIDGE_HANG_SECONDS - 1
                 ? ETIMEDOUT
                 : EINPROGRESS;
    if (!buffer_reserve(heard, ATTRIBUTE_LIMIT))
      return ENOMEM;

    ssize_t got =
        recv(process->socket, heard->data + heard->size, ATTRIBUTE_LIMIT, 0);

    if (got <= 0)
      return EPIPE;
    heard->size += (size_t)got;
    if (heard->size > BRIDGE_ANSWER_LIMIT)
      return EFBIG;
  }
  process->owes = false;
  return 0;
}

static int send_request(struct bridge_process *process, const char *request) {
  char line[32];
  ssize_t unasked = recv(process->socket, line, 1, MSG_DONTWAIT);

  if (unasked >= 0)
    return unasked ? EPROTO : EPIPE;

  int length = snprintf(line, sizeof line, "%s\n", request);

  if (send(process->socket, line, (size_t)length,
           MSG_NOSIGNAL | MSG_DONTWAIT) != length)
    return EPIPE;
  process->owes = true;
  process->asked = monotonic_seconds();
  process->heard.size = 0;
  return 0;
}

static int exchange(struct bridge_process *process,
                    const struct bridge_command *command, const char *request) {
  double deadline = monotonic_seconds() + command->patience;
  int error = process->pid ? 0 : start(process, command);

  /* A late answer is stale and is only heard out, unless it is a complaint. */
  if (!error && process->owes) {
    error = listen_until(process, deadline);
    if (!error && process->heard.data[0] == '!')
      return 0;
  }
  if (!error)
    error = send_request(process, request);
  return error ? error : listen_until(process, deadline);
}

static void back_off(struct bridge_process *process, int failure) {
  double now = monotonic_seconds();
  bool was_steady = process->pid && now - process->started >= STEADY_SECONDS;

  end(process, 0);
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
  /* One that is stuck in the kernel gets no successor to pile up behind it. */
  if (process->dying && !reaped(process->dying, 0))
    return ETIMEDOUT;
  process->dying = 0;
  if (monotonic_seconds() < process->retry)
    return process->failure;

  int error = exchange(process, command, request);

  if (error && error != EINPROGRESS)
    back_off(process, error);
  if (error)
    return error;
  return buffer_append(answer, process->heard.data, process->heard.size)
             ? 0
             : ENOMEM;
}

void bridge_process_stop(struct bridge_process *process) {
  end(process, EXIT_GRACE_MS);
}
