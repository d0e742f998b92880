/* On each board: a steady interval allocates nothing and lists no directory,
 * and after any one allocation or thread start has failed, all comes back. */
#include "tests/stress/boards.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 6, FAULTY_ROUNDS = 2, SECONDS = 10 };

static atomic_uint requests;
static atomic_uint refused; /* which request fails, counting from 1 */
static atomic_uint listings;
static struct machine plain;

static bool is_refused(void) { return ++requests == refused; }

/* The linker's --wrap sends the project's calls here. */
#define WRAP(type, name, parameters, arguments, refusal)                       \
  type __real_##name parameters;                                               \
  type __wrap_##name parameters;                                               \
  type __wrap_##name parameters {                                              \
    return is_refused() ? refusal : __real_##name arguments;                   \
  }

WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), NULL)
WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes,
      void *(*start)(void *), void *argument),
     (thread, attributes, start, argument), EAGAIN)

/* Only a list of processes can tell of a new one. */
static int counted_list(struct machine *m, const char *path,
                        struct buffer *names) {
  listings += !strstr(path, "/proc");
  return plain.list(m, path, names);
}

static void check_steady_interval(void) {
  plain = rig.machine;
  rig.machine.list = counted_list;
  for (int round = 0; round < 60; round++)
    rig_read(SECONDS);
  while (!rig_searched())
    rig_read(SECONDS);
  requests = listings = 0;
  rig_read(SECONDS);
  assert_int_equal(requests, 0);
  assert_int_equal(listings, 0);
}

/* Returns whether the run got as far as that request. */
static bool run_short(unsigned request, const struct snapshot *healthy) {
  rig_restart();
  rig_create_collector();
  requests = 0;
  refused = request;
  for (int round = 0; round < FAULTY_ROUNDS; round++)
    rig_read(SECONDS);
  refused = 0;

  bool reached = requests >= request;

  for (int round = FAULTY_ROUNDS; round < ROUNDS; round++)
    rig_read(SECONDS);
  if (snapshot_differs(healthy))
    fail_msg("after request %u failed, %s has not come back:\n%s", request,
             snapshot_differs(healthy), rig.log.data);
  return reached;
}

static void run_short_of_each(void **state) {
  unsigned request = 1;

  start_at_last_frame(*state);
  for (int round = 0; round < ROUNDS; round++)
    rig_read(SECONDS);

  struct snapshot healthy = snapshot_take();

  check_steady_interval();
  while (run_short(request, &healthy))
    request++;
  assert_true(request > 10);
  free(healthy.value);
}

int main(int argc, char **argv) {
  return for_each_board(run_short_of_each, argc, argv);
}
