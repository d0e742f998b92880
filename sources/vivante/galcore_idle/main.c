/* The galcore-idle bridge: galcore-idle ADDRESS RELEASE [ROOT]
 *
 * Answers each request with one read of each core's idle register, through
 * /dev/galcore. The driver reads the register only if the core is On, and
 * otherwise says that it is not ready. So no core is woken.
 *
 * A wrong call could write a register or crash the kernel: see galcore_chip.h.
 * So before the first read:
 *
 *   1. RELEASE must be one whose layout is known
 *   2. the driver must give that release's build number, by a command that
 *      reaches no core
 *   3. the cores are taken from gc/info, once the open node keeps the driver
 *      from being replaced
 *
 * The node stays open, because each close makes the driver submit the events
 * that other programs have queued, which can power a core up. */
#include "sources/bridge/serve/node.h"
#include "sources/bridge/serve/serve.h"
#include "sources/vivante/galcore_chip.h"
#include "sources/vivante/idle_register.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INFO "/sys/kernel/debug/gc/info"

enum { IOCTL_GCHAL_INTERFACE = 30000 };
enum { STATUS_OK = 0, STATUS_CHIP_NOT_READY = 11, STATUS_NOT_SUPPORTED = -13 };

/* 6.4.11 refuses a core without setting the status, which must not read OK. */
#define STATUS_UNSET INT32_MIN

/* Positions among a call's arguments. */
enum { REGISTER_ADDRESS = 0, REGISTER_VALUE = 1, VERSION_BUILD = 3, ARGUMENTS };

struct galcore {
  struct node node;
  struct gc_chip chip;
};

/* Returns the driver's status, and replaces the arguments by its results. */
static int32_t call(const struct galcore *galcore, uint32_t command,
                    const struct gc_core *core, uint32_t arguments[ARGUMENTS]) {
  const struct gc_layout *layout = galcore->chip.release->layout;
  uint32_t word[GC_CALL_SIZE_MAX / 4] = {command, core->type};
  uint64_t buffers[] = {node_pointer(word), layout->size, node_pointer(word),
                        layout->size};

  word[layout->core_at / 4] = core->index;
  word[layout->status_at / 4] = (uint32_t)STATUS_UNSET;
  memcpy(&word[layout->arguments_at / 4], arguments, ARGUMENTS * sizeof *word);

  int error = node_ioctl(&galcore->node, IOCTL_GCHAL_INTERFACE, buffers);

  if (error == ENOTTY)
    serve_fail("%s refuses the calls of NXP's galcore %s", galcore->node.path,
               galcore->chip.release->name);
  if (error)
    serve_fail("%s: %s", galcore->node.path, strerror(error));
  memcpy(arguments, &word[layout->arguments_at / 4], ARGUMENTS * sizeof *word);
  return (int32_t)word[layout->status_at / 4];
}

static void confirm_release(const struct galcore *galcore) {
  const struct gc_release *release = galcore->chip.release;
  const struct gc_core first = {.type = release->layout->type_3d};
  uint32_t version[ARGUMENTS] = {0};

  if (call(galcore, release->layout->version_command, &first, version) !=
          STATUS_OK ||
      version[VERSION_BUILD] !=
          strtoul(strrchr(release->name, '.') + 1, NULL, 10))
    serve_fail("the driver behind %s is not galcore %s", galcore->node.path,
               release->name);
}

static void find_cores(struct gc_chip *chip, const char *root) {
  char path[PATH_MAX];
  char text[4096] = "";

  snprintf(path, sizeof path, "%s" INFO, root);

  FILE *file = fopen(path, "re");

  if (!file || (fread(text, 1, sizeof text - 1, file) == 0 && ferror(file)))
    serve_fail("%s: %s", path, strerror(errno));
  fclose(file);

  const char *reason = gc_find_cores(text, chip);

  if (reason)
    serve_fail("%s", reason);
}

static uint32_t read_working_units(const struct galcore *galcore,
                                   const struct gc_core *core) {
  uint32_t read[ARGUMENTS] = {[REGISTER_ADDRESS] = IDLE_REGISTER};
  int32_t status =
      call(galcore, galcore->chip.release->layout->read_command, core, read);

  if (status == STATUS_CHIP_NOT_READY)
    return 0;
  if (status == STATUS_NOT_SUPPORTED)
    serve_fail("this galcore was built to let no program read a register");
  if (status == STATUS_UNSET)
    serve_fail("galcore has no %s core, although gc/info lists one",
               core->label);
  if (status != STATUS_OK)
    serve_fail("galcore cannot read the %s core's register: status %d",
               core->label, status);

  /* No core has every unit at work at once, so the bus has failed. */
  if (read[REGISTER_VALUE] == 0)
    serve_fail("the %s core's idle register reads 0: it does not answer",
               core->label);
  return working_units(core->model, read[REGISTER_VALUE]);
}

static void serve_timer(const char *prefix, const char *label, bool works) {
  char identifier[64];

  snprintf(identifier, sizeof identifier, "percent-%s_%s", prefix, label);
  serve_value(identifier, works ? 100 : 0);
}

static void serve_sample(const struct galcore *galcore) {
  const struct gc_chip *chip = &galcore->chip;
  uint32_t of_kind[GC_2D + 1] = {0};

  for (size_t i = 0; i < chip->cores; i++) {
    uint32_t working = read_working_units(galcore, &chip->core[i]);

    serve_timer("engine", chip->core[i].label, working);
    of_kind[chip->core[i].kind] |= working;
  }
  if (gc_has_core(chip, GC_3D))
    serve_timer("block", "shaders", of_kind[GC_3D] & UNIT_SHADERS);
  for (size_t i = 0; gc_has_core(chip, GC_NPU) && i < NPU_UNITS; i++)
    serve_timer("block_npu", npu_units[i].label,
                of_kind[GC_NPU] & npu_units[i].bit);
  serve_done();
}

int main(int argc, char **argv) {
  const char *root = node_root(argc, argv);
  struct galcore galcore;

  serve_begin(argc, argv);
  galcore.chip.release = argc > 2 ? gc_find_release(argv[2]) : NULL;
  if (!galcore.chip.release)
    serve_fail("name a known release of NXP's galcore after the address, as "
               "gc/version gives it");
  node_open(&galcore.node, root, "/dev/galcore");
  confirm_release(&galcore);
  find_cores(&galcore.chip, root);
  while (serve_wait(FOREVER) != REQUEST_END)
    serve_sample(&galcore);
  return 0;
}
