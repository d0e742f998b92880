/* Written for the device counting service of rocprofiler-sdk 1.0.
 *
 * A block has only a few counter registers, so the figures are packed into
 * passes. Each pass gets a short window on each node, round after round.
 */
#include "sources/amd/rocprofiler/session.h"

#include "sources/util/clock.h"

#include <hsa/hsa.h>
#include <rocprofiler-sdk/agent.h>
#include <rocprofiler-sdk/context.h>
#include <rocprofiler-sdk/counter_config.h>
#include <rocprofiler-sdk/counters.h>
#include <rocprofiler-sdk/device_counting_service.h>
#include <rocprofiler-sdk/registration.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
  NODES_MAX = 8,
  RECORDS_MAX = 1 << 14, /* in a window; each counter instance has one */
  WINDOW_MIN_NS = 10000000,
  WINDOW_SPREAD_NS = 15000000, /* RDNA's counters can fill up in 34 ms */
};

#define COUNTING_SECONDS 0.5 /* after which no further round begins */

struct pass {
  rocprofiler_counter_config_id_t config;
  bool holds[FIGURES];
};

struct profiled_node {
  uint64_t gpu_id;
  bool found;
  rocprofiler_agent_id_t agent;
  rocprofiler_context_id_t context;
  bool has[FIGURES];
  rocprofiler_counter_id_t counter[FIGURES];
  size_t passes;
  struct pass pass[FIGURES];
  const struct pass *current;
};

/* The library's first callback takes no pointer of ours. */
static struct profiled_node nodes[NODES_MAX];
static size_t node_count;
static struct session_result *result;

__attribute__((format(printf, 1, 2))) static _Noreturn void
fail(const char *format, ...) {
  va_list arguments;

  va_start(arguments, format);
  vsnprintf(result->failure, sizeof result->failure, format, arguments);
  va_end(arguments);
  _exit(1);
}

static void check(const char *function, int status) {
  if (status != 0)
    fail("%s failed with status %d", function, status);
}

#define CALL(function, ...) check(#function, (int)function(__VA_ARGS__))

static rocprofiler_status_t find_agents(rocprofiler_agent_version_t version,
                                        const void **agents, size_t count,
                                        void *unused) {
  (void)version, (void)unused;
  for (size_t i = 0; i < count; i++) {
    const rocprofiler_agent_v0_t *agent = agents[i];

    for (struct profiled_node *node = nodes; node < nodes + node_count; node++)
      if (agent->type == ROCPROFILER_AGENT_TYPE_GPU &&
          agent->gpu_id == node->gpu_id) {
        node->agent = agent->id;
        node->found = true;
      }
  }
  return ROCPROFILER_STATUS_SUCCESS;
}

static rocprofiler_status_t find_counters(rocprofiler_agent_id_t agent,
                                          rocprofiler_counter_id_t *counters,
                                          size_t count, void *data) {
  struct profiled_node *node = data;
  rocprofiler_counter_info_v0_t info;

  (void)agent;
  for (size_t i = 0; i < count; i++) {
    CALL(rocprofiler_query_counter_info, counters[i],
         ROCPROFILER_COUNTER_INFO_VERSION_0, &info);
    for (size_t figure = 0; figure < FIGURES; figure++)
      if (strcmp(info.name, figure_counter(figure)) == 0) {
        node->counter[figure] = counters[i];
        node->has[figure] = true;
      }
  }
  return ROCPROFILER_STATUS_SUCCESS;
}

static void choose_pass(rocprofiler_context_id_t context,
                        rocprofiler_agent_id_t agent,
                        rocprofiler_device_counting_agent_cb_t set_config,
                        void *data) {
  const struct profiled_node *node = data;

  (void)agent;
  CALL(set_config, context, node->current->config);
}

/* The library allows contexts to be created only in this callback. */
static int initialize(rocprofiler_client_finalize_t finalize, void *unused) {
  const rocprofiler_buffer_id_t no_buffer = {0};

  (void)finalize, (void)unused;
  CALL(rocprofiler_query_available_agents, ROCPROFILER_AGENT_INFO_VERSION_0,
       find_agents, sizeof(rocprofiler_agent_v0_t), NULL);
  for (struct profiled_node *node = nodes; node < nodes + node_count; node++) {
    if (!node->found)
      fail("ROCm has no GPU with gpu_id %llu",
           (unsigned long long)node->gpu_id);
    CALL(rocprofiler_create_context, &node->context);
    CALL(rocprofiler_configure_device_counting_service, node->context,
         no_buffer, node->agent, choose_pass, node);
  }
  return 0;
}

static rocprofiler_tool_configure_result_t *
configure(uint32_t version, const char *runtime, uint32_t priority,
          rocprofiler_client_id_t *client) {
  static rocprofiler_tool_configure_result_t tool = {.size = sizeof tool,
                                                     .initialize = initialize};

  (void)version, (void)runtime, (void)priority;
  client->name = "collectd-gpu";
  return &tool;
}

/* If the lock is refused, the calls still succeed. Only the library's log shows
 * it. */
static void check_lock(void) {
  static char log[64 << 10];
  ssize_t size = pread(STDERR_FILENO, log, sizeof log - 1, 0);

  log[size > 0 ? size : 0] = '\0';
  if (strstr(log, "PMC Counters may be inaccurate"))
    fail("cannot lock the counters: that needs CAP_PERFMON and no other "
         "profiler");
}

static void start_runtime(void) {
  if (dup2(memfd_create("log", MFD_CLOEXEC), STDERR_FILENO) < 0)
    fail("cannot keep the library's log");
  setenv("ROCPROFILER_DEVICE_LOCK_AT_START", "1", 1); /* not for each window */
  CALL(rocprofiler_force_configure, configure);
  check_lock();

  hsa_status_t status = hsa_init();

  if (status != HSA_STATUS_SUCCESS)
    fail("hsa_init failed with status %#x; it needs /dev/kfd and the render "
         "node",
         (unsigned)status);
}

/* Adds a figure to a pass, if the hardware has enough registers. */
static bool add_to_pass(const struct profiled_node *node, struct pass *pass,
                        size_t figure) {
  rocprofiler_counter_id_t counters[FIGURES];
  rocprofiler_counter_config_id_t config = {0};
  size_t count = 0;

  for (size_t i = 0; i < FIGURES; i++)
    if (node->has[i] && (i < COMMON_FIGURES || i == figure || pass->holds[i]))
      counters[count++] = node->counter[i];
  if (rocprofiler_create_counter_config(node->agent, counters, count,
                                        &config) != ROCPROFILER_STATUS_SUCCESS)
    return false;
  pass->config = config;
  pass->holds[figure] = true;
  return true;
}

/* Each figure joins the first pass with room, or is left out. */
static void plan(struct profiled_node *node) {
  CALL(rocprofiler_iterate_agent_supported_counters, node->agent, find_counters,
       node);
  if (!node->has[CYCLES] || !add_to_pass(node, &node->pass[0], CYCLES))
    fail("rocprofiler-sdk has no counters for this chip");
  node->passes = 1;
  for (size_t figure = COMMON_FIGURES; figure < FIGURES; figure++)
    for (size_t i = 0; node->has[figure] && i <= node->passes; i++)
      if (add_to_pass(node, &node->pass[i], figure)) {
        node->passes += i == node->passes;
        break;
      }
}

static void take_record(const struct profiled_node *node,
                        struct counting_window *window,
                        const rocprofiler_counter_record_t *record) {
  rocprofiler_counter_id_t counter;

  CALL(rocprofiler_query_record_counter_id, record->id, &counter);
  for (size_t figure = 0; figure < FIGURES; figure++)
    if (node->has[figure] && node->counter[figure].handle == counter.handle)
      window_add(window, figure, record->counter_value);
}

/* Starting zeroes the counters. */
static void count_window(struct profiled_node *node, long nanoseconds) {
  static rocprofiler_counter_record_t records[RECORDS_MAX];
  const rocprofiler_user_data_t none = {0};
  size_t count = RECORDS_MAX;

  CALL(rocprofiler_start_context, node->context);

  double start = monotonic_seconds();

  nanosleep(&(struct timespec){0, nanoseconds}, NULL);

  /* The read goes to the GPU first; the rest of the call is arithmetic. */
  struct counting_window window = {.seconds = monotonic_seconds() - start};
  rocprofiler_status_t status = rocprofiler_sample_device_counting_service(
      node->context, none, ROCPROFILER_COUNTER_FLAG_NONE, records, &count);

  CALL(rocprofiler_stop_context, node->context);
  if (status == ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES)
    fail("the limit is %d records for a window", RECORDS_MAX);
  check("rocprofiler_sample_device_counting_service", (int)status);
  for (size_t i = 0; i < count; i++)
    take_record(node, &window, &records[i]);
  totals_add(&result->totals, &window);
}

/* The length is random. Equal rounds would give a false result for a load that
 * repeats at the same rate. */
static void count_round(void) {
  long nanoseconds = WINDOW_MIN_NS + lrand48() % WINDOW_SPREAD_NS;

  for (struct profiled_node *node = nodes; node < nodes + node_count; node++)
    for (size_t i = 0; i < node->passes; i++) {
      node->current = &node->pass[i];
      count_window(node, nanoseconds);
    }
}

static void parse_gpu_ids(const char *gpu_ids) {
  char *end;

  do {
    nodes[node_count++].gpu_id = strtoull(gpu_ids, &end, 10);
    gpu_ids = end + 1;
  } while (*end == ',' && node_count < NODES_MAX);
  if (*end)
    fail("expected up to %d gpu_ids, with commas between", NODES_MAX);
  result->totals.nodes = node_count;
}

void session_run(const char *gpu_ids, struct session_result *shared) {
  result = shared;
  srand48(getpid());
  parse_gpu_ids(gpu_ids);
  start_runtime();
  for (struct profiled_node *node = nodes; node < nodes + node_count; node++)
    plan(node);

  double start = monotonic_seconds();

  do
    count_round();
  while (monotonic_seconds() - start < COUNTING_SECONDS);
  check_lock();
  result->complete = true;
  hsa_shut_down();
  _exit(0);
}
