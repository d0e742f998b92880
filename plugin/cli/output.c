#include "plugin/cli/output.h"

#include "plugin/cli/arguments.h"
#include "sources/util/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Root, the user, or the user who ran sudo. */
static bool is_ours(const struct stat *status) {
  const char *sudo_user = getenv("SUDO_UID");

  return status->st_uid == 0 || status->st_uid == geteuid() ||
         (sudo_user && parse_number(sudo_user) == status->st_uid);
}

/* Another user's regular file is replaced, and is never written to. */
static bool is_safe(const struct stat *status) {
  return S_ISDIR(status->st_mode) || S_ISREG(status->st_mode) ||
         is_ours(status);
}

/* A device or a pipe, such as /dev/stdout, must not be replaced. */
static bool is_stream(const struct path_end *end) {
  return end->status.st_mode && !S_ISREG(end->status.st_mode);
}

static int check_access(const struct path_end *end) {
  if (S_ISDIR(end->status.st_mode))
    return EISDIR;
  if (!end->name[0])
    return ENOENT;
  if (end->status.st_mode && faccessat(end->dir, end->name, W_OK, 0) != 0)
    return errno;
  return is_stream(end) || faccessat(end->dir, ".", W_OK, 0) == 0 ? 0 : errno;
}

void output_prepare(struct output *output, const char *path) {
  int error = path_walk(path, is_safe, &output->end);

  output->path = path;
  if (error == EPERM)
    fail(EXIT_FAILURE,
         "%s is another user's symbolic link or special file; give the capture "
         "another path",
         output->end.path);
  if (error || (error = check_access(&output->end)))
    fail(EXIT_FAILURE, "%s: %s", path, strerror(error));
}

/* Closes the descriptor. Returns 0 or an errno. */
static int write_all(int fd, const char *text, size_t size) {
  FILE *file = fd < 0 ? NULL : fdopen(fd, "w");

  if (!file)
    return errno;

  int error = fwrite(text, 1, size, file) == size ? 0 : errno;

  return fclose(file) == 0 || error ? error : errno;
}

static int write_stream(const struct path_end *end, const char *text,
                        size_t size) {
  int follow = S_ISLNK(end->status.st_mode) ? 0 : O_NOFOLLOW;

  return write_all(openat(end->dir, end->name,
                          O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC | follow),
                   text, size);
}

static int replace_file(const struct path_end *end, const char *text,
                        size_t size) {
  char temporary[NAME_SIZE];
  mode_t mode = end->status.st_mode ? end->status.st_mode & 0666 : 0666;

  snprintf(temporary, sizeof temporary, ".collectd-gpu-%d-%.9f", (int)getpid(),
           monotonic_seconds());

  int fd = openat(end->dir, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                  mode);

  if (fd < 0)
    return errno;

  int error = 0;

  /* After sudo, the user's own private file must still be theirs to read. */
  if (end->status.st_mode && is_ours(&end->status) && geteuid() == 0 &&
      fchown(fd, end->status.st_uid, end->status.st_gid) != 0)
    error = errno;

  int write_error = write_all(fd, text, size);

  error = error ? error : write_error;
  if (!error && renameat(end->dir, temporary, end->dir, end->name) != 0)
    error = errno;
  if (error)
    unlinkat(end->dir, temporary, 0);
  return error;
}

void output_write(struct output *output, const char *text, size_t size) {
  sigset_t all;
  sigset_t usual;
  int error;

  if (is_stream(&output->end)) {
    error = write_stream(&output->end, text, size);
  } else {
    /* Ctrl-C must not leave the temporary file behind. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    error = replace_file(&output->end, text, size);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
  }
  if (error)
    fail(EXIT_FAILURE, "%s: %s", output->path, strerror(error));
}
