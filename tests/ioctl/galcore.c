/* galcore's node. Written from drv_ioctl(), gckDEVICE_Dispatch() and
 * gckKERNEL_Dispatch() in NXP's 6.2.4.p1.8, 6.2.4.p4.8, 6.4.3.p4.6 and
 * 6.4.11.p3.0. Its settings are
 *
 *   build       the last number of the release, such as 398061
 *   cores_3d    how many 3D cores and NPUs there are
 *   cores_2d    0 or 1; that core comes after the others
 *   idleN       the idle register of the Nth core; if unset, the core is off
 *   no_reading  if 1, it was built without gcdREGISTER_READ_FROM_USER */
#include "tests/ioctl/standin.h"

#include <errno.h>
#include <stdio.h>

enum { OK = 0, CHIP_NOT_READY = 11, NOT_SUPPORTED = -13, NO_CORE = -1 };

/* Positions are in words of gcsHAL_INTERFACE. */
static const struct release {
  unsigned build, size;
  unsigned core_at, status_at, union_at;
  unsigned version, read; /* commands; the one after `read` writes */
  unsigned type_3d;       /* the next type is 2D */
  enum { BY_TYPE, BY_PLACE, BY_CHECKED_SLOT } lookup;
} releases[] = {
    {150331, 400, 2, 3, 10, 40, 21, 1, BY_TYPE},
    {190076, 400, 2, 3, 10, 41, 22, 1, BY_TYPE},
    {398061, 424, 2, 3, 8, 1, 29, 2, BY_PLACE},
    {1049711, 384, 3, 4, 10, 1, 29, 2, BY_CHECKED_SLOT},
};

static const struct release *loaded_release(void) {
  for (size_t i = 0; i < sizeof releases / sizeof *releases; i++)
    if (releases[i].build == standin_number("build", 0))
      return &releases[i];
  standin_harm("the test has set no build that the model knows");
}

/* For a type that has no core, the driver's map leads to the first core. */
static int find_core(const struct release *release, uint32_t type,
                     uint32_t index) {
  int cores_3d = (int)standin_number("cores_3d", 1);
  int cores_2d = (int)standin_number("cores_2d", 0);
  bool is_3d = type == release->type_3d;

  if (is_3d && index < (uint32_t)cores_3d)
    return (int)index;
  if (type == release->type_3d + 1 && index < (uint32_t)cores_2d)
    return cores_3d;
  if (is_3d && release->lookup == BY_PLACE)
    return index < (uint32_t)(cores_3d + cores_2d) ? (int)index : NO_CORE;
  if (is_3d && release->lookup == BY_CHECKED_SLOT)
    return NO_CORE;
  return index < 4 ? 0 : NO_CORE;
}

static int32_t read_register(int core, uint32_t *arguments) {
  char name[16];

  if (arguments[0] != 4)
    standin_harm("a read of register %#x, which may clear it", arguments[0]);
  snprintf(name, sizeof name, "idle%d", core);
  standin_log("read core %d", core);

  long long idle = standin_number(name, -1);

  arguments[1] = 0;
  if (standin_number("no_reading", 0))
    return NOT_SUPPORTED;
  if (idle < 0)
    return CHIP_NOT_READY;
  arguments[1] = (uint32_t)idle;
  return OK;
}

static void dispatch(const struct release *release, uint32_t *word) {
  uint32_t command = word[0], *arguments = &word[release->union_at];

  if (command == release->version) {
    arguments[3] = release->build;
    word[release->status_at] = OK;
    return;
  }

  int core = find_core(release, word[1], word[release->core_at]);

  if (core == NO_CORE && release->lookup == BY_CHECKED_SLOT)
    return;
  if (core == NO_CORE)
    standin_harm("a null pointer in the kernel: there is no such core");
  if (command == release->read + 1)
    standin_harm("a register was written");
  if (command == 41 && release->version == 40) {
    word[release->status_at] = OK; /* gcvHAL_CHIP_INFO, which only reads */
    return;
  }
  if (command != release->read)
    standin_harm("command %u", command);
  word[release->status_at] = (uint32_t)read_register(core, arguments);
}

/* The driver answers every mistake with ENOTTY. */
static int galcore_ioctl(int fd, uint32_t request, uint64_t argument) {
  const struct release *release = loaded_release();
  struct {
    uint64_t input, input_size, output, output_size;
  } buffers;
  uint32_t word[128] = {0};

  (void)fd;
  if (request != 30000 || !copy_from_user(&buffers, argument, sizeof buffers))
    return -ENOTTY;

  /* 6.4.11 also takes a buffer that is too short. */
  uint64_t least = release->lookup == BY_CHECKED_SLOT ? 0 : release->size;

  if (buffers.input_size < least || buffers.input_size > release->size ||
      buffers.output_size < least || buffers.output_size > release->size ||
      !copy_from_user(word, buffers.input, (size_t)buffers.input_size))
    return -ENOTTY;
  dispatch(release, word);
  return copy_to_user(buffers.output, word, (size_t)buffers.output_size)
             ? 0
             : -ENOTTY;
}

const struct standin_node standin_nodes[] = {
    {"/dev/galcore", galcore_ioctl},
    {0},
};
