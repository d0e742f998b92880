/* Keeps track of the descriptors that are open on DRM nodes.
 *
 * Only a process's fd/ directory tells which they are, and reading all of them
 * is dear. So a round lists /proc and looks into the young processes, which is
 * when most open a GPU, and into one in WALK_ROTATION of the others. It reads
 * links alone, which touches neither a GPU nor a file's own filesystem. */
#ifndef GPU_CLIENTS_FDINFO_WALK_H
#define GPU_CLIENTS_FDINFO_WALK_H

#include "sources/clients/fdinfo.h"
#include "sources/linux/proc.h"

#define DRM_NODE_DIR "/dev/dri/"
#define FDINFO_ORIGIN "/proc/PID/fdinfo"

enum {
  WALK_YOUTH = 8,     /* rounds */
  WALK_ROTATION = 19, /* a prime, since PIDs often come in strides */
  WALK_DESCRIPTORS_MAX = 16384,
};

struct descriptor {
  unsigned pid, fd;
  unsigned minor;
  bool newborn; /* it was not open at the last round */

  /* Its last drm-pdev. A container can give a node another GPU's name. */
  char pdev[FDINFO_NAME_SIZE];
};

struct process {
  unsigned pid;
  unsigned born, listed, searched; /* rounds */
  bool due;
  bool hidden; /* the last look into it failed */
};

struct walk {
  unsigned round;
  struct cause outcome; /* with a fault, the round is of no use */
  struct cause hidden;  /* why the first hidden process is, if any */

  /* The highest PID first: of those who hold one client, the likeliest to use
   * it is the child, or the compositor that logind handed it to. */
  struct descriptor *descriptor;
  size_t descriptors, descriptor_capacity;

  struct process *process;
  size_t processes, process_capacity;
  struct buffer names;
};

/* Has the next round look into a process, whatever its turn. */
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

/* The same, of the node that a link in /proc/PID/fd leads to. */
bool drm_link_minor(const char *target, unsigned *minor);

#endif
