/* The only code that knows collectd: its callbacks, and the collector's sink.
 */
#ifdef HAVE_COLLECTD_HEADERS
#include <collectd/core/daemon/plugin.h>
#else
#include "plugin/collectd_abi.h"
#endif

#include "plugin/collector/collector.h"
#include "plugin/collector/shared_report.h"
#include "sources/core/registry.h"
#include "sources/util/parse.h"

#include <stdio.h>
#include <string.h>

static struct options options;
static struct host host;
static struct collector *collector;
static bool misconfigured;
static struct log config_errors;
static cdtime_t read_time; /* the time of all values of this interval */

static void dispatch(struct sink *sink, const struct report *report) {
  value_t value;
  value_list_t list = {
      .values = &value, .values_len = 1, .time = read_time, .plugin = "gpu"};

  (void)sink;
  shared_report_add(report, (double)plugin_get_interval() / 0x1p30);
  text_copy(list.plugin_instance, sizeof list.plugin_instance,
            report->instance);
  for (size_t i = 0; i < report->values->count; i++) {
    const struct value *item = &report->values->item[i];

    if (isnan(item->number))
      continue;
    value.gauge = item->number;
    text_copy(list.type, sizeof list.type, kind_of(item->metric)->type);
    metric_name(list.type_instance, item->metric, item->label);
    plugin_dispatch_values(&list);
  }
}

/* collectd fills in the host of a value, but not that of a notification. Its
 * hostname_g was an array until 5.7 and is a pointer since; 5.8 also brought
 * hostname_set(), which tells the two apart. */
extern void hostname_set(const char *name) __attribute__((weak));
extern const union {
  const char *pointer;
  char array[DATA_MAX_NAME_LEN];
} daemon_host __asm__("hostname_g");

static void notify(struct sink *sink, const struct event *event) {
  static const int severities[] = {[SEVERITY_OKAY] = NOTIF_OKAY,
                                   [SEVERITY_WARNING] = NOTIF_WARNING,
                                   [SEVERITY_FAILURE] = NOTIF_FAILURE};
  notification_t notification = {.severity = severities[event->severity],
                                 .time = read_time,
                                 .plugin = "gpu"};

  (void)sink;
  text_copy(notification.type, sizeof notification.type,
            kind_of(event->metric)->type);
  metric_name(notification.type_instance, event->metric, "");
  text_copy(notification.host, sizeof notification.host,
            hostname_set ? daemon_host.pointer : daemon_host.array);
  text_copy(notification.plugin_instance, sizeof notification.plugin_instance,
            event->instance);
  text_copy(notification.message, sizeof notification.message, event->text);
  plugin_dispatch_notification(&notification);
}

static void write_log(struct sink *sink, enum level level, const char *instance,
                      const char *text) {
  static const int levels[] = {[LEVEL_INFO] = LOG_INFO,
                               [LEVEL_WARNING] = LOG_WARNING,
                               [LEVEL_ERROR] = LOG_ERR};

  (void)sink;
  plugin_log(levels[level], "gpu plugin: %s%s%s", instance ? instance : "",
             instance ? ": " : "", text);
}

static struct sink sink = {
    .report = dispatch, .log = write_log, .event = notify};

static const char *as_text(const oconfig_value_t *value, char number[32]) {
  if (value->type == OCONFIG_TYPE_STRING)
    return value->value.string;
  if (value->type == OCONFIG_TYPE_BOOLEAN)
    return value->value.boolean ? "true" : "false";
  snprintf(number, 32, "%.15g", value->value.number);
  return number;
}

/* An error from the config callback would stop the daemon and every other
 * plugin with it, and the log's plugin may not be loaded yet. So both the
 * failure and its text are left to gpu_init(). */
static void reject_config(const char *error_text) {
  log_add(&config_errors, 0, LEVEL_ERROR, error_text);
  misconfigured = true;
}

static void apply(const oconfig_item_t *line) {
  const char *values[OPTION_VALUES_MAX];
  char numbers[OPTION_VALUES_MAX][32];
  char error_text[MESSAGE_SIZE];

  if (line->children_num > 0 || line->values_num > OPTION_VALUES_MAX) {
    snprintf(error_text, sizeof error_text,
             "%s: expected a line of at most %d values, and no block",
             line->key, OPTION_VALUES_MAX);
    reject_config(error_text);
    return;
  }
  for (int i = 0; i < line->values_num; i++)
    values[i] = as_text(&line->values[i], numbers[i]);
  if (!options_set(&options, line->key, values, (size_t)line->values_num,
                   error_text))
    reject_config(error_text);
}

static int gpu_config(oconfig_item_t *block) {
  if (block->values_num > 1)
    reject_config("<Plugin gpu> takes no second name: select GPUs with Device");
  for (int i = 0; i < block->children_num; i++)
    apply(&block->children[i]);
  return 0;
}

static int refuse(const char *reason) {
  sink_log(&sink, LEVEL_ERROR, NULL, "not started: %s", reason);
  return -1;
}

static int gpu_init(void) {
  const data_set_t *gauge = plugin_get_ds("gauge");
  char error_text[MESSAGE_SIZE];

  sink_log_queue(&sink, NULL, &config_errors.queue);
  log_free(&config_errors);
  if (!registry_check(error_text))
    return refuse(error_text);
  if (misconfigured)
    return refuse("an option in <Plugin gpu> is wrong");
  if (!gauge)
    return refuse("collectd's own types.db is not among the TypesDB files");
  /* If collectd's names have another length, its structures differ from ours.
   */
  if (gauge->ds_num != 1)
    return refuse("this collectd was configured --with-data-max-name-len; "
                  "build the plugin with the same NAME_LENGTH");
  shared_report_open(options.root);
  if (!collector)
    collector =
        collector_create(&options, host_init(&host, options.root), &sink);
  return collector ? 0 : refuse("out of memory");
}

static int gpu_read(void) {
  read_time = cdtime();
  if (collector)
    collector_read(collector, (double)plugin_get_interval() / 0x1p30);
  return 0;
}

static int gpu_shutdown(void) {
  if (!collector || collector_destroy(collector))
    options_free(&options);
  collector = NULL;
  return 0;
}

__attribute__((visibility("default"))) void module_register(void) {
  options_init(&options);
  plugin_register_complex_config("gpu", gpu_config);
  plugin_register_init("gpu", gpu_init);
  plugin_register_read("gpu", gpu_read);
  plugin_register_shutdown("gpu", gpu_shutdown);
}
