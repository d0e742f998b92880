/* The functions of file.h that return an errno and record no failure. */
#include "sources/core/file.h"

#include "sources/core/context_private.h"

struct buffer *untracked_content(struct reader_ctx *ctx) {
  return &context_of(ctx)->content;
}

int untracked_read(struct reader_ctx *ctx, const char *path, size_t limit) {
  struct context *c = context_of(ctx);

  c->content.size = 0;
  return c->machine->read(c->machine, path, limit, &c->content);
}

int untracked_read_link(struct reader_ctx *ctx, const char *path) {
  struct context *c = context_of(ctx);

  c->content.size = 0;
  return c->machine->read_link(c->machine, path, &c->content);
}

int untracked_list(struct reader_ctx *ctx, const char *path,
                   struct buffer *names) {
  struct machine *machine = context_of(ctx)->machine;

  names->size = 0;
  return machine->list(machine, path, names);
}

const char *untracked_keep_path(struct reader_ctx *ctx, const char *path,
                                size_t limit) {
  struct file_table *files = &context_of(ctx)->files;
  const struct file_status *file =
      files->count < limit ? file_table_find(files, path) : NULL;

  return file ? file->path : NULL;
}

int untracked_ask(struct reader_ctx *ctx, struct channel *channel,
                  const char *request) {
  struct context *c = context_of(ctx);

  c->content.size = 0;
  return c->machine->ask(c->machine, channel, request, &c->content);
}

int channel_ask(struct reader_ctx *ctx, struct channel *channel,
                const char *origin, const char *request) {
  struct context *c = context_of(ctx);

  c->file = file_table_find(&c->files, origin);
  return untracked_ask(ctx, channel, request);
}
