/* Stands in for amdgpu's side of one render node, renderD129 at 0000:03:00.0.
 * No call is passed on to a real device.
 *
 *   FAMILY, REVISION   the chip
 *   TROUBLE            a file: "denied", "reset", "gone" or "no status2"
 *   READS              a file that grows by a byte with each register read
 *
 * Bit N of GRBM_STATUS is set in N of every 32 reads, and of GRBM_STATUS2 in
 * 32 - N, so that each bit has a share of its own. With BEAT_NS, bits are
 * instead set for the first 30 % of each such period, on a clock that only the
 * bridge's sleeps advance.
 */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <amdgpu_drm.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { GRBM_STATUS = 0x2004, GRBM_STATUS2 = 0x2002, CYCLE = 32 };

static long long clock_ns;

static int refuse(int error) {
  errno = error;
  return -1;
}

static unsigned setting(const char *name) {
  const char *text = getenv(name);

  return text ? (unsigned)strtoul(text, NULL, 0) : 0;
}

static FILE *open_named(const char *name, const char *mode) {
  const char *path = getenv(name);

  return path ? fopen(path, mode) : NULL;
}

static bool trouble_is(const char *name) {
  char text[32] = "";
  FILE *file = open_named("TROUBLE", "r");
  bool is = file && fgets(text, sizeof text, file) && strcmp(text, name) == 0;

  if (file)
    fclose(file);
  return is;
}

static uint32_t status_word(bool second) {
  static unsigned reads[2];
  unsigned turn = reads[second]++ % CYCLE;
  unsigned beat = setting("BEAT_NS");
  uint32_t word = 0;
  FILE *log = open_named("READS", "a");

  if (log) {
    fputc('.', log);
    fclose(log);
  }
  if (trouble_is("gone"))
    return UINT32_MAX;
  if (beat)
    return clock_ns % beat < beat * 3 / 10 ? UINT32_MAX - 1 : 0;
  for (unsigned bit = 1; bit < CYCLE; bit++)
    if (turn < (second ? CYCLE - bit : bit))
      word |= UINT32_C(1) << bit;
  return word;
}

static int read_register(const struct drm_amdgpu_info *info, uint32_t *word) {
  unsigned offset = info->read_mmr_reg.dword_offset;

  /* The others that libdrm asks for describe the chip's layout. */
  if (offset != GRBM_STATUS && offset != GRBM_STATUS2)
    return offset >> 8 == GRBM_STATUS >> 8 ? refuse(EFAULT) : 0;
  if (info->read_mmr_reg.count != 1 ||
      (offset == GRBM_STATUS2 && trouble_is("no status2")))
    return refuse(EFAULT);
  if (trouble_is("reset"))
    return refuse(ENOENT);
  *word = status_word(offset == GRBM_STATUS2);
  return 0;
}

static int answer_query(const struct drm_amdgpu_info *info) {
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  void *answer = (void *)(uintptr_t)info->return_pointer;
  struct drm_amdgpu_info_device *device = answer;

  memset(answer, 0, info->return_size);
  switch (info->query) {
  case AMDGPU_INFO_ACCEL_WORKING:
    *(uint32_t *)answer = 1;
    return 0;
  case AMDGPU_INFO_DEV_INFO:
    device->family = setting("FAMILY");
    device->external_rev = setting("REVISION");
    device->num_shader_engines = 2;
    device->virtual_address_alignment = 4096;
    device->virtual_address_offset = 1 << 21;
    device->virtual_address_max = UINT64_C(1) << 47;
    return 0;
  case AMDGPU_INFO_READ_MMR_REG:
    return read_register(info, answer);
  default:
    return refuse(EINVAL);
  }
}

static void give_text(char *to, __kernel_size_t *size, const char *text) {
  size_t length = strlen(text);

  if (to)
    memcpy(to, text, length < *size ? length : *size);
  *size = length;
}

static int tell_version(struct drm_version *version) {
  version->version_major = 3;
  version->version_minor = 49;
  give_text(version->name, &version->name_len, "amdgpu");
  give_text(version->date, &version->date_len, "0");
  give_text(version->desc, &version->desc_len, "AMD GPU");
  return 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;

  va_start(arguments, request);
  void *argument = va_arg(arguments, void *);
  va_end(arguments);

  (void)fd;
  switch (request) {
  case DRM_IOCTL_VERSION:
    return tell_version(argument);
  case DRM_IOCTL_GET_CLIENT:
    return 0;
  case DRM_IOCTL_AMDGPU_INFO:
    return answer_query(argument);
  default:
    return refuse(ENOTTY);
  }
}

int access(const char *path, int mode) {
  (void)mode;
  return strcmp(path, "/sys/bus/pci/devices/0000:03:00.0/drm/renderD129") == 0
             ? 0
             : refuse(ENOENT);
}

int open64(const char *path, int flags, ...) {
  (void)flags;
  if (strcmp(path, "/dev/dri/renderD129") != 0)
    return refuse(ENOENT);
  return trouble_is("denied") ? refuse(EACCES) : memfd_create("render", 0);
}

int nanosleep(const struct timespec *length, struct timespec *left) {
  (void)left;
  clock_ns += length->tv_nsec;
  return 0;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
