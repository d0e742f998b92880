#include "plugin/board/tree.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LINKS_MAX = 40, DEPTH_MAX = 64, PENDING_SIZE = 2048 };

static struct node *add_node(struct node *parent, const char *name,
                             size_t length) {
  struct node *node = calloc(1, sizeof *node + length + 1);

  if (!node)
    return NULL;
  memcpy(node->name, name, length);
  node->parent = parent;
  if (parent) {
    node->sibling = parent->child;
    parent->child = node;
  }
  return node;
}

struct node *tree_create(void) {
  return add_node(NULL, "", 0);
}

static bool too_deep(const struct node *node) {
  unsigned depth = 0;

  for (; node; node = node->parent)
    depth++;
  return depth > DEPTH_MAX;
}

static int descend(struct node **node, const char *name, size_t length,
                   bool create) {
  struct node *dir = *node;

  if (dir->error && !create)
    return dir->error;
  if (dir->kind != NODE_DIR)
    return ENOTDIR;
  if (length <= 2 && strncmp(name, "..", length) == 0) {
    *node = length == 2 && dir->parent ? dir->parent : dir;
    return 0;
  }
  for (*node = dir->child; *node; *node = (*node)->sibling)
    if (strncmp((*node)->name, name, length) == 0 && !(*node)->name[length])
      return 0;
  if (!create)
    return ENOENT;
  if (too_deep(dir))
    return ENAMETOOLONG;
  *node = add_node(dir, name, length);
  return *node ? 0 : ENOMEM;
}

/* Puts a link's target before the rest of the path. */
static bool prepend(char pending[PENDING_SIZE], const char *target,
                    const char *rest) {
  size_t length = strlen(target);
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

  for (path += strspn(path, "/"); *path; path += strspn(path, "/")) {
    size_t length = strcspn(path, "/");
    int error = descend(&node, path, length, flags & TREE_CREATE);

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

void tree_remove(struct node *node) {
  struct node **link = node->parent ? &node->parent->child : NULL;

  while (link && *link != node)
    link = &(*link)->sibling;
  if (link)
    *link = node->sibling;

  /* Free depth first, without recursion. Each child is taken off its parent's
   * list before it is entered. */
  for (node->parent = NULL; node;) {
    struct node *next = node->child ? node->child : node->parent;

    if (node->child) {
      node->child = next->sibling;
    } else {
      buffer_free(&node->content);
      free(node);
    }
    node = next;
  }
}
