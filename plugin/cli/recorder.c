#include "plugin/cli/recorder.h"

#include "plugin/cli/transcript.h"

#include "sources/core/file.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { LINKS_MAX = 40 };

enum access_kind { READ = 'r', LIST = 'l', READ_LINK = 'k', ASK = 'a' };

struct access {
  enum access_kind kind;
  const char *path;
  size_t limit;            /* of a READ */
  struct channel *channel; /* of an ASK */
  const char *request;     /* of an ASK */
  struct access *next;
};

/* A statement that is being written. commit() plays it on the copy and writes
 * it to the capture. */
struct draft {
  FILE *file;
  char *text;
  size_t size;
};

static FILE *begin(struct draft *draft) {
  draft->file = open_memstream(&draft->text, &draft->size);
  if (!draft->file)
    abort();
  return draft->file;
}

static void commit(struct recorder *r, struct draft *draft) {
  char error_text[ERROR_TEXT_SIZE];

  if (fclose(draft->file) != 0 ||
      !board_change(r->copy, draft->text, error_text))
    r->incomplete = true;
  else if (r->out)
    fputs(draft->text, r->out);
  free(draft->text);
}

static void write_statement(struct recorder *r, const char *verb,
                            const char *path, const char *word) {
  struct draft draft;

  fputs(verb, begin(&draft));
  transcribe_word(draft.file, path);
  if (word)
    transcribe_word(draft.file, word);
  fputc('\n', draft.file);
  commit(r, &draft);
}

static int perform(struct machine *m, const struct access *a,
                   struct buffer *result) {
  switch (a->kind) {
  case READ:
    return m->read(m, a->path, a->limit, result);
  case LIST:
    return m->list(m, a->path, result);
  case READ_LINK:
    return m->read_link(m, a->path, result);
  default:
    return m->ask(m, a->channel, a->request, result);
  }
}

static bool has_name(const struct buffer *names, const char *name) {
  for (size_t at = 0; at < names->size; at += strlen(names->data + at) + 1)
    if (strcmp(names->data + at, name) == 0)
      return true;
  return false;
}

/* Writes a `verb` statement for each name in `names` that is not in `others`.
 */
static void write_difference(struct recorder *r, const char *verb,
                             const char *dir, const struct buffer *names,
                             const struct buffer *others) {
  char path[PATH_SIZE];

  for (size_t at = 0; at < names->size; at += strlen(names->data + at) + 1)
    if (!has_name(others, names->data + at) &&
        path_join(path, dir, names->data + at))
      write_statement(r, verb, path, NULL);
}

/* An entry that is listed but never read is recorded as an empty directory. */
static void write_content(struct recorder *r, const struct access *a,
                          const struct buffer *now,
                          const struct buffer *before) {
  struct draft draft;

  if (a->kind == LIST) {
    write_difference(r, "remove", a->path, before, now);
    write_difference(r, "dir", a->path, now, before);
  } else if (a->kind == READ_LINK) {
    write_statement(r, "link", a->path, now->data);
  } else {
    transcribe_file(begin(&draft), a->path, now);
    commit(r, &draft);
  }
}

static void record_result(struct recorder *r, const struct access *a, int error,
                          const struct buffer *now) {
  struct buffer before = {0};
  int old_error = perform(&r->copy->machine, a, &before);
  bool absent = error == ENOENT || error == ENOTDIR || error == ESRCH;

  if (absent) {
    if (old_error != ENOENT && old_error != ENOTDIR)
      write_statement(r, "remove", a->path, NULL);

    /* What was recorded as an empty directory has turned out to be a file. */
    if (a->kind == LIST && error == ENOTDIR && !old_error)
      write_statement(r, "file", a->path, NULL);
  } else if (a->kind == READ_LINK && error == EINVAL) {
    if (!old_error) /* it is no longer a link */
      write_statement(r, "remove", a->path, NULL);
  } else if (error) {
    if (error != old_error)
      write_statement(r, "error", a->path, script_error_name(error));
  } else if (old_error || before.size != now->size ||
             memcmp(before.data, now->data, now->size) != 0) {
    if (old_error && a->kind == LIST) {
      write_statement(r, "dir", a->path, NULL);
      perform(&r->copy->machine, a, &before);
    }
    write_content(r, a, now, &before);
  }
  buffer_free(&before);
}

static int compare_keys(const void *a, const void *b) { return strcmp(a, b); }

/* Is this the first access of this kind to this path in the frame? The caller
 * holds the lock. */
static bool is_first(struct recorder *r, const struct access *a, bool mark) {
  char key[PATH_SIZE + 1];

  snprintf(key, sizeof key, "%c%s", a->kind, a->path);
  if (tfind(key, &r->seen, compare_keys))
    return false;

  char *kept = mark ? strdup(key) : NULL;

  if (kept && !tsearch(kept, &r->seen, compare_keys))
    free(kept);
  return true;
}

/* Records an access, unless this frame has it already. The lock is released
 * while the source is read, because that read may hang. */
static void copy_once(struct recorder *r, struct access *a) {
  struct buffer result = {0};

  pthread_mutex_lock(&r->lock);
  if (is_first(r, a, false)) {
    a->next = r->pending;
    r->pending = a;
    pthread_mutex_unlock(&r->lock);

    int error = perform(r->source, a, &result);

    pthread_mutex_lock(&r->lock);
    for (struct access **link = &r->pending; *link; link = &(*link)->next)
      if (*link == a) {
        *link = a->next;
        break;
      }
    if (!error &&
        !(buffer_append(&result, "", 0) &&
          scrub(&r->scrubber, a->path, a->kind == READ_LINK, &result)))
      error = ENOMEM;
    if (is_first(r, a, true))
      record_result(r, a, error, &result);
  }
  pthread_mutex_unlock(&r->lock);
  buffer_free(&result);
}

/* If `real` is a link, copies it and puts its target before `rest`. */
static bool follow(struct recorder *r, const char *real, char rest[PATH_SIZE]) {
  struct access access = {READ_LINK, real};
  struct buffer target = {0};
  char joined[PATH_SIZE];

  copy_once(r, &access);

  bool is_link = perform(&r->copy->machine, &access, &target) == 0;

  if (is_link) {
    path_join(joined, target.data, rest);
    text_copy(rest, PATH_SIZE, joined);
  }
  buffer_free(&target);
  return is_link;
}

/* Records the links along a path, and sets `real` to the path without links. */
static void resolve(struct recorder *r, const char *path, bool follow_last,
                    char real[PATH_SIZE]) {
  char rest[PATH_SIZE];

  real[0] = '\0';
  text_copy(rest, sizeof rest, path);
  for (unsigned links = 0; rest[strspn(rest, "/")] && links < LINKS_MAX;) {
    const char *name = rest + strspn(rest, "/");
    size_t length = strcspn(name, "/");
    size_t parent = strlen(real);
    bool up = length == 2 && starts_with(name, "..");
    bool stay = length == 1 && *name == '.';

    if (up && parent)
      *strrchr(real, '/') = '\0';
    else if (!up && !stay)
      snprintf(real + parent, PATH_SIZE - parent, "/%.*s", (int)length, name);
    memmove(rest, name + length, strlen(name + length) + 1);
    if (!up && !stay && (*rest || follow_last) && follow(r, real, rest)) {
      real[*rest == '/' ? 0 : parent] = '\0';
      links++;
    }
  }
}

static int record(struct machine *m, struct access a, struct buffer *result) {
  struct recorder *r = (struct recorder *)m;
  char real[PATH_SIZE];

  if (a.kind != ASK) {
    resolve(r, a.path, a.kind != READ_LINK, real);
    a.path = real;
  }
  copy_once(r, &a);
  return perform(&r->copy->machine, &a, result);
}

static int record_read(struct machine *m, const char *path, size_t limit,
                       struct buffer *content) {
  return record(m, (struct access){READ, path, limit}, content);
}

static int record_list(struct machine *m, const char *path,
                       struct buffer *names) {
  return record(m, (struct access){LIST, path}, names);
}

static int record_read_link(struct machine *m, const char *path,
                            struct buffer *target) {
  return record(m, (struct access){READ_LINK, path}, target);
}

static int record_ask(struct machine *m, struct channel *channel,
                      const char *request, struct buffer *answer) {
  char path[PATH_SIZE];

  path_join(path, channel->board_dir, request);
  return record(m, (struct access){ASK, path, 0, channel, request}, answer);
}

static double frame_time(struct machine *m) {
  m = &((struct recorder *)m)->copy->machine;
  return m->now(m);
}

bool recorder_init(struct recorder *recorder, struct machine *source,
                   FILE *out) {
  static const char empty[] = BOARD_HEADER "\norigin captured\n";
  char error_text[ERROR_TEXT_SIZE];

  *recorder = (struct recorder){
      .machine = {record_read, record_list, record_read_link, record_ask,
                  frame_time, source->omits_unread_files},
      .source = source,
      .copy = board_parse(empty, sizeof empty - 1, error_text),
      .lock = PTHREAD_MUTEX_INITIALIZER,
      .out = out};
  return recorder->copy != NULL;
}

/* The caller holds the lock. A read that has not returned is written to the
 * file as `block`. The copy gets an error instead, because reads of the copy
 * must not hang. */
static void end_frame(struct recorder *r) {
  for (const struct access *a = r->pending; a; a = a->next) {
    write_statement(r, "error", a->path, "ETIMEDOUT");
    fputs("block", r->out);
    transcribe_word(r->out, a->path);
    fputc('\n', r->out);
  }
  tdestroy(r->seen, free);
  r->seen = NULL;
}

double recorder_next_frame(struct recorder *recorder, double time) {
  char text[32];

  snprintf(text, sizeof text, "%.6f", time);
  time = parse_number(text);
  pthread_mutex_lock(&recorder->lock);
  end_frame(recorder);
  fprintf(recorder->out, "\nframe %s\n", text);
  board_set_time(recorder->copy, time);
  pthread_mutex_unlock(&recorder->lock);
  return time;
}

bool recorder_end(struct recorder *recorder) {
  pthread_mutex_lock(&recorder->lock);
  end_frame(recorder);
  recorder->out = NULL;

  bool complete = !recorder->incomplete;

  pthread_mutex_unlock(&recorder->lock);
  return complete;
}
