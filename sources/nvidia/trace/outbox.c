#include "sources/nvidia/trace/outbox.h"

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define DEFAULT_SOCKET "/run/collectd-gpu/trace"

enum { DEVICES_MAX = 64, QUEUE_MAX = 16 * TRACE_KERNELS_MAX };

/* A ring, in which `sent` and `added` only grow. Adding takes the lock; sending
 * does not, so the application never waits for a system call of ours. */
struct traced_gpu {
  struct trace_kernel *queue;
  atomic_size_t sent, added;

  struct trace_gpu gpu; /* zeros until it has been described */
  struct sockaddr_un pci_name;
  bool integrated;
  uint64_t sent_until; /* the last `complete_until` that was sent */
};

static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
static struct traced_gpu devices[DEVICES_MAX];
static struct sockaddr_un plain_name = {.sun_family = AF_UNIX};
static uint64_t process_id;
static _Atomic uint64_t lost_at;

/* Looked up in the driver that loaded this library, because a CUDA toolkit may
 * have no libcuda to link with. */
static __typeof__(&cuDeviceGet) get_device;
static __typeof__(&cuDeviceGetAttribute) get_attribute;

bool outbox_open(void) {
  const char *path = secure_getenv("COLLECTD_GPU_TRACE_SOCKET");
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);

  if (!driver || !(get_device = dlsym(driver, "cuDeviceGet")) ||
      !(get_attribute = dlsym(driver, "cuDeviceGetAttribute")))
    return false;
  process_id = trace_now() ^ ((uint64_t)getpid() << 40);
  return snprintf(plain_name.sun_path, sizeof plain_name.sun_path, "%s",
                  path && *path ? path : DEFAULT_SOCKET) <
         (int)sizeof plain_name.sun_path;
}

void outbox_note_loss(void) { lost_at = trace_now(); }

void outbox_add(uint32_t device, const struct trace_kernel *kernel) {
  if (device >= DEVICES_MAX)
    return;

  struct traced_gpu *to = &devices[device];

  pthread_mutex_lock(&adding);
  if (!to->queue)
    to->queue = calloc(QUEUE_MAX, sizeof *to->queue);
  if (to->queue && to->added - to->sent < QUEUE_MAX) {
    to->queue[to->added % QUEUE_MAX] = *kernel;
    to->added++;
  } else {
    outbox_note_loss();
  }
  pthread_mutex_unlock(&adding);
}

/* Called only once a kernel has run, when the driver has surely started. */
static bool describe(struct traced_gpu *device, int ordinal) {
  /* Every Jetson that stops at CUDA 10 fits 32 blocks, and reserves nothing. */
  struct trace_gpu gpu = {.blocks_per_sm = 32};
  uint32_t integrated, domain, bus, slot;
  const struct {
    CUdevice_attribute name;
    uint32_t *value;
  } attributes[] = {
    {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &gpu.sms},
    {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &gpu.compute_major},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &gpu.threads_per_sm},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR,
     &gpu.registers_per_sm},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
     &gpu.shared_per_sm},
#if CUDA_VERSION >= 11000
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, &gpu.blocks_per_sm},
    {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK,
     &gpu.shared_reserved_per_block},
#endif
    {CU_DEVICE_ATTRIBUTE_INTEGRATED, &integrated},
    {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, &domain},
    {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, &bus},
    {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, &slot},
  };
  struct sockaddr_un *name = &device->pci_name;
  CUdevice handle;

  if (get_device(&handle, ordinal) != CUDA_SUCCESS)
    return false;
  for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++)
    if (get_attribute((int *)attributes[i].value, attributes[i].name, handle) !=
        CUDA_SUCCESS)
      return false;
  if (snprintf(name->sun_path, sizeof name->sun_path, "%s-%04x:%02x:%02x",
               plain_name.sun_path, domain, bus,
               slot) < (int)sizeof name->sun_path)
    name->sun_family = AF_UNIX;
  device->integrated = integrated;
  device->gpu = gpu;
  return true;
}

static bool connects(int fd, const struct sockaddr_un *name) {
  return name->sun_family == AF_UNIX &&
         connect(fd, (const struct sockaddr *)name, sizeof *name) == 0;
}

/* Kernels that the receiver has no room for stay queued. Only the message that
 * empties the queue carries the new `complete_until`. */
static void send_queue(int fd, struct traced_gpu *device,
                       uint64_t complete_until) {
  static struct trace_message message;
  size_t left = device->added - device->sent;

  do {
    size_t count = left < TRACE_KERNELS_MAX ? left : TRACE_KERNELS_MAX;

    left -= count;
    message.header = (struct trace_header){
        TRACE_MAGIC, device->gpu, process_id,
        left ? device->sent_until : complete_until, lost_at};
    for (size_t i = 0; i < count; i++)
      message.kernel[i] = device->queue[(device->sent + i) % QUEUE_MAX];
    if (send(fd, &message,
             sizeof message.header + count * sizeof *message.kernel,
             MSG_NOSIGNAL) < 0)
      return;
    device->sent += count;
  } while (left);
  device->sent_until = complete_until;
}

/* The socket is not kept open, since the application could close it or a child
 * could inherit it. CUDA gives a PCI address for every GPU, even for nvgpu's,
 * which are not on the PCI bus. */
static void deliver(struct traced_gpu *device, uint64_t complete_until) {
  int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

  if (fd < 0)
    return;
  if (connects(fd, &device->pci_name) ||
      (device->integrated && connects(fd, &plain_name)))
    send_queue(fd, device, complete_until);
  else
    device->sent = device->added; /* a later receiver has no use for them */
  close(fd);
}

void outbox_send(uint64_t complete_until) {
  for (int i = 0; i < DEVICES_MAX; i++)
    if (devices[i].added && (devices[i].gpu.sms || describe(&devices[i], i)))
      deliver(&devices[i], complete_until);
}
