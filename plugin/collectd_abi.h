/* The part of collectd's interface that this plugin uses, for systems that ship
 * no collectd headers. It is the same from 5.7 on, and a test holds it to the
 * real headers. */
#ifndef GPU_COLLECTD_ABI_H
#define GPU_COLLECTD_ABI_H

#include <stddef.h>
#include <stdint.h>

/* A choice of whoever built collectd: --with-data-max-name-len. */
#ifndef DATA_MAX_NAME_LEN
#define DATA_MAX_NAME_LEN 128
#endif

enum { NOTIF_MAX_MSG_LEN = 256 };
enum { LOG_ERR = 3, LOG_WARNING = 4, LOG_INFO = 6 };
enum { NOTIF_FAILURE = 1, NOTIF_WARNING = 2, NOTIF_OKAY = 4 };
enum { OCONFIG_TYPE_STRING, OCONFIG_TYPE_NUMBER, OCONFIG_TYPE_BOOLEAN };

typedef uint64_t cdtime_t; /* in 2^-30 s */

typedef union {
  double gauge;
  uint64_t other_kinds;
} value_t;

typedef struct {
  value_t *values;
  size_t values_len;
  cdtime_t time, interval;
  char host[DATA_MAX_NAME_LEN];
  char plugin[DATA_MAX_NAME_LEN], plugin_instance[DATA_MAX_NAME_LEN];
  char type[DATA_MAX_NAME_LEN], type_instance[DATA_MAX_NAME_LEN];
  void *meta;
} value_list_t;

typedef struct {
  int severity;
  cdtime_t time;
  char message[NOTIF_MAX_MSG_LEN];
  char host[DATA_MAX_NAME_LEN];
  char plugin[DATA_MAX_NAME_LEN], plugin_instance[DATA_MAX_NAME_LEN];
  char type[DATA_MAX_NAME_LEN], type_instance[DATA_MAX_NAME_LEN];
  void *meta;
} notification_t;

typedef struct {
  char type[DATA_MAX_NAME_LEN];
  size_t ds_num;
  void *ds;
} data_set_t;

typedef struct {
  union {
    char *string;
    double number;
    int boolean;
  } value;
  int type;
} oconfig_value_t;

typedef struct oconfig_item {
  char *key;
  oconfig_value_t *values;
  int values_num;
  struct oconfig_item *parent, *children;
  int children_num;
} oconfig_item_t;

int plugin_register_complex_config(const char *name,
                                   int (*callback)(oconfig_item_t *));
int plugin_register_init(const char *name, int (*callback)(void));
int plugin_register_read(const char *name, int (*callback)(void));
int plugin_register_shutdown(const char *name, int (*callback)(void));
int plugin_dispatch_values(const value_list_t *values);
int plugin_dispatch_notification(const notification_t *notification);
void plugin_log(int level, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const data_set_t *plugin_get_ds(const char *type);
cdtime_t plugin_get_interval(void);
cdtime_t cdtime(void);
void module_register(void);

#endif
