/* The rocprofiler bridge: rocprofiler ADDRESS GPU_ID[,GPU_ID...]
 *
 * A long-running ROCm runtime can keep a CPU core busy, leaks with each read,
 * keeps the GPU awake and locks out other profilers. So each answer comes from
 * a child process, which exits as soon as it has finished counting.
 */
#include "sources/amd/rocprofiler/session.h"
#include "sources/bridge/serve/serve.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void count_in_child(const char *gpu_ids, struct session_result *result) {
  pid_t parent = getpid();
  int status;

  memset(result, 0, sizeof *result);

  pid_t child = fork();

  if (child == 0) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
      _exit(1);
    session_run(gpu_ids, result);
  }
  if (child < 0 || waitpid(child, &status, 0) < 0)
    serve_fail("cannot run a child: %s", strerror(errno));
  if (result->failure[0])
    serve_fail("%s", result->failure);
  if (!result->complete)
    serve_fail("the library ended its process: %s",
               WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "exit");
}

int main(int argc, char **argv) {
  serve_begin(argc, argv);
  if (argc != 3)
    serve_fail("give KFD's gpu_id after the address");

  struct session_result *result =
      mmap(NULL, sizeof *result, PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_ANONYMOUS, -1, 0);

  if (result == MAP_FAILED)
    serve_fail("no memory");
  signal(SIGCHLD, SIG_DFL); /* if inherited as ignored, waitpid() would fail */
  while (serve_wait(FOREVER) != REQUEST_END) {
    count_in_child(argv[2], result);
    totals_serve(&result->totals);
    serve_done();
  }
  return 0;
}
