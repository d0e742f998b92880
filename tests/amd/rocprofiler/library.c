/* Stands in for rocprofiler-sdk and the HSA runtime, with their rules on the
 * order of calls. The file that CHIP names has lines of
 *
 *   GPU_ID COUNTER BLOCK REGISTERS count RATE...   a record for each RATE
 *   GPU_ID COUNTER BLOCK REGISTERS fixed VALUE...  a record of each VALUE
 *   trouble locked|no_kfd|abort|hang
 *
 * An SQ has 8 registers, a TCC 4 and other blocks 2. Time passes only in
 * sleeps, and each lasts a fifth longer than was asked.
 */
#include "tests/amd/rocprofiler/sdk.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { COUNTERS = 256, INSTANCES = 8, AGENTS = 8, CONFIGS = 512, WORD = 64 };

static struct mock_counter {
  uint64_t gpu_id;
  char name[WORD], block[WORD];
  long registers;
  bool counts;
  size_t instances;
  double value[INSTANCES];
} counters[COUNTERS];

static struct config {
  uint64_t gpu_id;
  bool holds[COUNTERS];
} configs[CONFIGS];

static struct mock_context {
  rocprofiler_agent_id_t agent;
  start_cb on_start;
  void *data;
  const struct config *config;
  bool running;
  long long started;
} contexts[AGENTS];

static size_t counter_count, config_count, context_count;
static char trouble[WORD];
static enum { FRESH, CONFIGURING, CONFIGURED, RUNNING } stage;
static long long clock_ns;

#define REQUIRE(condition)                                                     \
  do {                                                                         \
    if (!(condition))                                                          \
      return ROCPROFILER_STATUS_ERROR;                                         \
  } while (0)

static void load_counter(const char *line) {
  struct mock_counter *c = &counters[counter_count++];
  char registers[WORD], form[WORD], *end;
  int length = 0;

  c->gpu_id = strtoull(line, &end, 10);
  if (sscanf(end, "%63s %63s %63s %63s%n", c->name, c->block, registers, form,
             &length) != 4)
    abort();
  c->registers = strtol(registers, NULL, 10);
  c->counts = strcmp(form, "count") == 0;
  for (end += length; *end == ' ' && c->instances < INSTANCES;)
    c->value[c->instances++] = strtod(end, &end);
}

static void load_chip(void) {
  const char *path = getenv("CHIP");
  FILE *file = path ? fopen(path, "r") : NULL;
  char line[512];

  if (!file)
    abort();
  while (counter_count < COUNTERS && fgets(line, sizeof line, file))
    if (sscanf(line, "trouble %63s", trouble) != 1)
      load_counter(line);
  fclose(file);
}

static bool trouble_is(const char *word) { return strcmp(trouble, word) == 0; }

rocprofiler_status_t rocprofiler_force_configure(configure_cb configure) {
  rocprofiler_client_id_t client;

  REQUIRE(stage == FRESH);
  load_chip();
  stage = CONFIGURING;
  REQUIRE(configure(10000, "1.0.0", 0, &client)->initialize(NULL, NULL) == 0);
  stage = CONFIGURED;
  return ROCPROFILER_STATUS_SUCCESS;
}

/* A CPU comes first. A GPU's handle is its gpu_id. */
rocprofiler_status_t
rocprofiler_query_available_agents(rocprofiler_agent_version_t version,
                                   agents_cb see, size_t size, void *data) {
  rocprofiler_agent_v0_t agent[AGENTS] = {{.type = ROCPROFILER_AGENT_TYPE_CPU}};
  const void *list[AGENTS] = {agent};
  size_t count = 1;

  REQUIRE(size == sizeof *agent);
  for (size_t i = 0; i < counter_count && count < AGENTS; i++) {
    uint64_t id = counters[i].gpu_id;

    if (id == agent[count - 1].gpu_id)
      continue;
    agent[count] =
        (rocprofiler_agent_v0_t){{id}, ROCPROFILER_AGENT_TYPE_GPU, id};
    list[count] = &agent[count];
    count++;
  }
  return see(version, list, count, data);
}

rocprofiler_status_t
rocprofiler_create_context(rocprofiler_context_id_t *context) {
  REQUIRE(stage == CONFIGURING && context_count < AGENTS);
  context->handle = context_count++;
  return ROCPROFILER_STATUS_SUCCESS;
}

rocprofiler_status_t rocprofiler_configure_device_counting_service(
    rocprofiler_context_id_t context, rocprofiler_buffer_id_t buffer,
    rocprofiler_agent_id_t agent, start_cb on_start, void *data) {
  REQUIRE(stage == CONFIGURING && buffer.handle == 0);
  if (trouble_is("locked"))
    fputs("Failed to lock device 1. PMC Counters may be inaccurate\n", stderr);
  contexts[context.handle] = (struct mock_context){agent, on_start, data};
  return ROCPROFILER_STATUS_SUCCESS;
}

hsa_status_t hsa_init(void) {
  if (stage != CONFIGURED || trouble_is("no_kfd"))
    return HSA_STATUS_ERROR;
  stage = RUNNING;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_shut_down(void) { return HSA_STATUS_SUCCESS; }

rocprofiler_status_t
rocprofiler_iterate_agent_supported_counters(rocprofiler_agent_id_t agent,
                                             counters_cb see, void *data) {
  rocprofiler_counter_id_t list[COUNTERS];
  size_t count = 0;

  for (size_t i = 0; i < counter_count; i++)
    if (counters[i].gpu_id == agent.handle)
      list[count++].handle = i;
  return see(agent, list, count, data);
}

rocprofiler_status_t
rocprofiler_query_counter_info(rocprofiler_counter_id_t counter, int version,
                               void *info) {
  REQUIRE(version == ROCPROFILER_COUNTER_INFO_VERSION_0);
  ((rocprofiler_counter_info_v0_t *)info)->name = counters[counter.handle].name;
  return ROCPROFILER_STATUS_SUCCESS;
}

static bool block_has_room(const struct config *config, const char *block) {
  long room = strcmp(block, "SQ") == 0 ? 8 : strcmp(block, "TCC") == 0 ? 4 : 2;

  for (size_t i = 0; i < counter_count; i++)
    if (config->holds[i] && strcmp(counters[i].block, block) == 0)
      room -= counters[i].registers;
  return room >= 0;
}

rocprofiler_status_t
rocprofiler_create_counter_config(rocprofiler_agent_id_t agent,
                                  rocprofiler_counter_id_t *list, size_t count,
                                  rocprofiler_counter_config_id_t *config) {
  struct config wanted = {agent.handle};

  REQUIRE(config->handle == 0 && config_count + 1 < CONFIGS);
  for (size_t i = 0; i < count; i++) {
    const struct mock_counter *counter = &counters[list[i].handle];

    REQUIRE(counter->gpu_id == agent.handle);
    wanted.holds[list[i].handle] = true;
    if (!block_has_room(&wanted, counter->block))
      return ROCPROFILER_STATUS_ERROR_EXCEEDS_HW_LIMIT;
  }
  config->handle = ++config_count;
  configs[config_count] = wanted;
  return ROCPROFILER_STATUS_SUCCESS;
}

static rocprofiler_status_t set_config(rocprofiler_context_id_t context,
                                       rocprofiler_counter_config_id_t config) {
  struct mock_context *c = &contexts[context.handle];

  c->config = &configs[config.handle];
  REQUIRE(c->config->gpu_id == c->agent.handle);
  return ROCPROFILER_STATUS_SUCCESS;
}

rocprofiler_status_t
rocprofiler_start_context(rocprofiler_context_id_t context) {
  struct mock_context *c = &contexts[context.handle];

  REQUIRE(stage == RUNNING && !c->running);
  if (trouble_is("abort"))
    abort();
  while (trouble_is("hang"))
    pause();
  c->config = &configs[0];
  c->on_start(context, c->agent, set_config, c->data);
  c->running = true;
  c->started = clock_ns;
  return ROCPROFILER_STATUS_SUCCESS;
}

rocprofiler_status_t rocprofiler_sample_device_counting_service(
    rocprofiler_context_id_t context, rocprofiler_user_data_t data, int flags,
    rocprofiler_counter_record_t *records, size_t *count) {
  const struct mock_context *c = &contexts[context.handle];
  double seconds = (double)(clock_ns - c->started) / 1e9;
  size_t room = *count;

  (void)data;
  REQUIRE(c->running && flags == ROCPROFILER_COUNTER_FLAG_NONE);
  *count = 0;
  for (size_t i = 0; i < counter_count; i++)
    for (size_t j = 0; c->config->holds[i] && j < counters[i].instances; j++) {
      double value = counters[i].value[j] * (counters[i].counts ? seconds : 1);

      if (*count == room)
        return ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES;
      if (counters[i].counts && value > UINT32_MAX)
        value = UINT32_MAX;
      records[(*count)++] =
          (rocprofiler_counter_record_t){i * INSTANCES + j, value};
    }
  return ROCPROFILER_STATUS_SUCCESS;
}

rocprofiler_status_t
rocprofiler_query_record_counter_id(uint64_t record,
                                    rocprofiler_counter_id_t *counter) {
  counter->handle = record / INSTANCES;
  return ROCPROFILER_STATUS_SUCCESS;
}

rocprofiler_status_t
rocprofiler_stop_context(rocprofiler_context_id_t context) {
  contexts[context.handle].running = false;
  return ROCPROFILER_STATUS_SUCCESS;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int nanosleep(const struct timespec *length, struct timespec *left) {
  (void)left;
  clock_ns += length->tv_nsec + length->tv_nsec / 5;
  return 0;
}

int clock_gettime(clockid_t clock, struct timespec *time) {
  (void)clock;
  *time = (struct timespec){clock_ns / 1000000000, clock_ns % 1000000000};
  return 0;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
