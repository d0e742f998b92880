/* measure WARM_UP SECONDS SCREEN COMMAND...
 *
 * Runs the command on a terminal of 80 x 24, and saves what it draws in the
 * file SCREEN. After the warm-up, it measures for SECONDS. It prints the CPU
 * time of all the command's threads in microseconds a second, the resident
 * memory in kB, and the bytes drawn in a second. */
#include <err.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double seconds_on(clockid_t clock) {
  struct timespec time;

  if (clock_gettime(clock, &time) != 0)
    err(1, "clock_gettime");
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Returns the number of bytes. */
static double copy_output(int terminal, FILE *screen, double seconds) {
  double end = seconds_on(CLOCK_MONOTONIC) + seconds;
  double bytes = 0;
  char text[4096];

  for (double left; (left = end - seconds_on(CLOCK_MONOTONIC)) > 0;) {
    if (poll(&(struct pollfd){terminal, POLLIN}, 1, 1 + (int)(left * 1000)) < 1)
      continue;

    ssize_t size = read(terminal, text, sizeof text);

    if (size <= 0)
      errx(1, "the command has ended");
    bytes += (double)fwrite(text, 1, (size_t)size, screen);
  }
  return bytes;
}

static long resident_kilobytes(pid_t pid) {
  char path[64];
  long pages;

  snprintf(path, sizeof path, "/proc/%d/statm", pid);

  FILE *file = fopen(path, "r");

  if (!file || fscanf(file, "%*d %ld", &pages) != 1)
    err(1, "%s", path);
  fclose(file);
  return pages * sysconf(_SC_PAGESIZE) / 1024;
}

int main(int argc, char **argv) {
  if (argc < 5)
    errx(2, "usage: measure WARM_UP SECONDS SCREEN COMMAND...");

  double seconds = atof(argv[2]);
  FILE *screen = fopen(argv[3], "we");
  clockid_t cpu;
  int terminal;
  pid_t pid = forkpty(&terminal, NULL, NULL, &(struct winsize){24, 80});

  if (pid == 0) {
    execvp(argv[4], argv + 4);
    err(127, "%s", argv[4]);
  }
  if (!screen || pid < 0 || clock_getcpuclockid(pid, &cpu) != 0)
    err(1, "cannot start %s", argv[4]);
  copy_output(terminal, screen, atof(argv[1]));

  double before = seconds_on(cpu);
  double bytes = copy_output(terminal, screen, seconds);

  printf("%.0f %ld %.0f\n", (seconds_on(cpu) - before) / seconds * 1e6,
         resident_kilobytes(pid), bytes / seconds);
  kill(pid, SIGKILL);
  waitpid(pid, NULL, 0);
  return 0;
}
