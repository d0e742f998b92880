#include "sources/bridge/bridge.h"

#include "sources/core/file.h"
#include "sources/util/errno_text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Wait for only this part of Timeout, so that the reader's other values still
 * reach the collector in time. */
#define SHARE_OF_TIMEOUT 0.75

/* Emits NAN, with the present cause, for the unlabelled metrics that the answer
 * left out. */
static void emit_missing(struct reader_ctx *ctx,
                         const struct bridge_type *type) {
  for (const enum metric *metric = type->metrics; *metric; metric++)
    if (!strchr(catalogue[*metric].name, '*'))
      emit(ctx, *metric, NAN);
}

static bool emit_line(struct reader_ctx *ctx, const struct bridge_type *type,
                      const char *line) {
  char identifier[2 * NAME_SIZE];
  char label[LONG_LABEL_SIZE];
  double number = NAN;

  if (!take_word(&line, identifier, sizeof identifier))
    return false;
  take_number(&line, &number);
  if (!at_end(line))
    return false;
  for (const enum metric *metric = type->metrics; *metric; metric++)
    if (metric_matches(*metric, identifier, label)) {
      emit_labelled(ctx, *metric, *label ? label : NULL, number);
      return true;
    }
  return false;
}

static void emit_answer(struct reader_ctx *ctx, struct bridge *bridge,
                        const struct bridge_type *type) {
  char *text = untracked_content(ctx)->data;
  bool has_bad_line = false;

  bridge->error_text[0] = '\0';
  for (const char *line; (line = next_line(&text));) {
    if (take_text(&line, "! ")) {
      text_copy(bridge->error_text, sizeof bridge->error_text, line);
      reader_log(ctx, LEVEL_WARNING, "%s: %s", type->name, bridge->error_text);
    } else if (*line && !emit_line(ctx, type, line)) {
      has_bad_line = true;
    }
  }
  if (has_bad_line)
    file_reject(ctx, FAULT_MALFORMED, "it printed a line that is not a value");
}

#define NOT_TRUSTED                                                            \
  "not run, because a user other than root and the owner of this plugin "      \
  "could change it"

static void reject(struct reader_ctx *ctx, const struct bridge *bridge,
                   const struct bridge_type *type, int error) {
  switch (error) {
  case ENOENT:
    reader_log(ctx, LEVEL_INFO, "the %s bridge is not installed in %s",
               type->name, ctx->settings->bridge_dir);
    file_reject(ctx, FAULT_NO_BRIDGE, "the bridge is not installed");
    break;
  case EPERM:
    reader_log(ctx, LEVEL_WARNING, "%s: " NOT_TRUSTED ": %s", bridge->program,
               bridge->process.trust_problem);
    file_reject(ctx, FAULT_UNAVAILABLE, NOT_TRUSTED);
    file_silence(ctx);
    break;
  case EINPROGRESS:
    file_reject(ctx, FAULT_BUSY, "it is starting, or slow");
    break;
  case ETIMEDOUT:
    file_reject(ctx, FAULT_IO, "it hangs, and will be restarted");
    break;
  case EPIPE:
    file_reject(ctx, FAULT_IO, "it has exited, and will be restarted");
    break;
  case EPROTO:
    file_reject(ctx, FAULT_MALFORMED, "it printed something without a request");
    break;
  case EFBIG:
    file_reject(ctx, FAULT_TOO_LARGE, "the limit for an answer is 64 KiB");
    break;
  default:
    file_reject(ctx, FAULT_IO, errno_text(error));
  }
}

static int exchange(struct channel *channel, const char *root,
                    const char *request, struct buffer *answer) {
  struct bridge *bridge = (struct bridge *)channel;

  if (bridge->takes_root)
    bridge->command.root = root;
  if (strcmp(request, CHANNEL_EXISTS) == 0)
    return access(bridge->program, X_OK) == 0 ? 0 : errno;
  return bridge_process_ask(&bridge->process, &bridge->command, request,
                            answer);
}

static int ask(struct reader_ctx *ctx, struct bridge *bridge,
               const struct bridge_type *type, const char *argument,
               const char *request) {
  path_join(bridge->program, ctx->settings->bridge_dir, type->name);
  bridge->command = (struct bridge_command){
      .program = bridge->program,
      .address = ctx->gpu->address,
      .argument = argument,
      .wait_seconds =
          type->slow ? BRIDGE_HANG_SECONDS : SHARE_OF_TIMEOUT * ctx->timeout};
  bridge->takes_root = type->takes_root;
  bridge->channel.exchange = exchange;
  path_format(bridge->channel.board_dir, "/bridges/%s/%s", type->name,
              ctx->gpu->address);
  return channel_ask(ctx, &bridge->channel, bridge->program, request);
}

void bridge_emit(struct reader_ctx *ctx, struct bridge *bridge,
                 const struct bridge_type *type, const char *argument,
                 const char *request) {
  int error = ask(ctx, bridge, type, argument, request);

  /* If it gave a reason and then exited, that reason is in the log already. */
  bool explained_exit = error == EPIPE && bridge->error_text[0];

  if (error && !explained_exit)
    reject(ctx, bridge, type, error);
  else
    file_reject(ctx, FAULT_NONE, NULL);
  if (!error)
    emit_answer(ctx, bridge, type);
  if ((!error || explained_exit) && bridge->error_text[0])
    with_cause(
        ctx,
        (struct cause){FAULT_UNAVAILABLE, bridge->program, bridge->error_text},
        NAN);
  emit_missing(ctx, type);
}

bool bridge_exists(struct reader_ctx *ctx, struct bridge *bridge,
                   const struct bridge_type *type, const char *argument) {
  int error = ask(ctx, bridge, type, argument, CHANNEL_EXISTS);

  if (error)
    reject(ctx, bridge, type, error);
  return !error;
}

void bridge_emit_waking(struct reader_ctx *ctx, struct bridge *bridge,
                        const struct bridge_type *type, const char *argument,
                        const char *request) {
  if (!touch_refusal(ctx)) {
    bridge_emit(ctx, bridge, type, argument, request);
    return;
  }
  bridge_stop(bridge);
  take_cause(ctx); /* the caller may have asked may_touch() */

  /* Sleep counts as 0 only if the bridge could give values when awake. */
  if (touch_refusal(ctx) != FAULT_ASLEEP ||
      bridge_exists(ctx, bridge, type, argument))
    may_touch(ctx); /* sets the cause */
  emit_missing(ctx, type);
}

bool bridge_gave(const struct bridge_type *type, const struct value *value) {
  const char *origin = value->cause.origin;
  const char *slash = origin ? strrchr(origin, '/') : NULL;

  return !slash || strcmp(slash + 1, type->name) == 0;
}

void bridge_stop(struct bridge *bridge) {
  bridge_process_stop(&bridge->process);
}
