/* Removes private data from a capture. sources/core/capture_rule.h says what is
 * kept and what is hidden. */
#ifndef GPU_SCRUB_H
#define GPU_SCRUB_H

#include "sources/core/capture_rule.h"

struct scrubber {
  bool short_of_memory;
  struct buffer names; /* the private names seen so far, each ended by a NUL */
  struct buffer addresses; /* the same for MAC addresses */
  struct buffer unknown;   /* the same for paths hidden for lack of a rule */
};

/* A file is known by two paths: the one that the reader asked for, and the one
 * without links. A rule may match either. */
struct scrub_paths {
  const char *requested, *real;
};

/* These rewrite a file's content and a link's target. False if out of memory.
 */
bool scrub_file(struct scrubber *scrubber, struct scrub_paths paths,
                struct buffer *content);
bool scrub_link(struct scrubber *scrubber, struct scrub_paths paths,
                struct buffer *target);

/* The same for a channel's answer. Most channels give only values from the
 * catalogue, so an answer that has no rule stays as it is. */
bool scrub_answer(struct scrubber *scrubber, struct scrub_paths paths,
                  struct buffer *answer);

/* Does CAPTURE_SENSORS list the name in this text? */
bool scrub_keeps_sensor(const char *name_file);

/* Drops the names in a directory that a user may have chosen. */
void scrub_names(struct scrubber *scrubber, const char *dir,
                 struct buffer *names);

/* Drops the links that a rule's `keeps_link` refuses. It reads them from
 * `source`. */
void scrub_unused_links(struct machine *source, const char *dir,
                        struct buffer *names);

/* Replaces each MAC address in a whole capture, including those in paths. */
void scrub_addresses(struct scrubber *scrubber, char *text);

void scrubber_free(struct scrubber *scrubber);

#endif
