/* Stands in for the headers of rocprofiler-sdk 1.0 and HSA: only what the
 * bridge uses, and not their layouts. */
#ifndef TEST_ROCPROFILER_SDK_H
#define TEST_ROCPROFILER_SDK_H

#include <stddef.h>
#include <stdint.h>

typedef enum { HSA_STATUS_SUCCESS, HSA_STATUS_ERROR = 0x1000 } hsa_status_t;

hsa_status_t hsa_init(void);
hsa_status_t hsa_shut_down(void);

typedef enum {
  ROCPROFILER_STATUS_SUCCESS,
  ROCPROFILER_STATUS_ERROR,
  ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES,
  ROCPROFILER_STATUS_ERROR_EXCEEDS_HW_LIMIT,
} rocprofiler_status_t;

#define HANDLE(name)                                                           \
  typedef struct {                                                             \
    uint64_t handle;                                                           \
  } rocprofiler_##name##_id_t

HANDLE(agent);
HANDLE(buffer);
HANDLE(context);
HANDLE(counter);
HANDLE(counter_config);

typedef enum {
  ROCPROFILER_AGENT_INFO_VERSION_0 = 1
} rocprofiler_agent_version_t;
enum { ROCPROFILER_AGENT_TYPE_CPU = 1, ROCPROFILER_AGENT_TYPE_GPU };
enum { ROCPROFILER_COUNTER_INFO_VERSION_0 = 1 };
enum { ROCPROFILER_COUNTER_FLAG_NONE };

typedef struct {
  rocprofiler_agent_id_t id;
  int type;
  uint64_t gpu_id;
} rocprofiler_agent_v0_t;

typedef struct {
  const char *name;
} rocprofiler_counter_info_v0_t, rocprofiler_client_id_t;

typedef union {
  uint64_t value;
} rocprofiler_user_data_t;

typedef struct {
  uint64_t id;
  double counter_value;
} rocprofiler_counter_record_t;

typedef void (*rocprofiler_client_finalize_t)(rocprofiler_client_id_t);

typedef struct {
  size_t size;
  int (*initialize)(rocprofiler_client_finalize_t, void *);
} rocprofiler_tool_configure_result_t;

typedef rocprofiler_tool_configure_result_t *(*configure_cb)(
    uint32_t, const char *, uint32_t, rocprofiler_client_id_t *);
typedef rocprofiler_status_t (*agents_cb)(rocprofiler_agent_version_t,
                                          const void **, size_t, void *);
typedef rocprofiler_status_t (*counters_cb)(rocprofiler_agent_id_t,
                                            rocprofiler_counter_id_t *, size_t,
                                            void *);
typedef rocprofiler_status_t (*rocprofiler_device_counting_agent_cb_t)(
    rocprofiler_context_id_t, rocprofiler_counter_config_id_t);
typedef void (*start_cb)(rocprofiler_context_id_t, rocprofiler_agent_id_t,
                         rocprofiler_device_counting_agent_cb_t, void *);

rocprofiler_status_t rocprofiler_force_configure(configure_cb configure);
rocprofiler_status_t
rocprofiler_query_available_agents(rocprofiler_agent_version_t version,
                                   agents_cb see, size_t size, void *data);
rocprofiler_status_t
rocprofiler_create_context(rocprofiler_context_id_t *context);
rocprofiler_status_t rocprofiler_configure_device_counting_service(
    rocprofiler_context_id_t context, rocprofiler_buffer_id_t buffer,
    rocprofiler_agent_id_t agent, start_cb on_start, void *data);
rocprofiler_status_t
rocprofiler_iterate_agent_supported_counters(rocprofiler_agent_id_t agent,
                                             counters_cb see, void *data);
rocprofiler_status_t
rocprofiler_query_counter_info(rocprofiler_counter_id_t counter, int version,
                               void *info);
rocprofiler_status_t
rocprofiler_create_counter_config(rocprofiler_agent_id_t agent,
                                  rocprofiler_counter_id_t *list, size_t count,
                                  rocprofiler_counter_config_id_t *config);
rocprofiler_status_t
rocprofiler_start_context(rocprofiler_context_id_t context);
rocprofiler_status_t rocprofiler_sample_device_counting_service(
    rocprofiler_context_id_t context, rocprofiler_user_data_t data, int flags,
    rocprofiler_counter_record_t *records, size_t *count);
rocprofiler_status_t
rocprofiler_query_record_counter_id(uint64_t record,
                                    rocprofiler_counter_id_t *counter);
rocprofiler_status_t rocprofiler_stop_context(rocprofiler_context_id_t context);

#endif
