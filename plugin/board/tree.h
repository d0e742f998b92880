/* A small file system in memory: what a board holds at one moment. */
#ifndef GPU_TREE_H
#define GPU_TREE_H

#include "sources/util/buffer.h"

enum node_kind { NODE_DIR, NODE_FILE, NODE_RAMP, NODE_LINK };

struct node {
  enum node_kind kind;
  int error;             /* the errno for reads of it, or of anything in it */
  struct buffer content; /* a file's bytes, or a link's target */
  struct node *parent, *child;
  struct node *sibling, *previous; /* a directory's list, newest first */
  void *names;                     /* a search tree of its children's names */
  unsigned count;                  /* in the root: how many nodes there are */
  bool blocks;
  char name[];
};

enum { TREE_FOLLOW = 1, TREE_CREATE = 2 };

struct node *tree_create(void);

/* Resolves a path as the kernel would. A link at the end of the path is
 * followed only with TREE_FOLLOW. With TREE_CREATE, missing parts of the path
 * are created as directories. Returns 0 or an errno. The errnos for limits.h
 * are ENOSPC (nodes), ENAMETOOLONG (depth) and ELOOP (steps). */
int tree_find(struct node *root, const char *path, unsigned flags,
              struct node **found);

/* Frees a node and everything below it. */
void tree_remove(struct node *node);

#endif
