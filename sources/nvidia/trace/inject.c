/* libcollectd-gpu-trace.so, which the CUDA driver loads into an application
 * that has it in CUDA_INJECTION64_PATH. It has CUPTI record each kernel, and a
 * thread passes the records on. Checked against the headers of CUPTI 12.1 and
 * 13.0.
 *
 * The application comes first. On any error the library goes quiet: it prints
 * nothing, handles no signal, and does nothing at all in a forked child, where
 * a flush would never return. */
#include "sources/nvidia/trace/outbox.h"

#include <cupti_activity.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

/* A running kernel holds back its whole buffer, so buffers are small. */
enum { BUFFER_RECORDS = 32, BUFFER_SIZE = 8 << 10, BUFFERS_MAX = 2048 };

#define EXIT_TIMEOUT MILLISECONDS(500)

/* Every later kernel record begins as this one of CUDA 9 does. */
typedef CUpti_ActivityKernel4 kernel_record;

struct record_buffer {
  _Alignas(8) uint8_t buffer[BUFFER_SIZE];
  uint64_t since; /* its kernels are taken to start no earlier */
  TAILQ_ENTRY(record_buffer) link;
};

/* The buffers that CUPTI holds, oldest first. */
static struct {
  pthread_mutex_t lock;
  TAILQ_HEAD(, record_buffer) list;
  atomic_size_t count;
} with_cupti = {PTHREAD_MUTEX_INITIALIZER,
                TAILQ_HEAD_INITIALIZER(with_cupti.list)};

static _Atomic pid_t traced_pid;
static _Atomic int64_t clock_offset; /* from CUPTI's clock to ours */
static pthread_t flusher;
static pthread_mutex_t until_exit = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t exit_begun;
static bool exiting;

static bool is_forked(void) { return getpid() != traced_pid; }

/* CUPTI's clock can be stepped, so the offset is checked at each flush. It is
 * changed as little as possible, so that a delay between these readings does
 * not shift kernels against each other. */
static bool align_clocks(void) {
  uint64_t before = trace_now(), cupti_time;

  if (cuptiGetTimestamp(&cupti_time) != CUPTI_SUCCESS)
    return false;

  int64_t least = (int64_t)(before - cupti_time);
  int64_t most = (int64_t)(trace_now() - cupti_time);

  if (clock_offset < least)
    clock_offset = least;
  if (clock_offset > most)
    clock_offset = most;
  return true;
}

/* CUPTI's header allows a client to refuse a buffer, but CUPTI before 12.9 then
 * crashes. So flush() enforces the limit on buffers instead. */
static void CUPTIAPI provide_buffer(uint8_t **buffer, size_t *size,
                                    size_t *records) {
  struct record_buffer *held = malloc(sizeof *held);

  *buffer = held ? held->buffer : NULL;
  *size = held ? BUFFER_SIZE : 0;
  *records = BUFFER_RECORDS;
  if (!held || is_forked())
    return;
  pthread_mutex_lock(&with_cupti.lock);
  held->since = trace_now();
  TAILQ_INSERT_TAIL(&with_cupti.list, held, link);
  with_cupti.count++;
  pthread_mutex_unlock(&with_cupti.lock);
}

/* Kernels that wait in a queue start long after CUPTI got their buffer: about
 * when the kernels of the previous buffer have ended. */
static void release_buffer(const uint8_t *buffer, uint64_t last_end) {
  pthread_mutex_lock(&with_cupti.lock);

  struct record_buffer *held = TAILQ_FIRST(&with_cupti.list);

  while (held && held->buffer != buffer)
    held = TAILQ_NEXT(held, link);
  if (held) {
    struct record_buffer *next = TAILQ_NEXT(held, link);

    if (next && next->since < last_end)
      next->since = last_end;
    TAILQ_REMOVE(&with_cupti.list, held, link);
    with_cupti.count--;
  }
  pthread_mutex_unlock(&with_cupti.lock);
  free(held);
}

static uint32_t volume(int32_t x, int32_t y, int32_t z) {
  double product = (double)x * y * z;

  return product > 0 && product < UINT32_MAX ? (uint32_t)product : UINT32_MAX;
}

/* Returns the kernel's end, or 0 if its times are unknown. */
static uint64_t queue_kernel(const kernel_record *record) {
  uint64_t offset = (uint64_t)clock_offset;
  struct trace_kernel kernel = {
      .start = record->start + offset,
      .end = record->end + offset,
      .blocks = volume(record->gridX, record->gridY, record->gridZ),
      .threads_per_block =
          volume(record->blockX, record->blockY, record->blockZ),
      .registers_per_thread = record->registersPerThread,
      .shared_per_block = (uint32_t)record->staticSharedMemory +
                          (uint32_t)record->dynamicSharedMemory};

  if (!record->start || kernel.end < kernel.start ||
      kernel.end > trace_now() + TRACE_CLOCK_SLACK)
    return 0;
  outbox_add(record->deviceId, &kernel);
  return kernel.end;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream,
                                 uint8_t *buffer, size_t size, size_t filled) {
  CUpti_Activity *record = NULL;
  uint64_t last_end = 0;
  size_t dropped = 0;

  (void)size;
  if (is_forked())
    return;
  while (cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS)
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      uint64_t end = queue_kernel((const kernel_record *)record);

      last_end = end > last_end ? end : last_end;
    }
  cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
  if (dropped)
    outbox_note_loss();
  release_buffer(buffer, last_end);
}

/* A plain flush returns the buffers whose kernels have all ended. A forced
 * flush returns the others too, and their unfinished kernels are lost. */
static uint64_t flush(void) {
  uint64_t complete_until = trace_now();
  uint32_t forced =
      with_cupti.count > BUFFERS_MAX ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0;

  if (!align_clocks() || cuptiActivityFlushAll(forced) != CUPTI_SUCCESS ||
      forced)
    outbox_note_loss();
  pthread_mutex_lock(&with_cupti.lock);

  const struct record_buffer *oldest = TAILQ_FIRST(&with_cupti.list);

  if (oldest && oldest->since < complete_until)
    complete_until = oldest->since;
  pthread_mutex_unlock(&with_cupti.lock);
  return complete_until;
}

static struct timespec from_now(clockid_t clock, uint64_t nanoseconds) {
  struct timespec time;

  clock_gettime(clock, &time);
  nanoseconds += (uint64_t)time.tv_nsec;
  time.tv_sec += (time_t)(nanoseconds / MILLISECONDS(1000));
  time.tv_nsec = (long)(nanoseconds % MILLISECONDS(1000));
  return time;
}

/* Waits for a period; false if the application is exiting. */
static bool wait_for_period(void) {
  struct timespec deadline = from_now(CLOCK_MONOTONIC, TRACE_PERIOD);

  pthread_mutex_lock(&until_exit);
  while (!exiting &&
         pthread_cond_timedwait(&exit_begun, &until_exit, &deadline) == 0)
    continue;

  bool running = !exiting;

  pthread_mutex_unlock(&until_exit);
  return running;
}

static void *flush_until_exit(void *unused) {
  while (wait_for_period())
    outbox_send(flush());
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  outbox_send(TRACE_ENDED);
  return unused;
}

/* The flusher thread also does the last flush, so that the wait for it can time
 * out. */
static void finish(void) {
  struct timespec deadline = from_now(CLOCK_REALTIME, EXIT_TIMEOUT);

  if (is_forked())
    return;
  pthread_mutex_lock(&until_exit);
  exiting = true;
  pthread_cond_signal(&exit_begun);
  pthread_mutex_unlock(&until_exit);
  pthread_timedjoin_np(flusher, NULL, &deadline);
}

static bool start_flusher(void) {
  pthread_condattr_t attributes;
  sigset_t all, before;

  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(&exit_begun, &attributes);
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);

  int error = pthread_create(&flusher, NULL, flush_until_exit, NULL);

  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return !error;
}

/* On nvgpu, CUPTI can crash a process that may not open the profiler's node. */
static bool lacks_rights(void) {
  bool nvgpu = access("/dev/nvhost-ctrl-gpu", F_OK) == 0 ||
               access("/dev/nvgpu/igpu0/ctrl", F_OK) == 0;

  return nvgpu && access("/dev/nvhost-prof-gpu", R_OK | W_OK) != 0 &&
         access("/dev/nvgpu/igpu0/prof", R_OK | W_OK) != 0;
}

int InitializeInjection(void);

/* The CUDA driver calls this. It returns success even if tracing fails. */
int InitializeInjection(void) {
  /* The other kind, KERNEL, would make kernels run one at a time. */
  const CUpti_ActivityKind kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  pid_t none = 0;

  if (!atomic_compare_exchange_strong(&traced_pid, &none, getpid()) ||
      lacks_rights() || !outbox_open() ||
      cuptiActivityRegisterCallbacks(provide_buffer, take_buffer) !=
          CUPTI_SUCCESS ||
      cuptiActivityEnable(kind) != CUPTI_SUCCESS)
    return 1;
  if (align_clocks() && start_flusher())
    atexit(finish);
  else
    cuptiActivityDisable(kind);
  return 1;
}
