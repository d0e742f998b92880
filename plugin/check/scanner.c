/* Checked against collectd's src/liboconfig/scanner.l. That is a flex scanner,
 * which explains two habits that surprise users:
 *
 * - The longest token wins. So 5s is a word, and 0000:03:00.0 is three numbers.
 * - A character that begins no token is dropped without an error. So a
 *   byte-order mark does no harm, and soc-thermal is two words. */
#include "plugin/check/scanner.h"

#include "plugin/check/findings.h"
#include "sources/util/parse.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\b"
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define WORD_CHARACTERS                                                        \
  DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static size_t line_ending_length(const char *text) {
  return *text == '\n' ? 1 : starts_with(text, "\r\n") ? 2 : 0;
}

static size_t number_length(const char *text) {
  if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X') &&
      strspn(text + 2, HEX_DIGITS))
    return 2 + strspn(text + 2, HEX_DIGITS);

  size_t sign = *text == '+' || *text == '-';
  size_t length = sign + strspn(text + sign, DIGITS);

  if (text[length] != '.' || !strspn(text + length + 1, DIGITS))
    return length > sign ? length : 0;
  length += 1 + strspn(text + length + 1, DIGITS);

  /* An exponent needs both a fraction and a sign. */
  const char *rest = text + length;

  if ((rest[0] == 'e' || rest[0] == 'E') &&
      (rest[1] == '+' || rest[1] == '-') && strspn(rest + 2, DIGITS))
    length += 2 + strspn(rest + 2, DIGITS);
  return length;
}

static size_t host_length(const char *text, int family) {
  char host[INET6_ADDRSTRLEN];
  struct in6_addr parsed;

  snprintf(host, sizeof host, "%.*s", (int)sizeof host - 1, text);

  size_t length = strspn(host, HEX_DIGITS ".:");

  for (; length > 0; length--) {
    host[length] = '\0';
    if (inet_pton(family, host, &parsed) == 1)
      break;
  }
  return length;
}

/* With its colon. */
static size_t port_length(const char *text) {
  size_t length = 1;

  if (text[0] != ':' || text[1] < '1' || text[1] > '9')
    return 0;
  for (int port = 0; text[length] >= '0' && text[length] <= '9'; length++) {
    port = 10 * port + text[length] - '0';
    if (port > UINT16_MAX)
      break;
  }
  return length;
}

/* An IP address needs no quotes. */
static size_t address_length(const char *text) {
  bool in_brackets = *text == '[';
  size_t length = host_length(text + in_brackets, AF_INET6);

  if (!in_brackets && length)
    return length;
  if (in_brackets)
    length = length && text[1 + length] == ']' ? length + 2 : 0;
  else
    length = host_length(text, AF_INET);
  return length ? length + port_length(text + length) : 0;
}

static void append(struct buffer *buffer, const char *text, size_t length) {
  if (!buffer_append(buffer, text, length))
    allocated(NULL);
}

static void move_to(struct scanner *scanner, const char *next) {
  for (; scanner->next < next; scanner->next++)
    scanner->lines += *scanner->next == '\n';
}

/* Finds the closing quote, or the backslash that continues the string on the
 * next line. NULL if there is neither. A backslash before CR LF counts only if
 * no other end follows, because it also reads as an escaped CR. */
static const char *find_end_of_part(const char *text) {
  const char *before_crlf = NULL;

  for (; *text; text++) {
    if (*text == '"' || starts_with(text, "\\\n"))
      return text;
    if (starts_with(text, "\\\r\n"))
      before_crlf = text;
    if (*text == '\\' && text[1])
      text++;
  }
  return before_crlf;
}

/* A backslash makes the next character literal: \n is the letter n. */
static void unescape(struct buffer *text) {
  size_t size = 0;

  for (size_t i = 0; i < text->size; i++) {
    i += text->data[i] == '\\';
    text->data[size++] = text->data[i];
  }
  text->data[size] = '\0';
  text->size = size;
}

/* Returns false, and stays at the quote, if no string begins there. */
static bool scan_string(struct scanner *scanner) {
  const char *part = scanner->next + 1;
  const char *end = scanner->no_more_strings ? NULL : find_end_of_part(part);

  while (end && *end == '\\') {
    append(&scanner->text, part, (size_t)(end - part));
    part = end + 1 + line_ending_length(end + 1);
    part += strspn(part, BLANKS);

    /* A continued line's first character is never its end, even a quote. */
    end = *part ? find_end_of_part(part + 1) : NULL;
  }
  if (!end) {
    scanner->no_more_strings = true;
    scanner->text.size = 0;
    return false;
  }
  append(&scanner->text, part, (size_t)(end - part));
  unescape(&scanner->text);
  move_to(scanner, end + 1);
  return true;
}

/* The plugin sees numbers and booleans as text: see as_text() in collectd.c. */
static enum token convert(struct buffer *text, bool is_number) {
  char converted[32];

  if (is_number)
    snprintf(converted, sizeof converted, "%.15g", strtod(text->data, NULL));
  else if (name_index(NAMES("true", "yes", "on"), text->data) >= 0)
    strcpy(converted, "true");
  else if (name_index(NAMES("false", "no", "off"), text->data) >= 0)
    strcpy(converted, "false");
  else
    return TOKEN_WORD;
  text->size = 0;
  append(text, converted, strlen(converted));
  return is_number ? TOKEN_NUMBER : TOKEN_BOOLEAN;
}

static bool scan_unquoted(struct scanner *scanner, enum token *token) {
  size_t word = strspn(scanner->next, WORD_CHARACTERS);
  size_t address = address_length(scanner->next);
  size_t number = number_length(scanner->next);
  size_t length = word > address ? word : address;

  if (number > length)
    length = number;
  if (length == 0)
    return false;
  append(&scanner->text, scanner->next, length);
  scanner->next += length;
  *token = convert(&scanner->text, length == number);
  return true;
}

static void skip_blanks_and_comment(struct scanner *scanner) {
  for (;;) {
    const char *at = scanner->next + strspn(scanner->next, BLANKS);

    if (*at != '\\' || !line_ending_length(at + 1)) {
      scanner->next = *at == '#' ? at + strcspn(at, "\n") : at;
      return;
    }
    move_to(scanner, at + 1 + line_ending_length(at + 1));
  }
}

enum token scanner_next(struct scanner *scanner) {
  scanner->text.size = 0;
  scanner->skipped = 0;
  for (enum token token;; scanner->next++) {
    skip_blanks_and_comment(scanner);
    scanner->line = scanner->lines + 1;

    const char *at = scanner->next;

    if (!*at)
      return TOKEN_END_OF_FILE;
    if (line_ending_length(at)) {
      move_to(scanner, at + line_ending_length(at));
      return TOKEN_END_OF_LINE;
    }
    if (strchr("<>/", *at)) {
      scanner->next++;
      return *at == '<' ? TOKEN_OPEN : *at == '>' ? TOKEN_CLOSE : TOKEN_SLASH;
    }
    if (*at == '"' && scan_string(scanner))
      return TOKEN_QUOTED;
    if (scan_unquoted(scanner, &token))
      return token;
    if (!scanner->skipped)
      scanner->skipped = *at;
  }
}
