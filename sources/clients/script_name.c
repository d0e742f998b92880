/* Any argument but the script may be a secret. So only options that are known
 * are stepped over. Any other may take a value or code, and ends the search. */
#include "sources/clients/script_name.h"

#include "sources/clients/process_labels.h"
#include "sources/util/parse.h"

#include <string.h>

/* Each list holds words that end in a space. */
#define PYTHONS "python pypy "
#define OTHER_INTERPRETERS                                                     \
  "nodejs node ruby perl php luajit lua julia dotnet mono "

/* How the options begin that do not take the next argument. */
#define JAVA_OPTIONS "-jar -D -X -ea -server "
#define NODE_OPTIONS "--max-old-space-size= --no- --enable-source-maps "
#define JAVA_PATH_OPTIONS "-cp -classpath "

#define PYTHON_FLAGS "bBdEiIOPqRsStuvx"

/* After the last argument, it returns "". */
static const char *cmdline_next(const struct buffer *cmdline,
                                const char *argument) {
  const char *end = argument + strlen(argument);

  return end + (end < cmdline->data + cmdline->size);
}

/* If the text begins with one of the words, returns what follows it. */
static const char *after_word(const char *words, const char *text) {
  for (size_t length; (length = strcspn(words, " ")); words += length + 1)
    if (strncmp(text, words, length) == 0)
      return text + length;
  return NULL;
}

/* A version may follow the name, as in python3.10 and python3.13t. */
static bool is_one_of(const char *words, const char *program) {
  const char *version = after_word(words, program);

  if (!version)
    return false;

  size_t digits = strspn(version, "0123456789.");

  return !version[digits ? digits + strspn(version + digits, "dmt") : 0];
}

static const char *last_part(const char *path) {
  const char *slash = strrchr(path, '/');

  return slash ? slash + 1 : path;
}

/* Python's flags may be joined, as in -uBm MODULE or -Wignore. */
static const char *skip_python_options(const struct buffer *cmdline,
                                       const char *argument) {
  while (argument[0] == '-' && argument[1]) {
    const char *letter = argument + 1 + strspn(argument + 1, PYTHON_FLAGS);

    if (*letter && !strchr("mWX", *letter))
      break;
    if (*letter)
      argument = letter[1] ? letter + 1 : cmdline_next(cmdline, argument);
    if (*letter == 'm')
      break;
    argument = cmdline_next(cmdline, argument);
  }
  return argument;
}

static const char *skip_options(const struct buffer *cmdline,
                                const char *argument, const char *plain,
                                const char *with_value) {
  for (;; argument = cmdline_next(cmdline, argument)) {
    const char *rest = after_word(with_value, argument);

    if (rest && !*rest)
      argument = cmdline_next(cmdline, argument);
    else if (!after_word(plain, argument))
      return argument;
  }
}

bool script_name_parse(const struct buffer *cmdline, char name[NAME_SIZE]) {
  if (cmdline->size == 0)
    return false;

  const char *program = last_part(cmdline->data);
  const char *script = cmdline_next(cmdline, program);

  if (is_one_of(PYTHONS, program))
    script = skip_python_options(cmdline, script);
  else if (is_one_of("java ", program))
    script = skip_options(cmdline, script, JAVA_OPTIONS, JAVA_PATH_OPTIONS);
  else if (is_one_of(OTHER_INTERPRETERS, program))
    script = skip_options(cmdline, script, NODE_OPTIONS, "");
  else
    return false;

  const char *file = last_part(script);

  /* Java reads more arguments from an @file. */
  if (*script == '-' || *script == '@' || !*file)
    return false;
  process_label_shorten(name, file);
  return true;
}
