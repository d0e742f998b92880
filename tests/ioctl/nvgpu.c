/* nvgpu's control and profiler nodes. Written from os/linux/ioctl_ctrl.c,
 * ioctl_dbg.c and regops.c in L4T 32.7, 35.6 and 36.4. Its settings are
 *
 *   chip         the ID, such as 0x15b
 *   release      of the driver, such as 35
 *   gpcs         the number of SMs in each GPC, such as "8 6"
 *   slots        sm_arch_warp_count; 64 if unset
 *   warps        how many each SM holds, in the order of the registers
 *   duty         SMs hold them in this many of every 32 calls; 32 if unset
 *   beat_ns      or else, for the first 30 % of each such period, on a clock
 *                that only the bridge's sleeps advance
 *   bus_errors   so many of a process's first calls read `error_word`
 *   untouchable  if 1, powering the GPU up is harm
 *   hang         if 1, a register read never returns
 *
 * While gating is held off, the node's file is locked with flock(). Like the
 * real hold, that ends when the descriptor is closed, however that happens. */
#include "tests/ioctl/standin.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define GET_CHARACTERISTICS 0xc0104705
#define NUM_VSMS 0xc0084712
#define VSMS_MAPPING 0xc0084713
#define REG_OPS 0xc0104402
#define POWERGATE 0xc0044404

enum { GPCS = 4, OPS_LIMIT = 1024, OP_SIZE = 32 };

static long long clock_ns;
static unsigned calls;
static bool gating_is_off;

static unsigned setting(const char *name, unsigned if_unset) {
  return (unsigned)standin_number(name, if_unset);
}

static unsigned item_of(const char *list, unsigned index) {
  char *text = (char *)standin_text(list);
  unsigned long item = 0;

  for (unsigned i = 0; i <= index; i++)
    item = strtoul(text, &text, 10);
  return (unsigned)item;
}

static unsigned sms_before_gpc(unsigned gpc) {
  unsigned sms = 0;

  while (gpc--)
    sms += item_of("gpcs", gpc);
  return sms;
}

static bool is_before_volta(void) { return setting("chip", 0) < 0x140; }

static void power_up(void) {
  if (setting("untouchable", 0))
    standin_harm("the GPU was powered up");
}

/* Only the first open after boot really does this. */
static int open_control(int fd) {
  (void)fd;
  power_up();
  return 0;
}

static int get_characteristics(uint64_t argument) {
  uint64_t request[2];
  uint32_t gpu[80];

  if (!copy_from_user(request, argument, sizeof request))
    return -EFAULT;
  power_up();
  memset(gpu, 0x77, sizeof gpu);
  gpu[0] = setting("chip", 0) & ~0xfU;
  gpu[1] = setting("chip", 0) & 0xf;
  gpu[(setting("release", 0) >= 36 ? 108 : 100) / 4] = setting("slots", 64);
  if (!copy_to_user(request[1], gpu,
                    request[0] < sizeof gpu ? (size_t)request[0] : sizeof gpu))
    return -EFAULT;
  request[0] = sizeof gpu;
  return copy_to_user(argument, request, sizeof request) ? 0 : -EFAULT;
}

/* SM IDs go round the GPCs. The TPC numbers differ from the registers'. */
static int map_sms(uint64_t argument) {
  size_t size = setting("release", 0) >= 36 ? 6 : 2;
  uint64_t address;

  if (!copy_from_user(&address, argument, sizeof address))
    return -EFAULT;
  for (unsigned sm = 0; sm < 32; sm++)
    for (unsigned gpc = 0; gpc < GPCS; gpc++) {
      uint8_t entry[6] = {(uint8_t)gpc, 3, 3, 3, sm % 2, 3};

      if (sm >= item_of("gpcs", gpc))
        continue;
      if (!copy_to_user(address, entry, size))
        return -EFAULT;
      address += size;
    }
  return 0;
}

static int control_ioctl(int fd, uint32_t request, uint64_t argument) {
  uint32_t count[2] = {sms_before_gpc(GPCS)};

  (void)fd;
  if ((request >> 8 & 0xff) != 'G')
    return -EINVAL;
  if (request == GET_CHARACTERISTICS)
    return get_characteristics(argument);
  if (request == NUM_VSMS)
    return copy_to_user(argument, count, sizeof count) ? 0 : -EFAULT;
  if (request == VSMS_MAPPING)
    return map_sms(argument);
  standin_harm("ioctl %#x on the control node", request);
}

/* Of each chip's global allow-list, the ranges that hold a warp mask. */
static bool is_allowed(uint32_t offset) {
  static const struct {
    unsigned architecture, words;
    uint32_t base[17];
  } lists[] = {
      {0x120, 6, {0x504614, 0x504e14}},
      {0x130, 11, {0x504600, 0x504e00}},
      {0x150,
       8,
       {0x504700, 0x504780, 0x504f00, 0x504f80, 0x505700, 0x505780, 0x505f00,
        0x505f80}},
      {0x170,
       8,
       {0x504700, 0x504780, 0x504f00, 0x504f80, 0x505700, 0x505780, 0x505f00,
        0x505f80, 0x50c700, 0x50c780, 0x50cf00, 0x50cf80, 0x50d700, 0x50d780,
        0x50df00, 0x50df80}},
  };
  unsigned architecture = setting("chip", 0) & ~0xfU;

  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
    for (const uint32_t *base = lists[i].base; *base; base++)
      if (lists[i].architecture == architecture && offset % 4 == 0 &&
          offset >= *base && offset < *base + 4 * lists[i].words)
        return true;
  return false;
}

static bool has_work_now(void) {
  unsigned beat = setting("beat_ns", 0);

  return beat ? clock_ns % beat < beat * 3 / 10
              : calls % 32 < setting("duty", 32);
}

/* An SM's warps are dealt out to the words of its mask in turn. */
static uint32_t read_register(uint32_t offset) {
  bool old = is_before_volta();
  unsigned gpc = offset >> 15 & 1, tpc = offset >> 11 & 3;
  unsigned sm = old ? tpc : 2 * tpc + (offset >> 7 & 1);
  unsigned word = ((offset & 0x7f) - (old ? 0x14 : 0x08)) / 4;
  unsigned words = old ? setting("slots", 64) / 32 : 2;

  if (word >= words)
    standin_harm("%#x is not a warp mask", offset);
  if (sm >= item_of("gpcs", gpc))
    standin_harm("%#x belongs to an SM that is not there", offset);
  if (calls < setting("bus_errors", 0))
    return setting("error_word", 0xbadf1100);

  unsigned warps =
      has_work_now() ? item_of("warps", sms_before_gpc(gpc) + sm) : 0;

  return (uint32_t)((UINT64_C(1) << (warps + word) / words) - 1);
}

static int run_ops(uint64_t argument) {
  static uint32_t ops[OPS_LIMIT][OP_SIZE / 4];
  struct {
    uint64_t address;
    uint32_t count, resident;
  } request;

  if (!copy_from_user(&request, argument, sizeof request))
    return -EFAULT;
  if (request.count > OPS_LIMIT)
    return -EINVAL;
  if (!copy_from_user(ops, request.address, request.count * OP_SIZE))
    return -EFAULT;
  power_up();
  for (uint32_t i = 0; i < request.count; i++) {
    if (ops[i][0] & 0xffff)
      standin_harm("an operation other than a global read of 32 bits");
    if (!is_allowed(ops[i][3])) {
      standin_log("HARM: kernel log: invalid regop offset: %#x", ops[i][3]);
      return -EINVAL;
    }
  }
  standin_log("read %u words%s", request.count,
              gating_is_off ? "" : ", turning gating off and on");
  while (setting("hang", 0))
    pause();
  for (uint32_t i = 0; i < request.count; i++)
    ops[i][4] = read_register(ops[i][3]);
  calls++;
  return copy_to_user(request.address, ops, request.count * OP_SIZE) ? 0
                                                                     : -EFAULT;
}

static int set_gating(int fd, uint64_t argument) {
  enum { ENABLE = 1, DISABLE = 2 };
  uint32_t mode;

  if (!copy_from_user(&mode, argument, sizeof mode))
    return -EFAULT;
  if (mode != ENABLE && mode != DISABLE)
    return -EINVAL;
  power_up();
  gating_is_off = mode == DISABLE;
  flock(fd, gating_is_off ? LOCK_SH : LOCK_UN);
  standin_log("gating %s", gating_is_off ? "off" : "on");
  return 0;
}

static int open_profiler(int fd) {
  (void)fd;
  gating_is_off = false;
  return 0;
}

static int profiler_ioctl(int fd, uint32_t request, uint64_t argument) {
  if ((request >> 8 & 0xff) != 'D')
    return -EINVAL;
  if (request == REG_OPS)
    return run_ops(argument);
  if (request == POWERGATE)
    return set_gating(fd, argument);
  standin_harm("ioctl %#x on the profiler node", request);
}

const struct standin_node standin_nodes[] = {
    {"/dev/nvhost-ctrl-gpu", control_ioctl, open_control},
    {"/dev/nvhost-prof-gpu", profiler_ioctl, open_profiler},
    {0},
};

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int nanosleep(const struct timespec *length, struct timespec *left) {
  (void)left;
  clock_ns += length->tv_nsec;
  return 0;
}
