/* The rocprofiler bridge: rocprofiler ADDRESS GPU_ID[,GPU_ID...]
 *
 * A resident ROCm runtime can spin on a core, leaks with each read, keeps the
 * GPU awake and locks out other profilers. So each answer comes from a child
 * that lives no longer than it counts.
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

static void count_in_child(const char *gpu_ids, struct findings *findings) {
  pid_t parent = getpid();
  int status;

  memset(findings, 0, sizeof *findings);

  pid_t child = fork();

  if (child == 0) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
      _exit(1);
    session_run(gpu_ids, findings);
  }
  if (child < 0 || waitpid(child, &status, 0) < 0)
    serve_fail("cannot run a child: %s", strerror(errno));
  if (findings->failure[0])
    serve_fail("%s", findings->failure);
  if (!findings->complete)
    serve_fail("the library ended its process: %s",
               WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "exit");
}

int main(int argc, char **argv) {
  serve_begin(argc, argv);
  if (argc != 3)
    serve_fail("give KFD's gpu_id after the address");

  struct findings *findings =
      mmap(NULL, sizeof *findings, PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_ANONYMOUS, -1, 0);

  if (findings == MAP_FAILED)
    serve_fail("no memory");
  signal(SIGCHLD, SIG_DFL); /* if inherited as ignored, waitpid() would fail */
  while (serve_wait(FOREVER) != REQUEST_END) {
    count_in_child(argv[2], findings);
    totals_serve(&findings->totals);
    serve_done();
  }
  return 0;
}
