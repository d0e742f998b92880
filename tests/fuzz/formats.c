/* The parsers that no board's files lead to: every revision of gpu_metrics, a
 * PMU's events, a PVA's statistics, and the names of scripts and containers.
 * Each input goes to all of them. */
#include "sources/amd/formats.h"
#include "sources/amd/gpu_metrics.h"
#include "sources/clients/container_formats.h"
#include "sources/clients/container_name.h"
#include "sources/clients/script_name.h"
#include "sources/tegra/formats.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

enum { TABLE_SIZE = 4096, FORMAT_LAST = 3, CONTENT_LAST = 9 };

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  static const char *const texts[] = {
      "event=0x7,instance=0x46,umask=0x2\n",
      "config:0-7,32-35\n",
      "{\"Config\":{\"Labels\":{\"a\":\"\\\"\"}},\"Name\":\"/"
      "k8s_a_b-x2k8p_c_d_0\"}",
      "{\"annotations\":{\"io.kubernetes.cri.container-name\":\"a\","
      "\"io.kubernetes.cri.sandbox-name\":\"b-7d9c6b5f4d-x2k8p\","
      "\"io.kubernetes.cri.sandbox-namespace\":\"c\"}}",
      "7 (a) S 6 5\n",
      "100\n900\n8000\n1050\n",
      "CPU0 CPU1\n102: 0 3 LIC 51 Level soctherm_edp\n"};
  static const char cmdlines[][32] = {"python3\0-uW\0a\0-m\0b",
                                      "java\0-cp\0a\0-jar\0b",
                                      "conmon\0-n\0k8s_a_b_c_d_0"};
  uint8_t table[TABLE_SIZE] = {TABLE_SIZE & 0xff, TABLE_SIZE >> 8, 0, 0, 1};

  for (size_t i = 0; i < COUNT_OF(texts); i++)
    add_seed(*argc, *argv, texts[i], strlen(texts[i]));
  for (size_t i = 0; i < COUNT_OF(cmdlines); i++)
    add_seed(*argc, *argv, cmdlines[i], sizeof cmdlines[i]);
  for (table[2] = 1; table[2] <= FORMAT_LAST; table[2]++)
    for (table[3] = 0; table[3] <= CONTENT_LAST; table[3]++)
      add_seed(*argc, *argv, table, sizeof table);
  return 0;
}

static void decode(const uint8_t *data, size_t size) {
  static double (*const figures[])(const struct gpu_metrics *) = {
      table_busy,         table_video_busy,   table_core_clock,
      table_memory_clock, table_socket_watts, table_graphics_watts,
      table_link_speed};
  static struct gpu_metrics table;

  if (gpu_metrics_decode(data, size, &table) != TABLE_DECODED)
    return;
  for (size_t field = 0; field < FIELD_COUNT; field++)
    assert(table.count[field] <= ELEMENTS_MAX);
  for (size_t i = 0; i < COUNT_OF(figures); i++)
    assert(!(figures[i](&table) < 0));
}

static void find_names(const uint8_t *data, size_t size) {
  struct buffer text = {0};
  char name[NAME_SIZE] = "";

  buffer_append(&text, data, size);
  if (script_name_parse(&text, name))
    assert(name[0] && !strchr(name, '/'));
  container_parse_conmon(&text, name);
  container_parse_config(text.data, name);
  assert(strlen(name) < NAME_SIZE - 1);
  stat_parent(text.data);
  buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = strndup((const char *)data, size);
  const char *cursor = text;
  struct pva_window window;
  struct pmu_term term;
  uint64_t config = 0;

  decode(data, size);
  find_names(data, size);
  while (*cursor && take_pmu_term(&cursor, &term))
    assert(strlen(term.name) < sizeof term.name);
  if (encode_pmu_term(text, 1, &config))
    assert(__builtin_popcountll(config) == 1);
  if (parse_pva_stats(text, &window))
    assert(window.percent >= 0);
  free(text);

  double total;

  text = strndup((const char *)data, size);
  if (parse_interrupts(text, "soctherm_edp", &total))
    assert(!(total < 0));
  free(text);
  return 0;
}
