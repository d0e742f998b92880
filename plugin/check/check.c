#include "plugin/check/check.h"

#include "plugin/check/choices.h"
#include "plugin/check/judge.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The search reads only small files, so it is done at once or is stuck. */
#define TIMEOUTS_TO_WAIT 10
#define PATIENCE_MIN 2.0 /* seconds */

/* Static, since a thread that is stuck in the kernel may outlive main(). */
static struct survey survey;

PRINTF_LIKE(1) static void print_line(const char *format, ...) {
  char text[3 * MESSAGE_SIZE];
  va_list arguments;

  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  make_printable(text);
  puts(text);
}

static void print_findings(const struct findings *findings) {
  char place[MESSAGE_SIZE];

  for (size_t i = 0; i < findings->count; i++) {
    const struct finding *finding = &findings->item[i];

    place_text(place, finding->place);
    print_line("%s: %s%s", place,
               finding->level == FINDING_NOTE ? "note: " : "",
               finding->problem);
    print_line("  cure: %s", finding->cure);
  }
  if (findings->overflowed)
    print_line("Only the first %d are listed.", FINDINGS_MAX);
  if (findings->count)
    putchar('\n');
}

static void print_gpu(const struct gpu_survey *gpu) {
  const struct device *device = gpu->device;
  char names[MESSAGE_SIZE] = "";

  for (enum group g = G_HEALTH; g < GROUP_COUNT; g++)
    if (gpu->group[g].available)
      add_choice(names, groups[g].name);
  print_line(
      "%s: %s%s%s%s, at %s", device->instance, gpu->model,
      gpu->model[0] ? ", " : "", device->present ? "driver " : "no driver",
      device->present ? device->gpu.driver->name : "", device->gpu.address);
  if (*names)
    print_line("  has sources for %s", names);
  else
    puts(device->selected ? "  sends nothing until it has a driver"
                          : "  is not selected");
}

static void print_summary(const struct config *config) {
  char place[MESSAGE_SIZE];

  place_text(place, config->load->place);
  print_line("%s loads the plugin. It reports every %g s.", place,
             config->interval);
  for (size_t i = 0; i < survey.inventory.count; i++)
    print_gpu(&survey.gpu[i]);
  if (survey.inventory.count == 0)
    puts("No GPU was found, so it sends only the values of host, such as "
         "count-gpus.");
  else
    puts(
        "Nothing was measured; `collectd-gpu show --config` lists the values.");
  putchar('\n');
}

static void print_verdict(const struct setup *setup, size_t problems) {
  if (problems)
    printf("%zu problem%s. ", problems, problems == 1 ? "" : "s");
  else
    fputs("No problems. ", stdout);

  if (setup->board)
    puts("Rights and bridges were judged by what the board records.");
  else if (geteuid() == 0)
    puts("Rights were judged for root, who ran this command.");
  else
    printf("Rights were judged for user %lu, who ran this command.\nIf "
           "collectd runs as root or another user, run it as that user.\n",
           (unsigned long)geteuid());
}

/* A block that is ignored has been reported already, and so has a file that
 * could not be read and may hold the line. */
static void require_plugin(struct config *config) {
  if (!config->load && config->lines == 0 &&
      findings_count(&config->findings, FINDING_FATAL) == 0)
    set_cure(add_finding(&config->findings, FINDING_PROBLEM,
                         (struct place){config->path},
                         "neither this nor any file that it includes loads "
                         "the plugin"),
             "add the line LoadPlugin gpu");
}

int check_run(struct setup *setup) {
  setup_configure(setup);

  struct config *config = setup->config;

  require_plugin(config);

  double patience = TIMEOUTS_TO_WAIT * setup->options.timeout;

  if (survey_run(&survey, setup,
                 patience > PATIENCE_MIN ? patience : PATIENCE_MIN))
    judge_options(setup, &survey);
  else
    set_cure(add_finding(&config->findings, FINDING_PROBLEM,
                         (struct place){config->path},
                         "it was not held against this machine, because a "
                         "driver's file does not answer"),
             "look in the kernel's log; `collectd-gpu explain` names the GPU");

  size_t problems = findings_count(&config->findings, FINDING_PROBLEM);

  print_findings(&config->findings);
  if (problems == 0 && config->load)
    print_summary(config);
  print_verdict(setup, problems);
  if (fflush(stdout) != 0)
    fail(EXIT_FAILURE, "cannot write: %s", strerror(errno));
  return problems || config->findings.overflowed ? EXIT_FAILURE : EXIT_SUCCESS;
}
