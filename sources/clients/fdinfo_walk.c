#include "sources/clients/fdinfo_walk.h"

#include "sources/linux/open_device.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { DRM_MINOR_MAX = (1 << 20) - 1 };

/* The share of Timeout for searches that can wait. A report may have to wait
 * for a sample's round as well as its own. */
#define SEARCH_SHARE 0.25

bool drm_node_minor(const char *name, unsigned *minor) {
  uint64_t number;

  if (!(take_text(&name, "card") || take_text(&name, "renderD")) ||
      !take_u64(&name, &number) || *name || number > DRM_MINOR_MAX)
    return false;
  *minor = (unsigned)number;
  return true;
}

/* The link of a process in a chroot begins with that root. */
bool drm_link_minor(const char *target, unsigned *minor) {
  const char *node = strstr(target, DRM_NODE_DIR);

  return node && drm_node_minor(node + strlen(DRM_NODE_DIR), minor);
}

/* ENOENT if the descriptor is not open on a DRM node. */
static int read_minor(struct reader_ctx *ctx, unsigned pid, unsigned fd,
                      unsigned *minor) {
  char path[PATH_SIZE];

  path_format(path, "/proc/%u/fd/%u", pid, fd);

  int error = untracked_read_link(ctx, path);

  /* The kernel cannot print a path longer than a page; no node has one. */
  if (error == ENOENT || error == ENAMETOOLONG)
    return ENOENT;
  if (error)
    return proc_is_gone(ctx, pid) ? ENOENT : error;
  return drm_link_minor(untracked_content(ctx)->data, minor) ? 0 : ENOENT;
}

static bool is_closed(struct reader_ctx *ctx,
                      const struct descriptor *descriptor) {
  unsigned minor = descriptor->named_minor;

  return read_minor(ctx, descriptor->pid, descriptor->fd, &minor) == ENOENT ||
         minor != descriptor->named_minor;
}

static int compare(unsigned a, unsigned b) { return (a > b) - (a < b); }

static int process_order(const void *a, const void *b) {
  return compare(((const struct process *)a)->pid,
                 ((const struct process *)b)->pid);
}

static int descriptor_order(const void *left, const void *right) {
  const struct descriptor *a = left;
  const struct descriptor *b = right;

  return a->pid == b->pid ? compare(a->fd, b->fd) : compare(b->pid, a->pid);
}

/* Looks among the first `sorted` processes. */
static struct process *find_process(struct walk *walk, size_t sorted,
                                    unsigned pid) {
  struct process key = {.pid = pid};

  return sorted
             ? bsearch(&key, walk->process, sorted, sizeof key, process_order)
             : NULL;
}

static struct process *add_process(struct walk *walk, unsigned pid) {
  struct process *process = array_grow(
      walk->process, walk->processes, &walk->process_capacity, sizeof *process);

  if (!process)
    return NULL;
  walk->process = process;
  process += walk->processes++;
  *process = (struct process){.pid = pid,
                              .born = walk->round,
                              .searched = walk->round - 1,
                              .due = DUE_AS_NEW};
  return process;
}

/* A young process is due at the ages of 1, 3 and 7 rounds, unless the kernel's
 * list shows that it has opened nothing. */
static bool is_due_again(const struct walk *walk,
                         const struct process *process) {
  unsigned age = walk->round - process->born;

  return (walk->list != LIST_MATCHED && age < WALK_YOUTH &&
          (age & (age + 1)) == 0) ||
         process->pid % WALK_ROTATION == walk->round % WALK_ROTATION;
}

static int list_processes(struct reader_ctx *ctx, struct walk *walk) {
  int error = untracked_list(ctx, "/proc", &walk->names);
  size_t known = walk->processes;
  size_t offset = 0;
  size_t kept = 0;

  if (error)
    return error;
  for (unsigned pid; proc_next_number(&walk->names, &offset, &pid);) {
    struct process *process = find_process(walk, known, pid);

    if (process || (process = add_process(walk, pid))) {
      process->listed = walk->round;
      if (!process->due && is_due_again(walk, process))
        process->due = DUE_AGAIN;
    } else {
      error = ENOMEM;
    }
  }
  if (walk->processes > known)
    qsort(walk->process, walk->processes, sizeof *walk->process, process_order);
  for (size_t i = 0; i < walk->processes; i++)
    if (walk->process[i].listed == walk->round)
      walk->process[kept++] = walk->process[i];
  walk->processes = kept;
  return error;
}

/* A process that has closed one descriptor may have opened another. */
static void drop_closed(struct reader_ctx *ctx, struct walk *walk) {
  size_t kept = 0;

  for (size_t i = 0; i < walk->descriptors; i++) {
    struct descriptor *descriptor = &walk->descriptor[i];
    struct process *process =
        find_process(walk, walk->processes, descriptor->pid);

    if (process && !is_closed(ctx, descriptor)) {
      walk->descriptor[kept++] = *descriptor;
    } else if (process) {
      process->born = walk->round;
      process->due = DUE_AS_CLIENT;
    }
  }
  walk->descriptors = kept;
}

static void mark_expected(struct walk *walk) {
  const unsigned *pid = (const void *)walk->expected.data;

  for (size_t i = 0; i < walk->expected.size / sizeof *pid; i++) {
    struct process *process = find_process(walk, walk->processes, pid[i]);

    if (process)
      process->due = DUE_AS_CLIENT;
  }
}

/* Adds it, unless it is among the first `sorted` descriptors. */
static int remember(struct reader_ctx *ctx, struct walk *walk, size_t sorted,
                    const struct descriptor *found) {
  if (sorted &&
      bsearch(found, walk->descriptor, sorted, sizeof *found, descriptor_order))
    return 0;
  if (walk->descriptors == WALK_DESCRIPTORS_MAX)
    return E2BIG;

  struct descriptor *all = array_grow(walk->descriptor, walk->descriptors,
                                      &walk->descriptor_capacity, sizeof *all);

  if (!all)
    return ENOMEM;
  walk->descriptor = all;

  struct descriptor *added = &all[walk->descriptors++];

  *added = *found;
  if (!open_device_minor(ctx, added->pid, added->fd, &added->minor))
    added->minor = added->named_minor;
  return 0;
}

static int search(struct reader_ctx *ctx, struct walk *walk, size_t sorted,
                  struct process *process, const char *path) {
  struct descriptor found = {.pid = process->pid,
                             .newborn = process->searched == walk->round - 1};
  size_t offset = 0;
  int error = untracked_list(ctx, path, &walk->names);

  if (error)
    return proc_is_gone(ctx, found.pid) ? 0 : error;
  while (proc_next_number(&walk->names, &offset, &found.fd)) {
    error = read_minor(ctx, found.pid, found.fd, &found.named_minor);
    if (!error)
      error = remember(ctx, walk, sorted, &found);
    if (error && error != ENOENT)
      return error;
  }
  process->searched = walk->round;
  return 0;
}

/* Hidden processes are searched again in each round, but only until one of them
 * fails again. Without root, nearly all processes are hidden.
 *
 * A new process cannot wait unless the kernel's list would show it as a client:
 * a sum without it might be false. */
static struct cause search_due(struct reader_ctx *ctx, struct walk *walk) {
  size_t known = walk->descriptors;
  size_t first = walk->resume_at;
  enum due urgent = walk->list == LIST_UNMATCHED ? DUE_AS_NEW : DUE_AS_CLIENT;
  double deadline = reader_now(ctx) + SEARCH_SHARE * ctx->timeout;
  bool late = false;
  struct cause cause = {0};

  walk->hidden = cause;
  walk->unfinished = false;
  walk->resume_at = 0;
  for (size_t i = 0; i < walk->processes && !cause.fault; i++) {
    size_t at = (first + i) % walk->processes;
    struct process *process = &walk->process[at];
    bool retry = process->hidden && !walk->hidden.fault;
    char path[PATH_SIZE];

    if (!process->due && !retry)
      continue;
    if (!late && reader_now(ctx) > deadline) {
      late = true;
      walk->resume_at = at;
    }
    if (late && process->due < urgent && !retry) {
      walk->unfinished |= process->due == DUE_AS_NEW;
      continue;
    }
    path_format(path, "/proc/%u/fd", process->pid);

    int error = search(ctx, walk, known, process, path);

    process->due = NOT_DUE;
    process->hidden = error != 0;
    if (error == E2BIG)
      cause = (struct cause){FAULT_TOO_LARGE, "/proc",
                             "the limit is 16384 descriptors on DRM nodes"};
    else if (!walk->hidden.fault)
      walk->hidden = proc_error(ctx, error, path);
  }
  if (walk->descriptors > known)
    qsort(walk->descriptor, walk->descriptors, sizeof *walk->descriptor,
          descriptor_order);
  return cause;
}

void walk_expect(struct walk *walk, unsigned pid) {
  buffer_append(&walk->expected, &pid, sizeof pid);
}

/* A process can move a client to another descriptor without changing the
 * kernel's list. */
static bool may_rest(struct reader_ctx *ctx, const struct walk *walk) {
  bool rest = walk->list == LIST_MATCHED && !walk->unfinished &&
              reader_now(ctx) < walk->rest_until;

  for (size_t i = 0; rest && i < walk->descriptors; i++)
    rest = !is_closed(ctx, &walk->descriptor[i]);
  return rest;
}

void walk_round(struct reader_ctx *ctx, struct walk *walk) {
  for (size_t i = 0; i < walk->descriptors; i++)
    walk->descriptor[i].newborn = false;
  if (may_rest(ctx, walk))
    return;
  walk->rest_until = reader_now(ctx) + WALK_REST_SECONDS;
  walk->round++;
  walk->outcome = proc_check_view(ctx);
  if (!walk->outcome.fault)
    walk->outcome = proc_error(ctx, list_processes(ctx, walk), "/proc");
  if (!walk->outcome.fault) {
    drop_closed(ctx, walk);
    mark_expected(walk);
    walk->outcome = search_due(ctx, walk);
  }
  walk->expected.size = 0;
}

struct cause walk_read(struct reader_ctx *ctx,
                       const struct descriptor *descriptor,
                       struct fdinfo *info) {
  char path[PATH_SIZE];

  path_format(path, "/proc/%u/fdinfo/%u", descriptor->pid, descriptor->fd);

  int error = proc_read(ctx, path);
  const char *problem =
      error ? NULL : fdinfo_parse(untracked_content(ctx)->data, info);

  if (!error && !problem && info->driver[0] && info->has_id)
    return (struct cause){0};
  if (is_closed(ctx, descriptor))
    return (struct cause){.fault = FAULT_VANISHED};
  if (error)
    return proc_error(ctx, error, path);
  if (problem)
    return proc_fault(ctx, FAULT_MALFORMED, path, problem);
  return (struct cause){FAULT_UNAVAILABLE, FDINFO_ORIGIN,
                        "the GPU's open files hold no figures; "
                        "its driver keeps them only in later kernels"};
}

void walk_free(struct walk *walk) {
  free(walk->descriptor);
  free(walk->process);
  buffer_free(&walk->names);
  buffer_free(&walk->expected);
}
