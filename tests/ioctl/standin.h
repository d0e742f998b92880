/* Stands in for a kernel driver behind its device nodes.
 *
 * Each other C file of this folder, DRIVER.c, is a model of one driver, written
 * from that driver's source. It becomes build/standins/DRIVER-kernel.so, which
 * is preloaded into the real bridge. A model must refuse what its driver
 * refuses, and must share no header with the bridge: otherwise a wrong struct
 * would agree with itself.
 *
 * A node is an ordinary file under the test's root. Beside dev/ are
 *
 *   standin/NAME   a setting. The test may change it at any time
 *   standin/log    what the model has noted, a line each
 *
 * The setting `open_error` is an errno for every open, and `ioctl_error` is one
 * for every ioctl. tests/system/nodes.py is the tests' side of all this. */
#ifndef GPU_TESTS_IOCTL_STANDIN_H
#define GPU_TESTS_IOCTL_STANDIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* As in the kernel, the calls return 0 or a negative errno. */
struct standin_node {
  const char *path; /* such as /dev/galcore */
  int (*ioctl)(int fd, uint32_t request, uint64_t argument);
  int (*open)(int fd); /* optional */
};

/* The model defines this. A zeroed entry ends it. */
extern const struct standin_node standin_nodes[];

/* These return false where the kernel would give EFAULT. */
bool copy_from_user(void *to, uint64_t from, size_t size);
bool copy_to_user(uint64_t to, const void *from, size_t size);

/* A setting, or "" if it is not set. The text lasts until the next call. */
const char *standin_text(const char *name);

/* A setting, in C's notation for integers. */
long long standin_number(const char *name, long long if_unset);

void standin_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For a call that would crash the real kernel, write a register or disturb the
 * GPU. It logs "HARM: ...", which fails the test, and ends the bridge. */
_Noreturn void standin_harm(const char *format, ...)
    __attribute__((format(printf, 1, 2)));

#endif
