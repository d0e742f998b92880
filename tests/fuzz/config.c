/* The text of a collectd.conf, through to the plugin's options. */
#include "plugin/check/config.h"
#include "plugin/check/apply.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  static const char seed[] =
      "Interval \"5\" # a\nAutoLoadPlugin yes\r\nTimeout 0x2\nColect on\n"
      "<LoadPlugin gpu>\n Interval .5e+1\n Skip a\n</LoadPlugin>\n"
      "<Plugin \"gpu\">\n Device \"/^a+$/\" \\\n \"a\\\"\\\n b\\\r\n c\"\n"
      " Alias 1.2.3.4:80 b\n Clock [::1]:9\n Collect fan ecd\n"
      " <Timeout -1.5>\n </Timeout>\n</Plugin>\n<Plugin gup>\n</Plugin>\n";

  add_seed(*argc, *argv, seed, sizeof seed - 1);
  return 0;
}

static void check_findings(const struct findings *findings, unsigned lines) {
  for (size_t i = 0; i < findings->count; i++) {
    const struct finding *finding = &findings->item[i];

    assert(finding->problem[0] && finding->cure[0]);
    assert(finding->place.line >= 1 && finding->place.line <= lines);
    assert(i == 0 || finding[-1].place.line <= finding->place.line);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static struct options options;
  struct config config = {0};
  char *text = allocated(calloc(1, size + 1));
  unsigned lines = 1;

  memcpy(text, data, size);
  for (size_t i = 0; i < size; i++)
    lines += text[i] == '\n';
  parse_config("file", text, size, &config.files.items, &config.findings);
  config_interpret(&config);
  assert(config.interval > 0);

  memset(&options, 0, sizeof options);
  options_init(&options);
  for (size_t i = 0; i < config.lines; i++)
    if (!apply_line(&options, config.line[i].item, &config.findings))
      assert(config.findings.count > 0);

  /* A line that is refused must leave nothing behind. */
  assert(options.timeout > 0 && options.sample_interval > 0);
  for (size_t i = 0; i < options.selectors; i++)
    selector_matches(options.selector[i], "0000:03:00.0");
  check_findings(&config.findings, lines);

  options_free(&options);
  items_free(&config.files.items);
  findings_free(&config.findings);
  free(config.line);
  free(text);
  return 0;
}
