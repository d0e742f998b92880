/* The cuda-trace bridge: `cuda-trace ADDRESS SOCKET` listens for the kernels of
 * traced applications, and answers with the estimate since the last request.
 * It needs no vendor library. It is a bridge so that what other processes send
 * is parsed outside collectd. */
#include "sources/bridge/serve/serve.h"
#include "sources/nvidia/trace/socket_name.h"
#include "sources/nvidia/trace/timeline.h"

#include <errno.h>
#include <libgen.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
  SOCKET_MODE = 0660,
  DIRECTORY_MODE = 0755,
  MESSAGES_PER_TURN = 64, /* so that many messages cannot delay an answer */
};

static struct stat socket_file; /* as it was when it was made */
static struct timeline timeline;
static bool saw_malformed; /* a message was malformed in this interval */

static struct sockaddr_un socket_name(const char *path, const char *address) {
  struct sockaddr_un name;

  if (!trace_socket_name(&name, path, address))
    serve_fail("the socket's path has over 107 bytes: shorten TraceSocket");
  return name;
}

/* Was this socket left behind by a receiver that was killed? */
static bool is_stale(const struct sockaddr_un *name) {
  int caller = socket(AF_UNIX, SOCK_DGRAM, 0);
  struct stat status;
  bool stale =
      lstat(name->sun_path, &status) == 0 && S_ISSOCK(status.st_mode) &&
      connect(caller, (const struct sockaddr *)name, sizeof *name) != 0 &&
      errno == ECONNREFUSED;

  close(caller);
  return stale;
}

static int open_socket(const struct sockaddr_un *name) {
  struct sockaddr_un copy = *name;
  const char *directory = dirname(copy.sun_path);

  umask(0);
  if (mkdir(directory, DIRECTORY_MODE) != 0 && errno != EEXIST)
    serve_fail("cannot make %s: %s", directory, strerror(errno));
  if (is_stale(name))
    unlink(name->sun_path);
  umask(0777 & ~SOCKET_MODE);

  int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0);

  if (fd < 0 || bind(fd, (const struct sockaddr *)name, sizeof *name) != 0 ||
      lstat(name->sun_path, &socket_file) != 0)
    serve_fail("cannot listen on %s: %s", name->sun_path, strerror(errno));
  return fd;
}

/* Can applications still reach this socket by its path? */
static bool is_ours(const struct sockaddr_un *name) {
  struct stat status;

  return lstat(name->sun_path, &status) == 0 &&
         status.st_dev == socket_file.st_dev &&
         status.st_ino == socket_file.st_ino;
}

static void receive(int fd) {
  static char bytes[sizeof(struct trace_message) + 1];
  static struct trace_message message;

  for (int i = 0; i < MESSAGES_PER_TURN; i++) {
    ssize_t size = recv(fd, bytes, sizeof bytes, 0);
    uint64_t now = trace_now();
    size_t kernels;

    if (size < 0)
      return;
    if (trace_parse(bytes, (size_t)size, now, &message, &kernels))
      timeline_add(&timeline, &message, kernels, now);
    else
      saw_malformed = true;
  }
}

static void answer(const struct sockaddr_un *name, int *fd) {
  struct estimate estimate = timeline_take(&timeline, trace_now());

  /* Without the socket, silence does not mean that no kernel ran. */
  if (!is_ours(name)) {
    estimate = (struct estimate){
        NAN, NAN, NAN, "the socket was deleted, and has been made again"};
    close(*fd);
    *fd = open_socket(name);
  }

  serve_value("percent-shader_active_estimate", estimate.active);
  serve_value("percent-shader_occupancy_estimate", estimate.occupancy);
  serve_value("percent-busy_traced", estimate.traced);
  if (saw_malformed)
    serve_complaint("ignored a malformed message on the socket");
  if (estimate.trouble)
    serve_complaint("%s", estimate.trouble);
  serve_done();
  saw_malformed = false;
}

int main(int argc, char **argv) {
  const char *address = serve_begin(argc, argv);

  if (argc != 3)
    serve_fail("usage: cuda-trace BUS-ADDRESS SOCKET");

  struct sockaddr_un name = socket_name(argv[2], address);
  struct pollfd inputs[] = {{open_socket(&name), POLLIN},
                            {STDIN_FILENO, POLLIN}};

  timeline_begin(&timeline, trace_now());
  for (enum request request = REQUEST_NONE; request != REQUEST_END;) {
    poll(inputs, 2, FOREVER);
    request = serve_wait(0);
    receive(inputs[0].fd);
    if (request == REQUEST_READ || request == REQUEST_SAMPLE)
      answer(&name, &inputs[0].fd);
  }
  if (is_ours(&name))
    unlink(name.sun_path);
  return 0;
}
