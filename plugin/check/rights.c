/* A bridge runs on this machine, whatever Root says. So no path here is under
 * the root, except the node of a bridge that takes the root. A device node that
 * does not exist is no matter of rights, and is let pass. */
#include "plugin/check/rights.h"

#include "plugin/check/findings.h"
#include "sources/bridge/needs.h"
#include "sources/bridge/trust.h"
#include "sources/util/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/capability.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PERFMON = 38 }; /* CAP_PERFMON, which headers before Linux 5.8 lack */

static struct {
  struct bridge_needs *needs;
  size_t count, capacity;
} registered;

void bridge_needs_register(const struct bridge_needs *needs) {
  registered.needs = allocated(array_grow(registered.needs, registered.count,
                                          &registered.capacity, sizeof *needs));
  registered.needs[registered.count++] = *needs;
}

static bool has_capability(unsigned number) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};

  return syscall(SYS_capget, &header, sets) == 0 &&
         (sets[CAP_TO_INDEX(number)].effective >> (number % 32) & 1);
}

static bool may_monitor_performance(void) {
  return has_capability(PERFMON) || has_capability(CAP_SYS_ADMIN);
}

static int test_access(const char *path, int mode) {
  return faccessat(AT_FDCWD, path, mode, AT_EACCESS) == 0 ? 0 : errno;
}

/* Before Linux 5.8, faccessat() ignores the capabilities of a user other than
 * root. open() never does. */
int test_read_access(const char *path) {
  int error = test_access(path, R_OK);
  int fd = error == EACCES ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) : -1;

  return fd < 0 ? error : close(fd);
}

/* The number that follows `label` in a file of this machine, or NAN. */
static double kernel_setting(const char *path, const char *label) {
  struct buffer text = {0};
  struct host host;
  struct machine *m = host_init(&host, "");
  bool readable = m->read(m, path, FILE_LIMIT, &text) == 0;
  const char *at = readable ? strstr(text.data, label) : NULL;
  double number = NAN;

  if (at && take_text(&at, label))
    take_number(&at, &number);
  buffer_free(&text);
  return number;
}

bool may_open_perf_events(void) {
  return may_monitor_performance() ||
         kernel_setting("/proc/sys/kernel/perf_event_paranoid", "") <= 0;
}

PRINTF_LIKE(3)
static bool refuse(struct obstacle *obstacle, const char *cure,
                   const char *format, ...) {
  va_list arguments;

  va_start(arguments, format);
  vsnprintf(obstacle->problem, sizeof obstacle->problem, format, arguments);
  va_end(arguments);
  text_copy(obstacle->cure, sizeof obstacle->cure, cure);
  return false;
}

static bool may_use_node(const char *node, const struct bridge_command *command,
                         struct obstacle *obstacle) {
  char path[ROOT_SIZE + PATH_SIZE];

  snprintf(path, sizeof path, "%s%s%s", command->root ? command->root : "",
           node, node[strlen(node) - 1] == '/' ? command->argument : "");
  return test_access(path, R_OK | W_OK) != EACCES ||
         refuse(obstacle,
                "run collectd as root, or add the user to the group that owns "
                "the device node",
                "%s: permission denied", path);
}

/* A bridge makes the socket's directory, but not that directory's parent. */
static bool may_make_socket(const char *option, const char *socket,
                            struct obstacle *obstacle) {
  char path[PATH_SIZE];
  char cure[MESSAGE_SIZE];

  text_copy(path, sizeof path, socket);

  char *dir = dirname(path);
  int error = test_access(dir, W_OK | X_OK);

  if (error == ENOENT)
    error = test_access(dirname(dir), W_OK | X_OK);
  snprintf(cure, sizeof cure,
           "make its directory, so that the user can write there, or set %s",
           option);
  return !error || refuse(obstacle, cure, "cannot make the socket %s: %s",
                          socket, strerror(error));
}

static bool has_privilege(const struct bridge_needs *needs) {
  if (needs->waiver_file &&
      kernel_setting(needs->waiver_file, needs->waiver_label) == 0)
    return true;
  return needs->privilege == PRIVILEGE_PERFMON ? may_monitor_performance()
                                               : has_capability(CAP_SYS_ADMIN);
}

static bool has_rights(const struct bridge_needs *needs,
                       const struct bridge_command *command,
                       struct obstacle *obstacle) {
  if (needs->node && !may_use_node(needs->node, command, obstacle))
    return false;
  if (needs->socket_option &&
      !may_make_socket(needs->socket_option, command->argument, obstacle))
    return false;
  return !needs->privilege || has_privilege(needs) ||
         refuse(obstacle, needs->privilege_cure,
                "the user has no right to read the GPU's counters");
}

bool may_run_bridge(const struct bridge_command *command,
                    struct obstacle *obstacle) {
  const char *program = command->program;
  char distrust[PATH_SIZE];
  int error = test_access(program, X_OK);

  if (error == ENOENT)
    return refuse(obstacle,
                  "install collectd-gpu-bridges (if it lacks this one, see "
                  "`make left-out`), or set BridgeDir",
                  "the bridge %s is not installed", program);
  if (!error)
    error = bridge_check_trust(program, distrust);
  if (error == EPERM)
    return refuse(obstacle,
                  "let only root change the bridge, and each directory on the "
                  "way to it",
                  "the bridge %s is not run, because %s", program, distrust);
  if (error)
    return refuse(obstacle, "make it a program that the user can run",
                  "the bridge %s cannot be run: %s", program, strerror(error));
  for (size_t i = 0; i < registered.count; i++)
    if (strcmp(registered.needs[i].bridge, strrchr(program, '/') + 1) == 0 &&
        !has_rights(&registered.needs[i], command, obstacle))
      return false;
  return true;
}
