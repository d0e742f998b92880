#include "plugin/board/tree.h"

#include "plugin/board/limits.h"

#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { LINKS_MAX = 40, PENDING_SIZE = 2048 };

static int compare_names(const void *a, const void *b) { return strcmp(a, b); }

struct node *tree_create(void) {
  return calloc(1, sizeof(struct node) + 1);
}

static struct node *find_child(struct node *dir, const char *name) {
  char **found = tfind(name, &dir->names, compare_names);

  return found ? (struct node *)(*found - offsetof(struct node, name)) : NULL;
}

static int add_child(struct node *dir, const char *name, struct node **added) {
  struct node *root = dir;
  unsigned depth = 1;

  for (; root->parent; root = root->parent)
    depth++;
  if (depth > BOARD_DEPTH_MAX)
    return ENAMETOOLONG;
  if (root->count == BOARD_NODES_MAX && !boards_are_trusted)
    return ENOSPC;

  size_t size = strlen(name) + 1;
  struct node *node = calloc(1, sizeof *node + size);

  if (!node ||
      !tsearch(memcpy(node->name, name, size), &dir->names, compare_names)) {
    free(node);
    return ENOMEM;
  }
  node->parent = dir;
  node->sibling = dir->child;
  if (dir->child)
    dir->child->previous = node;
  dir->child = node;
  root->count++;
  *added = node;
  return 0;
}

static int descend(struct node **node, const char *text, size_t length,
                   bool create) {
  struct node *dir = *node;
  char name[NAME_MAX + 1];

  if (dir->error && !create)
    return dir->error;
  if (dir->kind != NODE_DIR)
    return ENOTDIR;
  if (length <= 2 && strncmp(text, "..", length) == 0) {
    *node = length == 2 && dir->parent ? dir->parent : dir;
    return 0;
  }
  if (length > NAME_MAX)
    return ENAMETOOLONG;
  *(char *)mempcpy(name, text, length) = '\0';
  *node = find_child(dir, name);
  if (*node)
    return 0;
  return create ? add_child(dir, name, node) : ENOENT;
}

/* Puts a link's target before the rest of the path. */
static bool prepend(char pending[PENDING_SIZE], const char *target,
                    const char *rest) {
  size_t length = strnlen(target, PENDING_SIZE);
  size_t rest_size = strlen(rest) + 1;

  if (length + 1 + rest_size > PENDING_SIZE)
    return false;
  memmove(pending + length + 1, rest, rest_size);
  *(char *)mempcpy(pending, target, length) = '/';
  return true;
}

int tree_find(struct node *root, const char *path, unsigned flags,
              struct node **found) {
  char pending[PENDING_SIZE];
  struct node *node = root;
  unsigned links = 0;
  unsigned steps = 0;

  for (path += strspn(path, "/"); *path; path += strspn(path, "/")) {
    size_t length = strcspn(path, "/");
    int error = ++steps > BOARD_STEPS_MAX
                    ? ELOOP
                    : descend(&node, path, length, flags & TREE_CREATE);

    if (error)
      return error;
    path += length + strspn(path + length, "/");
    if (node->kind != NODE_LINK || (!*path && !(flags & TREE_FOLLOW)))
      continue;
    if (++links > LINKS_MAX || !prepend(pending, node->content.data, path))
      return ELOOP;
    path = pending;
    node = *path == '/' ? root : node->parent;
  }
  *found = node;
  return 0;
}

static void detach(struct node *node) {
  tdelete(node->name, &node->parent->names, compare_names);
  if (node->sibling)
    node->sibling->previous = node->previous;
  if (node->previous)
    node->previous->sibling = node->sibling;
  else
    node->parent->child = node->sibling;
}

static void free_nothing(void *name) { (void)name; }

void tree_remove(struct node *node) {
  struct node *root = node;

  while (root->parent)
    root = root->parent;
  if (node != root)
    detach(node);

  /* Free depth first, without recursion. Each child is taken off its parent's
   * list before it is entered. */
  for (node->parent = NULL; node;) {
    struct node *next = node->child ? node->child : node->parent;

    if (node->child) {
      node->child = next->sibling;
    } else {
      root->count -= node != root;
      tdestroy(node->names, free_nothing);
      buffer_free(&node->content);
      free(node);
    }
    node = next;
  }
}
