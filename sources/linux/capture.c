/* The kernel's own text files that describe the hardware, and name no person.
 */
#include "sources/core/capture_rule.h"
#include "sources/linux/identity.h"
#include "sources/linux/kernel_log.h"
#include "sources/linux/resets.h"

#include <string.h>

/* The other lines of a fleet's own image may name its owner. */
static void rewrite_os_release(struct capture_file *file) {
  for (const char *line; (line = strsep(&file->text, "\n"));)
    if (starts_with(line, "ID=") || starts_with(line, "VERSION_ID="))
      fprintf(file->out, "%s\n", line);
}

CAPTURE_RULE(os_release, OS_RELEASE, rewrite_os_release);

CAPTURE_PUBLIC(files, "/sys/class/thermal/*/type", "*/hwmon[0-9]*/name",
               "*/hwmon[0-9]*/label", "*/hwmon[0-9]*/*_label", "*/of_node/*",
               "*/devfreq/*/governor", "*/stats/time_in_state_ms",
               "/proc/meminfo", "/proc/buddyinfo", "/proc/sys/kernel/osrelease",
               "/proc/device-tree/compatible", "/proc/device-tree/model",
               "/sys/firmware/devicetree/base/compatible",
               "/sys/firmware/devicetree/base/model", "*/dmi/id/product_name",
               "*/dmi/id/board_name", "/sys/bus/pci/drivers/*/*/uevent",
               "/sys/bus/event_source/devices/*/events/*",
               "/sys/bus/event_source/devices/*/format/*");

/* Of the kernel's log, only the lines that tell of a reset are kept. Each ends
 * where its pattern does, because a process's name may follow. */
static void keep_resets(struct capture_file *file) {
  struct log_record record;
  struct log_match match;

  for (const char *line; (line = next_line(&file->text));)
    if (kernel_log_parse(line, &record) &&
        !isnan(reset_line_find(NULL, record.text, &match)))
      fprintf(file->out, "%.*s\n", (int)(match.end - line), line);
}

CAPTURE_RULE(kernel_log, KERNEL_LOG, keep_resets);
