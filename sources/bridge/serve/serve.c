#include "sources/bridge/serve/serve.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *answer;
static bool asked;

const char *serve_begin(int argc, char **argv) {
  if (argc < 2) {
    fprintf(stderr,
            "usage: %s BUS-ADDRESS\n"
            "collectd's gpu plugin runs this program. To try it, type: read\n",
            argv[0]);
    exit(2);
  }
  answer = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w");
  if (!answer || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) {
    perror(argv[0]);
    exit(1);
  }
  /* Unbuffered, because poll() cannot see a request that is in a buffer. */
  setvbuf(stdin, NULL, _IONBF, 0);
  return argv[1];
}

enum request serve_wait(int milliseconds) {
  struct pollfd readable = {.fd = STDIN_FILENO, .events = POLLIN};
  char line[32];

  while (poll(&readable, 1, milliseconds) <= 0)
    if (milliseconds != FOREVER)
      return REQUEST_NONE;
  if (!fgets(line, sizeof line, stdin))
    return REQUEST_END;
  asked = true;
  return strcmp(line, "sample\n") == 0 ? REQUEST_SAMPLE : REQUEST_READ;
}

void serve_value(const char *identifier, double number) {
  if (isfinite(number))
    fprintf(answer, "%s %.6f\n", identifier, number);
  else
    fprintf(answer, "%s\n", identifier);
}

static void write_complaint(const char *format, va_list arguments) {
  char text[240];

  vsnprintf(text, sizeof text, format, arguments);
  fprintf(answer, "! %.*s\n", (int)strcspn(text, "\n"), text);
}

void serve_complaint(const char *format, ...) {
  va_list arguments;

  va_start(arguments, format);
  write_complaint(format, arguments);
  va_end(arguments);
}

void serve_done(void) {
  fputc('\n', answer);
  fflush(answer);
  asked = false;
}

void serve_fail(const char *format, ...) {
  va_list arguments;

  if (!asked)
    serve_wait(FOREVER);
  va_start(arguments, format);
  write_complaint(format, arguments);
  va_end(arguments);
  serve_done();
  _exit(1);
}
