/* glibc overflows its stack, or takes gigabytes, on some short expressions. The
 * causes are back-references, repeats (which it copies out, so nested ones
 * multiply), repeats of something that can match nothing, and long runs of
 * anchors. So an expression is measured here before the library sees it. */
#include "plugin/collector/pattern.h"

#include "sources/util/parse.h"

#include <regex.h>
#include <string.h>

enum { SIZE_MAX_EXPANDED = 128, DEPTH_MAX = 32, ANCHORS_MAX = 4 };

/* What is known about a part of an expression. */
struct part {
  uint64_t size;    /* with its repeats copied out */
  uint64_t anchors; /* the most that one match can pass */
  bool may_be_empty;
};

/* A pair of parentheses that is being read, or the whole expression. */
struct parentheses {
  struct part earlier_choices, current_choice;
};

static const struct part nothing = {.may_be_empty = true};
static const struct part character = {.size = 1};

static struct part sequence(struct part a, struct part b) {
  return (struct part){a.size + b.size, a.anchors + b.anchors,
                       a.may_be_empty && b.may_be_empty};
}

static struct part all_choices(const struct parentheses *level) {
  struct part a = level->earlier_choices;
  struct part b = level->current_choice;

  return (struct part){a.size + b.size + 1,
                       a.anchors > b.anchors ? a.anchors : b.anchors,
                       a.may_be_empty || b.may_be_empty};
}

/* The cursor is just past the "[". */
static bool skip_brackets(const char **cursor) {
  const char *c = *cursor + (**cursor == '^');

  for (c += *c == ']'; *c && *c != ']'; c++)
    if (c[0] == '[' && c[1] && strchr(":.=", c[1])) {
      const char *end = strstr(c + 2, (const char[]){c[1], ']', '\0'});

      if (!end)
        return false;
      c = end + 1;
    }
  *cursor = c + (*c != '\0');
  return *c == ']';
}

/* Reads one character, set of characters or anchor. */
static bool take_atom(const char **cursor, struct part *atom) {
  char c = *(*cursor)++;

  *atom = strchr("^$", c) ? (struct part){1, 1, true} : character;
  if (c == '[')
    return skip_brackets(cursor);
  if (c != '\\')
    return !strchr("*+?{", c);
  c = **cursor;
  if (!c || (c >= '1' && c <= '9'))
    return false;
  if (strchr("bB<>`'", c))
    *atom = (struct part){1, 2, true};
  ++*cursor;
  return true;
}

/* Reads one of * + ? {N} {N,} {,M} {N,M}. */
static bool take_repeat(const char **cursor, uint64_t *least,
                        uint64_t *copies) {
  char c = *(*cursor)++;

  *least = c == '+';
  *copies = *least + 1;
  if (c != '{')
    return true;
  take_u64(cursor, least);
  *copies = *least;
  if (take_text(cursor, ",") && !take_u64(cursor, copies))
    ++*copies;
  return take_text(cursor, "}") && *least <= *copies &&
         *copies <= SIZE_MAX_EXPANDED;
}

static bool take_repeats(const char **cursor, struct part *part) {
  while (**cursor && strchr("*+?{", **cursor)) {
    bool only_optional = **cursor == '?';
    uint64_t least;
    uint64_t copies;

    if (!take_repeat(cursor, &least, &copies) ||
        (!only_optional && (part->may_be_empty || part->anchors)))
      return false;
    part->size *= copies ? copies : 1;
    part->may_be_empty |= least == 0;
    if (part->size > SIZE_MAX_EXPANDED)
      return false;
  }
  return true;
}

static bool is_simple(const char *c) {
  struct parentheses levels[DEPTH_MAX] = {{.current_choice = nothing}};
  struct parentheses *level = levels;

  while (*c) {
    struct part part;

    if (*c == '(' || *c == '|') {
      struct part earlier = *c == '|' ? all_choices(level) : (struct part){0};

      if (*c++ == '(' && ++level == levels + DEPTH_MAX)
        return false;
      *level = (struct parentheses){earlier, nothing};
      continue;
    }
    if (*c == ')' && level > levels) {
      part = all_choices(level--);
      c++;
    } else if (!take_atom(&c, &part)) {
      return false;
    }
    if (!take_repeats(&c, &part))
      return false;
    level->current_choice = sequence(level->current_choice, part);
  }

  struct part whole = all_choices(level);

  return level == levels && whole.size <= SIZE_MAX_EXPANDED &&
         whole.anchors <= ANCHORS_MAX;
}

/* Returns 0, REG_NOMATCH or an error. The compiled expression is not kept,
 * because glibc adds to it for each new text, and never frees that memory. */
static int run(const char *pattern, const char *text) {
  regex_t compiled;
  int result = regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB);

  if (result == 0) {
    result = regexec(&compiled, text, 0, NULL, 0);
    regfree(&compiled);
  }
  return result;
}

bool pattern_is_valid(const char *pattern) {
  if (!is_simple(pattern))
    return false;

  int result = run(pattern, "");

  return result == 0 || result == REG_NOMATCH;
}

bool pattern_matches(const char *pattern, const char *text) {
  return run(pattern, text) == 0;
}
