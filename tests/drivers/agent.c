/* The guest's first process: it runs the commands that guest.py sends.
 *
 * It talks to the host by semihosting, in which QEMU makes a system call for
 * the guest while the guest's processor stands still. So no guest time passes
 * between two commands, however slow the host is.
 *
 *   request  4 bytes of length, then a shell script
 *   answer   4 bytes of exit status, 4 of length, then what the script printed
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTPUT "/tmp/.output"

enum { HOST_OPEN = 1, HOST_WRITE = 5, HOST_READ = 6 };
enum { MODE_READ = 1, MODE_WRITE = 5 };

static uintptr_t call_host(uintptr_t call, uintptr_t a, uintptr_t b,
                           uintptr_t c) {
  uintptr_t arguments[] = {a, b, c};
#ifdef __aarch64__
  register uintptr_t result __asm__("x0") = call;
  register uintptr_t *block __asm__("x1") = arguments;

  __asm__ volatile("hlt 0xf000" : "+r"(result) : "r"(block) : "memory");
#else
  register uintptr_t result __asm__("r0") = call;
  register uintptr_t *block __asm__("r1") = arguments;

  __asm__ volatile("svc 0xab" : "+r"(result) : "r"(block) : "memory");
#endif
  return result;
}

/* QEMU takes no page fault for us, so the name is copied to the stack. */
static uintptr_t open_on_host(const char *name, uintptr_t mode) {
  return call_host(HOST_OPEN, (uintptr_t)strdupa(name), mode, strlen(name));
}

/* The host answers with the number of bytes that it did not move. */
static void transfer(uintptr_t call, uintptr_t file, void *bytes, size_t size) {
  for (size_t left = size; left;) {
    size_t still_left =
        call_host(call, file, (uintptr_t)bytes + size - left, left);

    if (still_left >= left)
      errx(1, "the host has gone");
    left = still_left;
  }
}

static char *receive_script(uintptr_t requests) {
  uint32_t size = 0;

  transfer(HOST_READ, requests, &size, sizeof size);

  char *script = malloc(size + 1);

  explicit_bzero(script, size + 1); /* brings its pages in */
  transfer(HOST_READ, requests, script, size);
  return script;
}

/* Also reaps what earlier scripts left in the background. */
static uint32_t run(const char *script, int output) {
  pid_t shell = vfork();
  int status;

  if (shell == 0) {
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execl("/bin/sh", "sh", "-c", script, NULL);
    _exit(127);
  }
  while (wait(&status) != shell)
    continue;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void send_answer(uintptr_t answers, uint32_t status, int output) {
  struct stat file;

  fstat(output, &file);

  uint32_t header[] = {status, (uint32_t)file.st_size};
  char *text = malloc(header[1]);

  if (pread(output, text, header[1], 0) < 0)
    err(1, OUTPUT);
  transfer(HOST_WRITE, answers, header, sizeof header);
  transfer(HOST_WRITE, answers, text, header[1]);
  free(text);
}

int main(void) {
  uintptr_t requests = open_on_host("requests", MODE_READ);
  uintptr_t answers = open_on_host("answers", MODE_WRITE);

  for (;;) {
    char *script = receive_script(requests);
    int output = open(OUTPUT, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

    unlink(OUTPUT);
    send_answer(answers, run(script, output), output);
    close(output);
    free(script);
  }
}
