/* Checked against collectd's src/liboconfig/parser.y. A line is one of
 *
 *   KEY VALUE...
 *   <KEY [VALUE...]>
 *   </KEY>
 *
 * and must end with a newline. */
#include "plugin/check/parser.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { BLOCK_DEPTH_MAX = 100 };

struct parser {
  struct scanner scanner;
  enum token token; /* the next one to be used */
  struct items *items;
  struct findings *findings;

  struct place place;   /* where this line begins */
  bool string_overruns; /* one of its strings goes on in the next line */

  size_t open[BLOCK_DEPTH_MAX]; /* the indices of the unclosed blocks */
  size_t depth;
};

bool item_is(const struct item *item, const char *key) {
  return strcasecmp(item->key, key) == 0;
}

bool item_begins_with_string(const struct item *item) {
  return item->first_type == TOKEN_WORD || item->first_type == TOKEN_QUOTED;
}

bool item_has_one_string(const struct item *item) {
  return item->values == 1 && item_begins_with_string(item);
}

void items_add(struct items *items, const struct item *item) {
  items->item = allocated(
      array_grow(items->item, items->count, &items->capacity, sizeof *item));
  items->item[items->count++] = *item;
}

void item_free(struct item *item) {
  for (size_t i = 0; i < item->values; i++)
    free(item->value[i]);
  free(item->value);
  free(item->key);
}

void items_free(struct items *items) {
  for (size_t i = 0; i < items->count; i++)
    item_free(&items->item[i]);
  free(items->item);
  *items = (struct items){0};
}

static bool take(struct parser *p, enum token token) {
  if (p->token != token)
    return false;
  p->token = scanner_next(&p->scanner);
  return true;
}

static char *take_copy(struct parser *p) {
  char *text = allocated(strdup(p->scanner.text.data));

  p->string_overruns |= strchr(text, '\n') != NULL;
  take(p, p->token);
  return text;
}

static void take_values(struct parser *p, struct item *item) {
  while (p->token >= TOKEN_WORD) {
    if (item->values == 0)
      item->first_type = p->token;
    item->needs_quotes |= p->scanner.skipped != 0;
    item->value = allocated(array_grow(item->value, item->values,
                                       &item->capacity, sizeof *item->value));
    item->value[item->values++] = take_copy(p);
  }
}

static void syntax_error(struct parser *p, const char *problem,
                         const char *cure) {
  if (p->string_overruns) {
    problem = "a string is not closed on this line";
    cure = "add the missing quote";
  }
  set_cure(add_finding(p->findings, FINDING_FATAL, p->place, "syntax error: %s",
                       problem),
           "%s", cure);
}

/* Returns false if there is more on the line. */
static bool check_end_of_line(struct parser *p) {
  if (p->token == TOKEN_END_OF_FILE)
    syntax_error(p, "the last line does not end with a newline",
                 "add a newline at the end of the file");
  else if (p->token == TOKEN_SLASH)
    syntax_error(p, "there is a / outside quotes",
                 "put the value in double quotes; a comment begins with #");
  else if (p->token != TOKEN_END_OF_LINE)
    syntax_error(p, "each option and each <tag> needs a line of its own",
                 "split the line");
  return p->token <= TOKEN_END_OF_LINE;
}

static void check_end_of_tag(struct parser *p) {
  if (take(p, TOKEN_CLOSE) || p->token == TOKEN_SLASH)
    check_end_of_line(p);
  else
    syntax_error(p, "the tag does not end with >", "add the >");
}

static void parse_option(struct parser *p) {
  struct item item = {p->place, take_copy(p)};

  take_values(p, &item);

  bool complete = check_end_of_line(p);

  if (complete && item.values == 0)
    syntax_error(p, "the option has no value",
                 "add the value, or begin the line with # if it is a comment");
  if (complete && item.values > 0)
    items_add(p->items, &item);
  else
    item_free(&item);
}

static void open_block(struct parser *p) {
  struct item item = {p->place, take_copy(p)};

  take_values(p, &item);
  check_end_of_tag(p);
  if (p->depth < BLOCK_DEPTH_MAX)
    p->open[p->depth++] = p->items->count;
  else
    syntax_error(p, "more than 100 blocks are open", "close those above");
  items_add(p->items, &item);
}

static struct item *innermost_block(const struct parser *p) {
  return &p->items->item[p->open[p->depth - 1]];
}

/* collectd drops a block that has neither values nor content. */
static void end_block(struct parser *p) {
  struct item *block = innermost_block(p);

  block->inner = p->items->count - p->open[--p->depth] - 1;
  if (block->inner == 0 && block->values == 0)
    item_free(&p->items->item[--p->items->count]);
}

static void close_block(struct parser *p) {
  char *key = take_copy(p);

  if (p->depth == 0) {
    syntax_error(p, "this closes a block, but none is open",
                 "remove the line, or add the tag that opens the block");
  } else {
    const struct item *block = innermost_block(p);

    if (strcmp(block->key, key) != 0)
      set_cure(add_finding(p->findings, FINDING_FATAL, p->place,
                           "syntax error: </%.64s> does not match <%.64s> in "
                           "line %u",
                           key, block->key, block->place.line),
               "close that block with </%.64s>, in the same letter case",
               block->key);
    end_block(p);
  }
  free(key);
  if (p->token >= TOKEN_WORD)
    syntax_error(p, "a closing tag takes no value", "remove the value");
  else
    check_end_of_tag(p);
}

static void parse_line(struct parser *p) {
  char first = p->scanner.skipped;
  bool is_tag = take(p, TOKEN_OPEN);
  bool closes = is_tag && take(p, TOKEN_SLASH);

  if (p->token != TOKEN_WORD) {
    syntax_error(p, "the name of an option or block is missing",
                 "write the name first, without quotes; a comment begins with "
                 "#, and a line that goes on ends with \\");
    return;
  }
  if (first == ';')
    set_cure(add_finding(p->findings, FINDING_PROBLEM, p->place,
                         "collectd drops the ; and uses the rest of the line"),
             "begin a comment with #");
  if (closes)
    close_block(p);
  else if (is_tag)
    open_block(p);
  else
    parse_option(p);
}

static bool check_encoding(const char *file, const char *text, size_t size,
                           struct findings *findings) {
  struct place place = {file, 1};

  if (strlen(text) < size) {
    for (; *text; text++)
      place.line += *text == '\n';
    set_cure(add_finding(findings, FINDING_FATAL, place,
                         "there is a NUL byte: the file is damaged, or UTF-16"),
             "save it as plain text, in UTF-8");
    return false;
  }
  if (strchr(text, '\r') && !strchr(text, '\n')) {
    set_cure(add_finding(findings, FINDING_FATAL, place,
                         "the lines end with CR alone, so collectd reads them "
                         "as one line"),
             "save it with LF or CR LF");
    return false;
  }
  return true;
}

void parse_config(const char *file, const char *text, size_t size,
                  struct items *items, struct findings *findings) {
  struct parser p = {.scanner.next = text,
                     .token = TOKEN_END_OF_LINE,
                     .items = items,
                     .findings = findings,
                     .place = {file, 1}};

  if (!check_encoding(file, text, size, findings))
    return;
  while (p.token != TOKEN_END_OF_FILE) {
    if (take(&p, TOKEN_END_OF_LINE))
      continue;
    p.place.line = p.scanner.line;
    p.string_overruns = false;
    parse_line(&p);
    while (p.token > TOKEN_END_OF_LINE)
      take(&p, p.token);
  }
  for (; p.depth > 0; end_block(&p)) {
    const struct item *block = innermost_block(&p);

    set_cure(add_finding(findings, FINDING_FATAL, block->place,
                         "syntax error: <%.64s> is never closed", block->key),
             "add </%.64s> after its last line", block->key);
  }
  buffer_free(&p.scanner.text);
}
