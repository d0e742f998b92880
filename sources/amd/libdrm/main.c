/* The amdgpu-status bridge: amdgpu-status ADDRESS renderDN
 *
 * Answers each request with one burst of reads of GRBM_STATUS and GRBM_STATUS2,
 * whose bits say which blocks have work at that instant. It reads nothing in
 * between, since each read holds off GFXOFF for 100 ms. The bits are from the
 * gfx9 register headers and, for other generations, amdgpu_top's tables.
 */
#include "sources/bridge/serve/serve.h"

#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* About 20 ms in all: a little over one frame at 60 Hz. */
enum { READS = 32, LONGEST_GAP_NS = 1250000 };

enum { STATUS, STATUS2, REGISTERS };

static const unsigned offsets[REGISTERS] = {0x2004, 0x2002};

enum generation { GFX6, GFX7_TO_10_1, GFX10_3_TO_12, NEWER, GENERATIONS };

enum { NONE = -1 };

static const struct status_block {
  const char *identifier;
  int word;
  int bit[GENERATIONS];
} blocks[] = {
    {"percent-block_any", STATUS, {31, 31, 31, 31}},
    {"percent-block_shaders", STATUS, {22, 22, 22, 22}},
    {"percent-block_texture", STATUS, {14, 14, 14, 14}},
    {"percent-block_shader_export", STATUS, {20, 20, 20, 20}},
    {"percent-block_geometry", STATUS, {NONE, 21, 21, NONE}},
    {"percent-block_primitives", STATUS, {25, 25, 25, 25}},
    {"percent-block_depth", STATUS, {26, 26, 26, 26}},
    {"percent-block_colour", STATUS, {30, 30, 30, 30}},
    {"percent-block_cpf", STATUS2, {NONE, 28, 28, 28}},
    {"percent-block_cpc", STATUS2, {NONE, 29, 29, 29}},
    {"percent-block_cpg", STATUS2, {NONE, 30, 30, 30}},
    {"percent-block_rlc", STATUS2, {NONE, 24, 26, NONE}},
    {"percent-block_texture_cache", STATUS2, {NONE, 25, 27, NONE}},
};

struct burst {
  uint32_t word[REGISTERS][READS];
  int registers; /* how many of them the driver lets us read */
};

static enum generation generation_of(const struct amdgpu_gpu_info *chip) {
  /* The Navi family has chips of two generations. In order of revision they are
   * Navi 1x (10.1), Navi 2x (10.3) and Cyan Skillfish (10.1). */
  enum { NAVI21 = 0x28, CYAN_SKILLFISH = 0x80 };
  enum { FAMILY_NV = 143, FAMILY_GFX12 = 152 }; /* not in older headers */

  if (chip->family_id <= AMDGPU_FAMILY_SI)
    return GFX6;
  if (chip->family_id < FAMILY_NV ||
      (chip->family_id == FAMILY_NV &&
       (chip->chip_external_rev < NAVI21 ||
        chip->chip_external_rev >= CYAN_SKILLFISH)))
    return GFX7_TO_10_1;
  return chip->family_id <= FAMILY_GFX12 ? GFX10_3_TO_12 : NEWER;
}

static amdgpu_device_handle open_device(const char *address, const char *node) {
  amdgpu_device_handle device;
  uint32_t major, minor;
  char path[PATH_MAX];

  /* The plugin may have found the name under the Root of another machine. */
  snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/drm/%s", address, node);
  if (access(path, F_OK) != 0)
    serve_fail("%s: %s", path, strerror(errno));
  snprintf(path, sizeof path, "/dev/dri/%s", node);

  int fd = open(path, O_RDWR | O_CLOEXEC);

  if (fd < 0)
    serve_fail("%s: %s%s", path, strerror(errno),
               errno == EACCES ? "; add collectd's user to its group" : "");

  int error = amdgpu_device_initialize(fd, &major, &minor, &device);

  if (error)
    serve_fail("libdrm_amdgpu cannot use %s: %s", path, strerror(abs(error)));
  close(fd);
  return device;
}

static void read_registers(amdgpu_device_handle device, struct burst *burst,
                           int turn) {
  const uint32_t any_engine = UINT32_MAX;

  for (int i = 0; i < burst->registers; i++) {
    uint32_t word = 0;
    int error =
        amdgpu_read_mm_registers(device, offsets[i], 1, any_engine, 0, &word);

    if (error == -EFAULT && i > STATUS) /* the driver does not allow it */
      burst->registers = i;
    else if (error)
      serve_fail("cannot read the status registers: %s", strerror(abs(error)));
    else if (word == UINT32_MAX)
      serve_fail("the status registers read all ones: the GPU does not answer");
    burst->word[i][turn] = word;
  }
}

/* The gaps are random. Equal gaps would give a false result for a load that
 * repeats at the same rate. */
static void take_burst(amdgpu_device_handle device, struct burst *burst) {
  burst->registers = REGISTERS;
  for (int turn = 0; turn < READS; turn++) {
    nanosleep(&(struct timespec){0, lrand48() % LONGEST_GAP_NS}, NULL);
    read_registers(device, burst, turn);
  }
}

static double busy_share(const struct burst *burst, int word, int bit) {
  unsigned busy = 0;

  if (bit == NONE || word >= burst->registers)
    return NAN;
  for (int turn = 0; turn < READS; turn++)
    busy += burst->word[word][turn] >> bit & 1;
  return 100.0 * busy / READS;
}

int main(int argc, char **argv) {
  const char *address = serve_begin(argc, argv);
  struct amdgpu_gpu_info chip;
  struct burst burst;

  if (argc != 3)
    serve_fail("name the render node after the address, as in renderD128");

  amdgpu_device_handle device = open_device(address, argv[2]);

  if (amdgpu_query_gpu_info(device, &chip) != 0)
    serve_fail("libdrm_amdgpu cannot tell which chip this is");

  enum generation generation = generation_of(&chip);

  srand48(getpid());
  while (serve_wait(FOREVER) != REQUEST_END) {
    take_burst(device, &burst);
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
      serve_value(blocks[i].identifier, busy_share(&burst, blocks[i].word,
                                                   blocks[i].bit[generation]));
    serve_done();
  }
  amdgpu_device_deinitialize(device);
  return 0;
}
