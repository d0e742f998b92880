#include "plugin/cli/recorder.h"

#include "plugin/cli/transcript.h"

#include "sources/core/file.h"

#include <errno.h>
#include <fnmatch.h>
#include <poll.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { LINKS_MAX = 40, QUIET_MS = 10, SETTLE_SECONDS_MAX = 10 };

enum access_kind { READ = 'r', LIST = 'l', READ_LINK = 'k', ASK = 'a' };

struct access {
  enum access_kind kind;
  const char *path;        /* without links, once they are resolved */
  size_t limit;            /* of a READ */
  struct channel *channel; /* of an ASK */
  const char *request;     /* of an ASK */
  const char *requested;   /* the path that the reader gave */
  const char *device;      /* see recording_note() */
  double started;
  struct access *next;
};

/* Plays the statement on the copy, and adds it to the recording under `path`.
 */
static void commit(struct recorder *r, struct draft *draft, const char *path) {
  char error_text[ERROR_TEXT_SIZE];

  if (fclose(draft->file) == 0 &&
      board_change(r->copy, draft->text, error_text)) {
    recording_add(&r->recording, path, draft->text);
  } else {
    r->incomplete = true;
    free(draft->text);
  }
}

static void write_statement(struct recorder *r, const char *verb,
                            const char *path, const char *word) {
  struct draft draft;

  transcribe_statement(draft_begin(&draft), verb, path, word);
  commit(r, &draft, path);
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

static int compare_keys(const void *a, const void *b) { return strcmp(a, b); }

static void free_nothing(void *name) { (void)name; }

/* Writes a `verb` statement for each name that is in `names` but not in
 * `others`. */
static void write_difference(struct recorder *r, const char *verb,
                             const char *dir, const struct buffer *names,
                             const struct buffer *others) {
  bool lists_devices = fnmatch("/sys/class/*", dir, FNM_PATHNAME) == 0;
  void *known = NULL;
  char path[PATH_SIZE];
  struct draft draft;

  for (size_t at = 0; at < others->size; at += strlen(others->data + at) + 1)
    r->incomplete |= !tsearch(others->data + at, &known, compare_keys);
  for (size_t at = 0; at < names->size; at += strlen(names->data + at) + 1)
    if (!tfind(names->data + at, &known, compare_keys) &&
        path_join(path, dir, names->data + at)) {
      transcribe_statement(draft_begin(&draft), verb, path, NULL);
      commit(r, &draft, lists_devices ? path : NULL);
    }
  tdestroy(known, free_nothing);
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
    transcribe_file(draft_begin(&draft), a->path, now);
    commit(r, &draft, a->path);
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
    recording_note(&r->recording, a->device ? a->device : a->path, NULL);
    if (error != old_error)
      write_statement(r, "error", a->path, script_error_name(error));
  } else if (old_error || before.size != now->size ||
             (now->size && memcmp(before.data, now->data, now->size) != 0)) {
    if (old_error && a->kind == LIST) {
      write_statement(r, "dir", a->path, NULL);
      perform(&r->copy->machine, a, &before);
    }
    write_content(r, a, now, &before);
  }
  buffer_free(&before);
}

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

static bool scrub(struct scrubber *scrubber, const struct access *a,
                  struct buffer *result) {
  struct scrub_paths paths = {a->requested, a->path};

  if (a->kind == READ)
    return scrub_file(scrubber, paths, result);
  if (a->kind == READ_LINK)
    return scrub_link(scrubber, paths, result);
  if (a->kind == LIST)
    scrub_names(scrubber, a->path, result);
  return a->kind != ASK || scrub_answer(scrubber, paths, result);
}

/* Records an access, unless this frame has it already. The lock is released
 * while the source is read, because that read may hang. */
static void copy_once(struct recorder *r, struct access *a) {
  struct buffer result = {0};

  pthread_mutex_lock(&r->lock);
  recording_note(&r->recording, a->path, a->device);
  r->accesses++;
  if (is_first(r, a, false)) {
    a->started = monotonic_seconds();
    a->next = r->pending;
    r->pending = a;
    pthread_mutex_unlock(&r->lock);

    int error = perform(r->source, a, &result);

    if (!error && a->kind == LIST)
      scrub_unused_links(r->source, a->path, &result);
    pthread_mutex_lock(&r->lock);
    for (struct access **link = &r->pending; *link; link = &(*link)->next)
      if (*link == a) {
        *link = a->next;
        break;
      }
    if (!error &&
        !(buffer_append(&result, "", 0) && scrub(&r->scrubber, a, &result)))
      error = ENOMEM;
    if (!error && a->device && scrub_keeps_sensor(result.data))
      recording_note(&r->recording, a->device, NULL);
    if (is_first(r, a, true))
      record_result(r, a, error, &result);
  }
  pthread_mutex_unlock(&r->lock);
  buffer_free(&result);
}

/* If `real` is a link, copies it and puts its target before `rest`. A link
 * outside sysfs could name a private directory, so it is recorded as the file
 * that it leads to. */
static bool follow(struct recorder *r, const struct access *a, const char *real,
                   char rest[PATH_SIZE]) {
  struct access access = {READ_LINK, real, .requested = real,
                          .device = a->device};
  struct buffer target = {0};
  char joined[PATH_SIZE];

  if (!starts_with(real, "/sys/"))
    return false;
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
static void resolve(struct recorder *r, const struct access *a,
                    char real[PATH_SIZE]) {
  bool follow_last = a->kind != READ_LINK;
  char rest[PATH_SIZE];

  real[0] = '\0';
  text_copy(rest, sizeof rest, a->path);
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
    if (!up && !stay && (*rest || follow_last) && follow(r, a, real, rest)) {
      real[*rest == '/' ? 0 : parent] = '\0';
      links++;
    }
  }
}

/* For an access to /sys/class/CLASS/DEVICE/..., sets `device` to that
 * directory. Returns it if the access only asks what the device is. Any other
 * access marks the device as used. */
static const char *identified_device(struct recorder *r, const struct access *a,
                                     char device[PATH_SIZE]) {
  int length = 0;

  sscanf(a->path, "/sys/class/%*[^/]/%*[^/]%n", &length);
  if (length == 0)
    return NULL;
  path_format(device, "%.*s", length, a->path);
  if (a->kind == READ &&
      name_index(NAMES("/name", "/type"), a->path + length) >= 0)
    return device;
  pthread_mutex_lock(&r->lock);
  recording_note(&r->recording, device, NULL);
  pthread_mutex_unlock(&r->lock);
  return NULL;
}

static int record(struct machine *m, struct access a, struct buffer *result) {
  struct recorder *r = (struct recorder *)m;
  char device[PATH_SIZE];
  char real[PATH_SIZE];

  a.requested = a.path;
  a.device = identified_device(r, &a, device);
  if (a.kind != ASK) {
    resolve(r, &a, real);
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
                   double timeout) {
  *recorder = (struct recorder){
      .machine = {record_read, record_list, record_read_link, record_ask,
                  frame_time, source->omits_unread_files},
      .source = source,
      .copy = board_create_empty(),
      .lock = PTHREAD_MUTEX_INITIALIZER,
      .timeout = timeout};
  return recorder->copy != NULL;
}

static bool is_overdue(const struct recorder *r, const struct access *a) {
  return monotonic_seconds() - a->started >= r->timeout;
}

void recorder_settle(struct recorder *r) {
  double deadline = monotonic_seconds() + r->timeout + SETTLE_SECONDS_MAX;

  pthread_mutex_lock(&r->lock);
  for (bool busy = true; busy && monotonic_seconds() < deadline;) {
    size_t accesses = r->accesses;

    pthread_mutex_unlock(&r->lock);
    poll(NULL, 0, QUIET_MS);
    pthread_mutex_lock(&r->lock);
    busy = r->accesses != accesses;
    for (const struct access *a = r->pending; a; a = a->next)
      busy |= !is_overdue(r, a);
  }
  pthread_mutex_unlock(&r->lock);
}

/* The caller holds the lock. A read that is overdue is recorded as `block`. The
 * copy gets an error instead, because reads of the copy must not hang. */
static void end_frame(struct recorder *r) {
  struct draft draft;

  for (const struct access *a = r->pending; a; a = a->next)
    if (is_overdue(r, a)) {
      recording_note(&r->recording, a->device ? a->device : a->path, NULL);
      write_statement(r, "error", a->path, "ETIMEDOUT");
      transcribe_statement(draft_begin(&draft), "block", a->path, NULL);
      fclose(draft.file);
      recording_add(&r->recording, NULL, draft.text);
    }
  tdestroy(r->seen, free);
  r->seen = NULL;
}

double recorder_next_frame(struct recorder *recorder, double time) {
  struct draft draft;
  char text[32];

  snprintf(text, sizeof text, "%.6f", time);
  time = parse_number(text);
  pthread_mutex_lock(&recorder->lock);
  end_frame(recorder);
  fprintf(draft_begin(&draft), "\nframe %s\n", text);
  commit(recorder, &draft, NULL);
  board_set_time(recorder->copy, time);
  pthread_mutex_unlock(&recorder->lock);
  return time;
}

bool recorder_end(struct recorder *recorder, FILE *out, struct buffer *hidden) {
  pthread_mutex_lock(&recorder->lock);
  end_frame(recorder);

  bool complete =
      recording_write(&recorder->recording, out) && !recorder->incomplete;

  *hidden = recorder->scrubber.unknown;
  recorder->scrubber.unknown = (struct buffer){0};
  pthread_mutex_unlock(&recorder->lock);
  return complete;
}
