#include "sources/linux/zone_names.h"

#include "sources/util/label.h"
#include "sources/util/parse.h"

#include <string.h>

#define DIGITS "0123456789"
#define SEPARATORS "_" DIGITS

/* Does a word of the label begin with one of these? */
static bool has_word(const char *label, const char *const *beginnings) {
  for (const char *word = label; *word; word += strspn(word, SEPARATORS)) {
    for (size_t i = 0; beginnings[i]; i++)
      if (starts_with(word, beginnings[i]))
        return true;
    word += strcspn(word, SEPARATORS);
  }
  return false;
}

enum zone_subject zone_subject(const char *type) {
  char label[LABEL_SIZE];

  label_fold(label, type);

  /* These come first because of types such as gpu-skin-avg-step, and
   * pf53-soc-thermal, which is the regulator that supplies the SoC. */
  if (has_word(label, NAMES("acpitz", "ambient", "axp", "bat", "board", "case",
                            "charg", "chassis", "chg", "disk", "iwlwifi", "ntc",
                            "nvme", "pcb", "pf", "pm", "reg", "skin", "tboard",
                            "thermistor", "wifi", "wlan", "xo")))
    return ZONE_OFF_CHIP;
  if (strstr(label, "gpu") || has_word(label, NAMES("g3d", "gfx", "mali")))
    return ZONE_GPU;
  if (has_word(label, NAMES("npu")))
    return ZONE_NPU;
  if (has_word(label, NAMES("center", "imx", "main", "package", "pkg", "soc")))
    return ZONE_CHIP;
  if (strstr(label, "cpu") ||
      has_word(label, NAMES("a55", "apu", "cls", "cluster", "mpu")))
    return ZONE_CPU;
  return ZONE_UNKNOWN;
}

bool zone_precedes(const char *type, const char *other) {
  int order =
      strverscmp(type + strcspn(type, DIGITS), other + strcspn(other, DIGITS));

  /* The shorter type is the more general one. This also puts Qualcomm's
   * gpu-top-thermal before gpu-bottom-thermal. */
  return order ? order < 0 : strlen(type) < strlen(other);
}
