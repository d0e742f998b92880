#include "sources/bridge/trust.h"

#include "sources/util/path_walk.h"

#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

/* The file that holds this code: gpu.so or collectd-gpu. If it cannot be found,
 * this stays zero, and only root is trusted. */
static struct stat own_file;

/* The first object in the list is the program. */
static int stat_if_ours(struct dl_phdr_info *object, size_t size, void *seen) {
  bool is_program = (*(unsigned *)seen)++ == 0;

  (void)size;
  for (size_t i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    uintptr_t offset =
        (uintptr_t)&own_file - object->dlpi_addr - segment->p_vaddr;

    if (segment->p_type == PT_LOAD && offset < segment->p_memsz) {
      stat(is_program ? "/proc/self/exe" : object->dlpi_name, &own_file);
      return 1;
    }
  }
  return 0;
}

/* At load time, because collectd later changes its directory. */
__attribute__((constructor)) static void find_own_file(void) {
  dl_iterate_phdr(stat_if_ours, &(unsigned){0});
}

static bool has_trusted_owner(const struct stat *status) {
  return status->st_uid == 0 || status->st_uid == own_file.st_uid;
}

/* With umask 002, the user's own group can write to all of a build. That adds
 * no risk if the same group can rewrite this code too. */
static bool has_trusted_group(const struct stat *status) {
  return status->st_gid == own_file.st_gid && (own_file.st_mode & S_IWGRP);
}

/* A link's mode means nothing. In a sticky directory such as /tmp, others
 * cannot replace what they do not own. */
static bool is_trusted(const struct stat *status) {
  mode_t mode = status->st_mode;
  mode_t forbidden = has_trusted_group(status) ? S_IWOTH : S_IWOTH | S_IWGRP;

  return has_trusted_owner(status) &&
         (S_ISLNK(mode) || (S_ISDIR(mode) && (mode & S_ISVTX)) ||
          !(mode & forbidden));
}

int bridge_check_trust(const char *program, char problem[PATH_SIZE]) {
  struct path_end end;
  int error = path_walk(program, is_trusted, &end);

  if (error == EPERM && !has_trusted_owner(&end.status))
    snprintf(problem, PATH_SIZE, "%.180s belongs to user %lu", end.path,
             (unsigned long)end.status.st_uid);
  else if (error == EPERM)
    snprintf(problem, PATH_SIZE, "%.180s can be written by %s", end.path,
             end.status.st_mode & S_IWOTH ? "any user" : "its group");
  if (error)
    return error;
  close(end.dir);
  if (!end.status.st_mode)
    return ENOENT;
  return S_ISREG(end.status.st_mode) ? 0 : EACCES;
}
