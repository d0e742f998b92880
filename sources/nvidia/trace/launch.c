/* Prepares `collectd-gpu run`. The tracing library is silent about any error,
 * so each thing that it needs is checked here, where the user can be told. */
#include "sources/core/launch.h"

#include "sources/nvidia/trace/socket_name.h"
#include "sources/source.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY "libcollectd-gpu-trace.so"
#define INJECTION "CUDA_INJECTION64_PATH"
#define AS_ROOT "`sudo collectd-gpu run ...`"

/* The GPUs that CUDA can use, and the state of their sockets. */
struct receivers {
  unsigned gpus, listening;
  struct sockaddr_un failed; /* the last socket that cannot be reached */
  int error;
};

PRINTF_LIKE(2)
static bool refuse(struct launch *launch, const char *format, ...) {
  va_list list;

  va_start(list, format);
  vsnprintf(launch->problem, sizeof launch->problem, format, list);
  va_end(list);
  return false;
}

static const char *file_name(const char *path) {
  const char *slash = strrchr(path, '/');

  return slash ? slash + 1 : path;
}

static bool passes_environment(struct launch *launch) {
  const char *name = file_name(launch->program);

  if (name_index(NAMES("sudo", "doas"), name) >= 0)
    return refuse(launch,
                  "it would drop " INJECTION "; put it first, as in " AS_ROOT);
  if (name_index(NAMES("docker", "podman"), name) >= 0)
    return refuse(launch, "a container does not inherit " INJECTION
                          "; see Containers in nvidia-tracing.md");
  return true;
}

/* In a build directory, the library is one level above the bridges. */
static bool find_library(struct launch *launch, char library[PATH_MAX]) {
  const char *dir = launch->settings->bridge_dir;
  char path[PATH_SIZE];

  if ((path_join(path, dir, LIBRARY) && realpath(path, library)) ||
      (path_join(path, dir, "../" LIBRARY) && realpath(path, library)))
    return true;
  return refuse(launch,
                LIBRARY
                " is not installed in %s; build it where CUPTI is, with "
                "`make CUDA=/usr/local/cuda`",
                dir);
}

static bool set_library(struct launch *launch, const char *library) {
  const char *other = getenv(INJECTION);

  if (other && *other && strcmp(file_name(other), LIBRARY) != 0)
    return refuse(
        launch,
        INJECTION
        " is set to %s, and CUDA loads only one such library; unset it",
        other);
  setenv(INJECTION, library, 1);
  return true;
}

/* A static command cannot dlopen(), so it asks ldd, if the system has that. */
static bool library_loads(struct launch *launch) {
  /* NOLINTNEXTLINE(cert-env33-c): the command is a constant */
  FILE *ldd = popen("ldd \"$" INJECTION "\" 2>/dev/null", "r");
  char line[PATH_MAX];
  char missing[NAME_SIZE] = "";

  while (ldd && fgets(line, sizeof line, ldd))
    if (strstr(line, "=> not found"))
      take_word(&(const char *){line}, missing, sizeof missing);
  if (ldd)
    pclose(ldd);
  return !*missing ||
         refuse(launch,
                "the tracing library needs %s, which is not found; add its "
                "directory to LD_LIBRARY_PATH, or build again with this "
                "machine's CUDA",
                missing);
}

static void try_socket(struct receivers *receivers, const char *path,
                       const char *address) {
  struct sockaddr_un name;
  int caller = socket(AF_UNIX, SOCK_DGRAM, 0);

  receivers->gpus++;
  errno = ENAMETOOLONG;
  if (trace_socket_name(&name, path, address) &&
      connect(caller, (const struct sockaddr *)&name, sizeof name) == 0) {
    receivers->listening++;
  } else {
    receivers->error = errno;
    receivers->failed = name;
  }
  close(caller);
}

/* A driver's devices are the entries with a "." in their names. */
static void try_sockets(struct receivers *receivers,
                        const struct launch *launch, const char *driver,
                        const char *socket_path) {
  char path[ROOT_SIZE + PATH_SIZE];

  snprintf(path, sizeof path, "%s%s", launch->root, driver);

  DIR *dir = opendir(path);

  for (const struct dirent *entry; dir && (entry = readdir(dir));)
    if (entry->d_name[0] != '.' && strchr(entry->d_name, '.'))
      try_socket(receivers, socket_path, entry->d_name);
  if (dir)
    closedir(dir);
}

static int access_under_root(const struct launch *launch, const char *file) {
  char path[ROOT_SIZE + PATH_SIZE];

  snprintf(path, sizeof path, "%s%s", launch->root, file);
  return access(path, R_OK | W_OK);
}

/* The library makes the same test of the profiler's node. */
static bool may_profile_nvgpu(struct launch *launch) {
  if (geteuid() != 0)
    return refuse(launch,
                  "on this Jetson, CUPTI works only for root; use " AS_ROOT);
  if (access_under_root(launch, "/dev/nvhost-prof-gpu") != 0 &&
      access_under_root(launch, "/dev/nvgpu/igpu0/prof") != 0)
    return refuse(
        launch,
        "/dev/nvhost-prof-gpu and /dev/nvgpu/igpu0/prof cannot be opened; "
        "a container needs one of them, and the device tree must not have "
        "support-gpu-tools = <0>");
  return true;
}

static bool has_receiver(struct launch *launch,
                         const struct receivers *receivers) {
  const char *socket_path = receivers->failed.sun_path;

  if (receivers->listening > 0)
    return true;
  if (receivers->error == EACCES)
    return refuse(launch,
                  "this user may not write to %s; use " AS_ROOT
                  ", or see Other users in nvidia-tracing.md",
                  socket_path);
  if (launch->daemon_runs)
    return refuse(launch,
                  "collectd is running, but does not listen on %s; add Collect "
                  "\"cuda_trace\" to <Plugin gpu> and restart it, or give its "
                  "TraceSocket "
                  "with --option",
                  socket_path);
  return refuse(
      launch,
      "nothing listens on %s; start collectd with Collect \"cuda_trace\", or "
      "run "
      "`sudo collectd-gpu top --collect cuda_trace` in another terminal",
      socket_path);
}

bool launch_prepare(struct launch *launch) {
  const char *socket_path = option_value(
      &(struct reader_ctx){.settings = launch->settings}, "TraceSocket");
  struct receivers receivers = {0};
  char library[PATH_MAX];

  try_sockets(&receivers, launch, PLATFORM_DRIVERS "/gk20a", socket_path);

  bool on_nvgpu = receivers.gpus > 0;

  try_sockets(&receivers, launch, "/sys/bus/pci/drivers/nvidia", socket_path);
  if (receivers.gpus == 0)
    return refuse(launch, "no GPU here has NVIDIA's driver, nvgpu or nvidia");
  setenv("COLLECTD_GPU_TRACE_SOCKET", socket_path, 1);
  return passes_environment(launch) && find_library(launch, library) &&
         set_library(launch, library) && library_loads(launch) &&
         (!on_nvgpu || may_profile_nvgpu(launch)) &&
         has_receiver(launch, &receivers);
}
