/* Keeps track of the descriptors that are open on DRM nodes.
 *
 * Only a process's fd/ directory shows them, and reading that for every process
 * is expensive. Most processes open a GPU soon after they start. So a round
 * lists /proc, and searches the young processes and one in WALK_ROTATION of the
 * others. It reads the links and follows only those to DRM nodes, so it touches
 * neither a GPU nor the filesystem of any other open file.
 *
 * While the kernel's own list shows that every client has been found, the walk
 * rests. A round a minute then finds the processes that have come to share a
 * client, which that list does not show. */
#ifndef GPU_CLIENTS_FDINFO_WALK_H
#define GPU_CLIENTS_FDINFO_WALK_H

#include "sources/clients/fdinfo.h"
#include "sources/linux/proc.h"

#define DRM_NODE_DIR "/dev/dri/"
#define FDINFO_ORIGIN "/proc/PID/fdinfo"

enum {
  WALK_YOUTH = 8,     /* for this many rounds a process is young */
  WALK_ROTATION = 19, /* a prime, because PIDs are often evenly spaced */
  WALK_REST_SECONDS = 60,
  WALK_DESCRIPTORS_MAX = 16384,
};

/* The state of the kernel's list of the GPU's clients. */
enum kernel_list {
  LIST_UNMATCHED, /* there is none, or it has a client that was not found */
  LIST_CHANGED,   /* since the last round */
  LIST_MATCHED,   /* every client in it has been found */
};

/* Why a process is to be searched. If a round runs out of time, it leaves the
 * less urgent ones for the next. */
enum due { NOT_DUE, DUE_AGAIN, DUE_AS_NEW, DUE_AS_CLIENT };

struct descriptor {
  unsigned pid, fd;
  bool newborn; /* it was not open at the last round */

  /* A container can give a node another GPU's name. So the number in that name
   * counts only where neither the true number nor drm-pdev is known. */
  unsigned minor, named_minor;
  char pdev[FDINFO_NAME_SIZE];
};

struct process {
  unsigned pid;
  unsigned born, listed, searched; /* numbers of rounds */
  enum due due;
  bool hidden; /* its last search failed */
};

struct walk {
  unsigned round;
  struct cause outcome; /* if it has a fault, the round has failed */
  struct cause hidden;  /* why the first hidden process cannot be read */
  bool unfinished;      /* some process has never been searched */

  enum kernel_list list;  /* the caller keeps this up to date */
  struct buffer expected; /* PIDs from that list, for the next round */
  double rest_until;

  /* Sorted with the highest PID first. If several processes share a client, its
   * user is most likely the newest: a child, or a compositor that got it from
   * logind. */
  struct descriptor *descriptor;
  size_t descriptors, descriptor_capacity;

  struct process *process;
  size_t processes, process_capacity;
  size_t resume_at; /* the process at which a round last ran out of time */
  struct buffer names;
};

/* Makes the next round search this process. */
void walk_expect(struct walk *walk, unsigned pid);

void walk_round(struct reader_ctx *ctx, struct walk *walk);

/* Reads a descriptor's fdinfo. One that has been closed is FAULT_VANISHED, and
 * one with no figures FAULT_UNAVAILABLE. */
struct cause walk_read(struct reader_ctx *ctx,
                       const struct descriptor *descriptor,
                       struct fdinfo *info);

void walk_free(struct walk *walk);

/* The minor number in a name such as card0 or renderD128. */
bool drm_node_minor(const char *name, unsigned *minor);

/* The same for the target of a link in /proc/PID/fd. */
bool drm_link_minor(const char *target, unsigned *minor);

#endif
