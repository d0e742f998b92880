#include "plugin/top/readings.h"

#include "plugin/top/figures.h"
#include "plugin/top/words.h"
#include "sources/util/parse.h"

#include <stdlib.h>
#include <string.h>

enum { NAME_WIDTH = 10, BAR_WIDTH = 14, ITEM_GAP = 3, BARS_FROM = 44 };

static bool is_known(const struct value *value) {
  return !isnan(value->number);
}

static bool is_of(const struct value *value, enum group group,
                  const char *type) {
  return catalogue[value->metric].group == group && is_known(value) &&
         strcmp(kind_of(value->metric)->type, type) == 0;
}

/* Draws the whole item or, if it does not fit, ends the row. */
static bool put_item(struct pen *pen, const char *caption, enum style style,
                     const char *text) {
  if (text_width(caption) + (*caption && *text) + text_width(text) >
      room(pen)) {
    pen->x = pen->end;
    return false;
  }
  put(pen, STYLE_FAINT, caption);
  take_columns(pen, *caption && *text);
  put(pen, style, text);
  take_columns(pen, ITEM_GAP);
  return true;
}

static void put_value(struct pen *pen, const char *caption,
                      const struct value *value) {
  if (value && is_known(value) && room(pen) > 0)
    put_item(pen, caption, STYLE_PLAIN,
             quantity(value->metric, value->number).text);
}

/* Each known value of that group and type, but for those of `others`. */
static void put_rest(struct pen *pen, const struct values *values,
                     enum group group, const char *type,
                     const enum metric *others) {
  for (size_t i = 0; i < values->count && room(pen) > 0; i++) {
    const struct value *value = &values->item[i];
    const enum metric *other = others;

    while (*other && *other != value->metric)
      other++;
    if (*other || !is_of(value, group, type))
      continue;

    /* A label stands alone, unless it only numbers the thing, as in "gpc0". */
    bool label_is_name = strstr(catalogue[value->metric].name, "_*");

    put_value(pen, label_is_name ? value->label : value_name(value).text,
              value);
  }
}

static void put_unknown(struct pen *pen, const struct value *value) {
  put_item(pen, "", STYLE_STRONG, "?");
  if (value && value->cause.fault > FAULT_ABSENT)
    put_item(pen, fault_text(value->cause.fault), STYLE_PLAIN, "");
}

/* A value that stands in for the usual one gets its name. */
static void put_main(struct pen *pen, const struct value *value,
                     enum metric usual) {
  if (is_known(value))
    put_item(pen, value->metric == usual ? "" : value_name(value).text,
             STYLE_STRONG, quantity(value->metric, value->number).text);
  else
    put_unknown(pen, value);
}

static void put_meter(struct pen *pen, double share) {
  if (isnan(share) || room(pen) < BARS_FROM)
    return;
  put_bar(take_columns(pen, BAR_WIDTH), STYLE_SENSOR, share);
  take_columns(pen, 1);
}

static void put_clock(struct pen *pen, const struct values *values) {
  const struct value *clock = figure_value(values, FIGURE_CLOCK);
  const struct value *top = values_find(values, M_CLOCK_MAX, "");
  double ceiling = clock_ceiling(values);

  put_meter(pen, clock->number / ceiling);
  if (is_known(clock))
    put_item(pen, "", STYLE_STRONG,
             part_of_whole(M_CLOCK_CORE, clock->number, ceiling).text);
  else
    put_unknown(pen, clock);
  if (top && (top->number > ceiling || !is_known(clock)))
    put_value(pen, top->number > ceiling ? "capped from" : "top", top);
  put_rest(pen, values, G_CLOCKS, "frequency",
           METRICS(M_CLOCK_CORE, M_CLOCK_MAX, M_CLOCK_LIMIT));
}

static void put_pool(struct pen *pen, const struct values *values,
                     const char *caption, enum metric used, enum metric total) {
  double bytes = values_number(values, used);

  if (!isnan(bytes))
    put_item(pen, caption, STYLE_PLAIN,
             part_of_whole(used, bytes, values_number(values, total)).text);
}

static void put_memory(struct pen *pen, const struct values *values) {
  const struct value *full = figure_value(values, FIGURE_MEMORY);

  put_meter(pen, full->number / 100);
  put_main(pen, full, M_MEMORY_FULL);
  put_pool(pen, values, "GPU", M_MEMORY_USED, M_MEMORY_TOTAL);
  if (isnan(values_number(values, M_MEMORY_USED)))
    put_pool(pen, values, "clients", M_MEMORY_USED_ESTIMATE, M_MEMORY_TOTAL);
  put_pool(pen, values, "system", M_SYSTEM_USED, M_SYSTEM_TOTAL);
  put_value(pen, "bandwidth", values_find(values, M_MEMORY_BUSY, ""));
}

static void put_npu_memory(struct pen *pen, const struct values *values) {
  const struct value *full = figure_value(values, FIGURE_MEMORY);

  put_meter(pen, full->number / 100);
  put_main(pen, full, M_MEMORY_FULL);
  put_pool(pen, values, "NPU", M_MEMORY_USED, M_MEMORY_TOTAL);
}

static void put_temperature(struct pen *pen, const struct values *values) {
  const struct value *main_sensor = figure_value(values, FIGURE_TEMPERATURE);

  put_main(pen, main_sensor, M_TEMPERATURE_CORE);
  put_value(pen, "fan",
            values_find(values,
                        isnan(values_number(values, M_FAN_SPEED)) ? M_FAN_DRIVE
                                                                  : M_FAN_SPEED,
                        ""));
  put_rest(pen, values, G_TEMPERATURE, "temperature",
           METRICS(main_sensor->metric));
}

static void put_power(struct pen *pen, const struct values *values) {
  const struct value *power = figure_value(values, FIGURE_POWER);
  bool is_gpu_alone = power->metric == M_POWER_GPU;

  if (is_gpu_alone && is_known(power))
    put_item(pen, "", STYLE_STRONG,
             part_of_whole(M_POWER_GPU, power->number,
                           values_number(values, M_POWER_CAP))
                 .text);
  else
    put_main(pen, power, M_POWER_GPU);
  if (power->metric != M_POWER_BOARD)
    put_value(pen, "board", values_find(values, M_POWER_BOARD, ""));

  /* A flag of this group names a power mode. */
  for (size_t i = 0; i < values->count; i++)
    if (is_of(&values->item[i], G_POWER, "gauge") && values->item[i].label[0] &&
        values->item[i].number == 1)
      put_item(pen, "mode", STYLE_PLAIN, values->item[i].label);
  put_rest(pen, values, G_POWER, "power",
           METRICS(M_POWER_BOARD, is_gpu_alone ? M_POWER_CAP : M_POWER_BOARD,
                   power->metric));
}

static bool is_throttling_reason(const struct value *value) {
  return value->metric == M_THROTTLED_NOW || value->metric == M_THROTTLED_BY;
}

static bool is_throttled(const struct values *values) {
  for (size_t i = 0; i < values->count; i++)
    if (is_throttling_reason(&values->item[i]) && values->item[i].number > 0)
      return true;
  return values_number(values, M_THROTTLED) > 0;
}

/* "no" is said only on the word of percent-throttled, which covers all causes.
 */
static void put_throttling(struct pen *pen, const struct values *values) {
  const struct value *share = values_find(values, M_THROTTLED, "");
  bool throttled = is_throttled(values);

  if (share && share->number > 0)
    put_item(pen, "", STYLE_WARNING, quantity(M_THROTTLED, share->number).text);
  else if (throttled)
    put_item(pen, "", STYLE_WARNING, "yes");
  else if (share && is_known(share))
    put_item(pen, "", STYLE_STRONG, "no");
  else
    put_unknown(pen, share);

  for (size_t i = 0; i < values->count; i++) {
    const struct value *value = &values->item[i];
    const struct value *timed =
        value->metric == M_THROTTLED_NOW
            ? values_find(values, M_THROTTLED_BY, value->label)
            : NULL;

    if (!is_throttling_reason(value) || (timed && timed->number > 0))
      continue;
    if (value->number > 0)
      put_item(pen, "by", STYLE_WARNING, value->label);
    else if (value->number == 0 && !throttled && !(share && is_known(share)))
      put_item(pen, "not by", STYLE_PLAIN, value->label);
  }
}

static int busiest_first(const void *left, const void *right) {
  const struct value *a = *(const struct value *const *)left;
  const struct value *b = *(const struct value *const *)right;

  if (a->number != b->number)
    return a->number < b->number ? 1 : -1;
  return strverscmp(a->label, b->label);
}

/* Idle engines are only counted. One that has no load, but is known to be
 * powered, is "on". */
static void put_engines(struct pen *pen, const struct values *values) {
  const struct value *working[VALUES_MAX];
  const struct value *unknown = NULL;
  size_t count = 0;
  size_t shown = 0;
  int idle = 0;
  int unknowns = 0;

  for (size_t i = 0; i < values->count; i++) {
    const struct value *value = &values->item[i];

    if (value->metric != M_ENGINE)
      continue;
    if (value->number > 0)
      working[count++] = value;
    idle += value->number == 0;
    unknowns += !is_known(value) && value->label[0];
    if (!is_known(value))
      unknown = value;
  }
  qsort(working, count, sizeof(struct value *), busiest_first);
  if (count == 0 && idle == 0)
    put_unknown(pen, unknown);

  /* The end of the row is kept for the number of those that do not fit. */
  struct pen part = {pen->y, pen->x, larger(pen->x, pen->end - 8)};

  for (; shown < count; shown++) {
    pen->x = part.x;
    if (!put_item(&part, working[shown]->label, STYLE_BUSY,
                  quantity(M_ENGINE, working[shown]->number).text)) {
      put_format(pen, STYLE_PLAIN, "%zu more", count - shown);
      return;
    }
  }
  pen->x = part.x;
  for (size_t i = 0; i < values->count; i++) {
    const struct value *value = &values->item[i];
    const struct value *load;

    if (value->metric != M_ENGINE_AWAKE || !(value->number > 0))
      continue;
    load = values_find(values, M_ENGINE, value->label);
    if (!load || !is_known(load)) {
      put_item(pen, value->label, STYLE_PLAIN, "on");
      unknowns -= load != NULL;
    }
  }
  if (idle > 0)
    put_format(pen, STYLE_FAINT, "%d idle   ", idle);
  if (unknowns > 0 && (count > 0 || idle > 0))
    put_format(pen, STYLE_FAINT, "%d unknown", unknowns);
}

static bool is_shader_detail(const struct value *value) {
  if (value->metric == M_BLOCK_SHADERS)
    return is_known(value);
  return is_of(value, G_SHADERS, "percent") &&
         value->metric != M_SHADER_ACTIVE &&
         value->metric != M_SHADER_ACTIVE_ESTIMATE;
}

static void put_shaders(struct pen *pen, const struct values *values) {
  static const char prefix[] = "shader_";

  for (size_t i = 0; i < values->count; i++) {
    if (!is_shader_detail(&values->item[i]))
      continue;

    struct words name = value_name(&values->item[i]);

    put_value(pen,
              name.text + (starts_with(name.text, prefix) ? strlen(prefix) : 0),
              &values->item[i]);
  }
}

static bool has_shader_details(const struct values *values) {
  for (size_t i = 0; i < values->count; i++)
    if (is_shader_detail(&values->item[i]))
      return true;
  return false;
}

/* An NPU that is an engine of the GPU has a row of its own, even when idle. */
static bool has_npu(const struct values *values) {
  const struct value *load = values_find(values, M_ENGINE, "npu");

  return load && (is_known(load) || load->cause.fault > FAULT_ABSENT);
}

static void put_npu(struct pen *pen, const struct values *values) {
  const struct value *load = values_find(values, M_ENGINE, "npu");

  put_meter(pen, load->number / 100);
  put_main(pen, load, M_ENGINE);
  put_value(pen, "columns", values_find(values, M_NPU_ACTIVE, ""));
  put_value(pen, "", values_find(values, M_ENGINE_CLOCK, "npu"));
  put_value(pen, "", values_find(values, M_POWER_NPU, ""));
  for (size_t i = 0; i < values->count; i++)
    if (values->item[i].metric == M_BLOCK_NPU)
      put_value(pen, values->item[i].label, &values->item[i]);
}

static const struct row {
  const char *name;
  void (*put)(struct pen *pen, const struct values *values);
  bool (*applies)(const struct values *values); /* NULL: to every device */
  void (*put_on_npu)(struct pen *pen,
                     const struct values *values); /* if other */
} rows[] = {
    {"clock", put_clock},          {"memory", put_memory, NULL, put_npu_memory},
    {"temp", put_temperature},     {"power", put_power},
    {"throttled", put_throttling}, {"engines", put_engines},
    {"npu", put_npu, has_npu},     {"shaders", put_shaders, has_shader_details},
};

static bool is_shown(const struct row *row, const struct values *values) {
  return !row->applies || row->applies(values);
}

int count_reading_rows(const struct values *values) {
  int count = 0;

  for (size_t i = 0; i < COUNT_OF(rows); i++)
    count += is_shown(&rows[i], values);
  return count;
}

void draw_readings(struct box box, const struct values *values, bool is_npu) {
  for (size_t i = 0; i < COUNT_OF(rows) && box.height > 0; i++) {
    if (!is_shown(&rows[i], values))
      continue;

    struct pen pen = take_row(&box);
    struct pen name = take_columns(&pen, NAME_WIDTH);

    put(&name, STYLE_PLAIN, rows[i].name);
    if (is_npu && rows[i].put_on_npu)
      rows[i].put_on_npu(&pen, values);
    else
      rows[i].put(&pen, values);
  }
}

bool put_state(struct pen *pen, const struct values *values) {
  if (values_number(values, M_UP) == 0)
    put(pen, STYLE_ALARM, " DOWN ");
  else if (is_throttled(values))
    put(pen, STYLE_WARNING, " throttled");
  else if (values_number(values, M_AWAKE) == 0)
    put(pen, STYLE_AWAKE, " asleep");
  else
    return false;
  return true;
}

bool is_doubtful(const struct values *values, const struct value *value) {
  if (!is_known(value))
    return false;
  return value->metric == M_SHADER_ACTIVE_ESTIMATE ||
         (value->metric == M_BUSY && values_number(values, M_BUSY_SUSPECT) > 0);
}
