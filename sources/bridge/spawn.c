/* collectd has threads, so between fork() and execv() only async-signal-safe
 * calls are made. */
#include "sources/bridge/spawn.h"

#include "sources/util/parse.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Worker threads block every signal, and collectd ignores some. */
static void reset_signals(void) {
  sigset_t none;

  for (int number = 1; number < NSIG; number++)
    signal(number, SIG_DFL);
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
}

/* close_range() needs Linux 5.9, which many boards lack. False without /proc.
 */
static bool close_listed_descriptors(void) {
  _Alignas(struct dirent) char entries[4096];
  int dir = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  long size;

  while ((size = syscall(SYS_getdents64, dir, entries, sizeof entries)) > 0)
    for (long at = 0; at < size;) {
      const struct dirent *entry = (const struct dirent *)(entries + at);
      uint64_t fd;

      if (take_u64(&(const char *){entry->d_name}, &fd) && fd > STDERR_FILENO &&
          (int)fd != dir)
        close((int)fd);
      at += entry->d_reclen;
    }
  return size == 0;
}

static void close_other_descriptors(void) {
  struct rlimit limit;

  if (!close_listed_descriptors() && getrlimit(RLIMIT_NOFILE, &limit) == 0)
    for (int fd = STDERR_FILENO + 1; (rlim_t)fd < limit.rlim_cur; fd++)
      close(fd);
}

/* When one end of a pipe is closed, the kernel signals the owner of the other
 * end. Either may be closed first, so this is done for both. */
static void kill_group_on_close(int pipe_end) {
  fcntl(pipe_end, F_SETOWN, -getpid());
  fcntl(pipe_end, F_SETSIG, SIGKILL);
  fcntl(pipe_end, F_SETFL, O_ASYNC);
}

static _Noreturn void exec_bridge(const char *const *argv, int socket,
                                  const int kill_pipe[2], pid_t parent) {
  /* The parent here is the worker thread, which outlives its bridge. */
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
    _exit(1);
  setpgid(0, 0);
  kill_group_on_close(kill_pipe[0]);
  kill_group_on_close(kill_pipe[1]);
  reset_signals();
  socket = fcntl(socket, F_DUPFD, STDERR_FILENO + 1);
  dup2(socket, STDIN_FILENO);
  dup2(socket, STDOUT_FILENO);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  close_other_descriptors();
  execv(argv[0], (char *const *)argv);
  _exit(1);
}

static void close_both(const int fds[2]) {
  close(fds[0]);
  close(fds[1]);
}

int bridge_spawn(struct bridge_child *child, const char *const *argv) {
  int sockets[2];

  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
    return errno;

  bool has_pipe = pipe2(child->kill_pipe, O_CLOEXEC) == 0;
  pid_t parent = getpid();
  pid_t pid = has_pipe ? fork() : -1;
  int error = errno;

  if (pid == 0)
    exec_bridge(argv, sockets[1], child->kill_pipe, parent);
  if (pid < 0) {
    close_both(sockets);
    if (has_pipe)
      close_both(child->kill_pipe);
    return error;
  }
  close(sockets[1]);
  setpgid(pid, pid);
  child->pid = pid;
  child->socket = sockets[0];
  return 0;
}

/* collectd's exec plugin reaps every child. The PID may then be another
 * process's, and only the pipe can safely reach the bridge's children. */
static bool is_our_child(pid_t pid) {
  siginfo_t info;

  return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

void bridge_kill(const struct bridge_child *child) {
  if (is_our_child(child->pid))
    kill(-child->pid, SIGKILL);
  close(child->socket);
  close_both(child->kill_pipe);
}
