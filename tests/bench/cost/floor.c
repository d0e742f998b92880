/* The least that any safe plugin could cost: each read hands off to one worker,
 * which opens, reads and closes the files listed in $FLOOR_FILES, and then
 * dispatches a value for each TYPE-NAME in $FLOOR_VALUES. It parses nothing. */
#include "plugin/collectd_abi.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST = 1024 };

static char *paths[MOST], *types[MOST], *names[MOST];
static size_t files, values;
static sem_t asked, answered;
static double bytes;

static void *work(void *unused) {
  char content[4096];

  while (sem_wait(&asked) == 0) {
    for (size_t i = 0; i < files; i++) {
      int fd = open(paths[i], O_RDONLY | O_CLOEXEC);

      bytes = (double)read(fd, content, sizeof content);
      close(fd);
    }
    sem_post(&answered);
  }
  return unused;
}

static size_t lines_of(const char *variable, char *lines[MOST]) {
  size_t count = 0;

  for (char *rest = strdup(getenv(variable)); rest && count < MOST;)
    lines[count++] = strsep(&rest, "\n");
  return count;
}

static int floor_init(void) {
  pthread_t thread;

  files = lines_of("FLOOR_FILES", paths);
  values = lines_of("FLOOR_VALUES", names);
  for (size_t i = 0; i < values; i++)
    types[i] = strsep(&names[i], "-");
  sem_init(&asked, 0, 0);
  sem_init(&answered, 0, 0);
  return pthread_create(&thread, NULL, work, NULL);
}

static int floor_read(void) {
  value_t value;
  value_list_t list = {.values = &value,
                       .values_len = 1,
                       .time = cdtime(),
                       .plugin = "gpu",
                       .plugin_instance = "amd0"};

  sem_post(&asked);
  sem_wait(&answered);
  for (size_t i = 0; i < values; i++) {
    value.gauge = bytes;
    strcpy(list.type, types[i]);
    strcpy(list.type_instance, names[i]);
    plugin_dispatch_values(&list);
  }
  return 0;
}

void module_register(void) {
  plugin_register_init("floor", floor_init);
  plugin_register_read("floor", floor_read);
}
