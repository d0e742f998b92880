#include "sources/bridge/bridge.h"

#include "sources/core/file.h"

#include <errno.h>
#include <string.h>

/* Leaves the collector time to take the rest of the reader's values. */
#define SHARE_OF_TIMEOUT 0.75

/* Gives each unlabelled metric that the answer left out the present cause. */
static void emit_missing(struct probe *p, const struct bridge_type *type) {
  for (const enum metric *metric = type->gives; *metric; metric++)
    if (!strchr(catalogue[*metric].name, '*'))
      emit(p, *metric, NAN);
}

static bool emit_line(struct probe *p, const struct bridge_type *type,
                      const char *line) {
  char identifier[2 * NAME_SIZE];
  char label[LABEL_SIZE];
  double number = NAN;

  if (!take_word(&line, identifier, sizeof identifier))
    return false;
  take_number(&line, &number);
  if (!at_end(line))
    return false;
  for (const enum metric *metric = type->gives; *metric; metric++)
    if (metric_matches(*metric, identifier, label)) {
      emit_labelled(p, *metric, *label ? label : NULL, number);
      return true;
    }
  return false;
}

static void emit_answer(struct probe *p, struct bridge *bridge,
                        const struct bridge_type *type) {
  char *text = p->content.data;
  bool garbled = false;

  bridge->complaint[0] = '\0';
  for (const char *line; (line = next_line(&text));) {
    if (take_text(&line, "! ")) {
      text_copy(bridge->complaint, sizeof bridge->complaint, line);
      note(p, NOTE_WARNING, "%s: %s", type->name, bridge->complaint);
    } else if (*line && !emit_line(p, type, line)) {
      garbled = true;
    }
  }
  if (garbled)
    file_reject(p, FAULT_MALFORMED, "it printed a line that is no value");
}

static void reject(struct probe *p, const struct bridge_type *type, int error) {
  switch (error) {
  case ENOENT:
    note(p, NOTE_INFO, "the %s bridge is not installed in %s", type->name,
         p->settings->bridge_dir);
    file_reject(p, FAULT_ABSENT, "the bridge is not installed");
    break;
  case EINPROGRESS:
    file_reject(p, FAULT_BUSY, "it is starting, or slow");
    break;
  case ETIMEDOUT:
    file_reject(p, FAULT_IO, "it hangs, and will be restarted");
    break;
  case EPIPE:
    file_reject(p, FAULT_IO, "it has exited, and will be restarted");
    break;
  case EPROTO:
    file_reject(p, FAULT_MALFORMED, "it printed what was not asked for");
    break;
  case EFBIG:
    file_reject(p, FAULT_TOO_LARGE, "the limit for an answer is 64 KiB");
    break;
  default:
    file_reject(p, FAULT_IO, strerror(error));
  }
}

void bridge_emit(struct probe *p, struct bridge *bridge,
                 const struct bridge_type *type, const char *argument,
                 const char *request) {
  path_join(bridge->program, p->settings->bridge_dir, type->name);
  bridge->command = (struct bridge_command){
      .name = type->name,
      .program = bridge->program,
      .address = p->gpu->address,
      .argument = argument,
      .patience =
          type->slow ? BRIDGE_HANG_SECONDS : SHARE_OF_TIMEOUT * p->timeout};
  p->entry = ledger_entry(&p->ledger, bridge->program);
  p->content.size = 0;

  int error = p->machine->ask(p->machine, bridge, request, &p->content);

  /* One that said why and then left needs no second line in the log. */
  bool gave_up = error == EPIPE && bridge->complaint[0];

  if (error && !gave_up)
    reject(p, type, error);
  else
    file_reject(p, FAULT_NONE, NULL);
  if (!error)
    emit_answer(p, bridge, type);
  if ((!error || gave_up) && bridge->complaint[0])
    probe_blame(
        p, (struct cause){FAULT_WITHHELD, bridge->program, bridge->complaint});
  emit_missing(p, type);
}

void bridge_emit_waking(struct probe *p, struct bridge *bridge,
                        const struct bridge_type *type, const char *argument,
                        const char *request) {
  if (may_touch(p)) {
    bridge_emit(p, bridge, type, argument, request);
  } else {
    bridge_stop(bridge);
    emit_missing(p, type);
  }
}

void bridge_stop(struct bridge *bridge) {
  bridge_process_stop(&bridge->process);
}
