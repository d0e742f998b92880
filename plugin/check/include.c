/* Checked against cf_read_generic() in collectd's src/daemon/configfile.c:
 *
 * - Include counts only outside blocks.
 * - Its path is expanded as by a shell, and the results are sorted by bytes.
 * - A directory is read with its subdirectories, but for names that begin with
 *   a dot. Each path in it is expanded again, so a space splits it in two.
 * - Filter applies to the names of files, and not to what those include. */
#include "plugin/check/include.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <wordexp.h>

/* The depth is collectd's limit. The others only end a runaway, as with links
 * that lead back to their own directory. */
enum { DEPTH_MAX = 8, PATHS_MAX = 10000, BYTES_MAX = 16 << 20 };

/* A name with one of these does not survive the second expansion. */
#define SHELL_CHARACTERS " \t\n|&;<>(){}$`'\"\\"

struct walk {
  struct config_files *files;
  struct findings *findings;
  size_t paths, bytes;
};

struct include {
  struct place place; /* of the Include line */
  const char *filter; /* may be NULL */
  unsigned depth;
  bool in_directory;
};

static void read_path(struct walk *walk, const char *path,
                      const struct include *include);

static bool passes_filter(const char *path, const struct include *include) {
  const char *slash = strrchr(path, '/');

  return !include->filter ||
         fnmatch(include->filter, slash ? slash + 1 : path, 0) == 0;
}

/* collectd goes on without an included file that does not exist. */
static void report_error(struct walk *walk, const char *path,
                         const struct include *include, int error) {
  bool included = include->place.line > 0;
  struct finding *finding =
      add_finding(walk->findings,
                  included && error == ENOENT ? FINDING_PROBLEM : FINDING_FATAL,
                  include->place, "cannot read %s: %s", included ? path : "it",
                  strerror(error));

  if (error == EACCES)
    set_cure(finding, "run this command as root, or as collectd's user");
  else if (included)
    set_cure(finding, "correct or remove the path, or the link that it names");
  else
    set_cure(finding, "name collectd's configuration file with --config");
}

static void report_runaway(struct walk *walk, const struct include *include) {
  set_cure(add_finding(walk->findings, FINDING_FATAL, include->place,
                       "the configuration has more than %d files or %d MiB",
                       PATHS_MAX, BYTES_MAX >> 20),
           "look for a file or directory that includes itself");
}

static int by_bytes(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

/* NOLINTBEGIN(misc-no-recursion): DEPTH_MAX and PATHS_MAX end it. */
static void read_expanded(struct walk *walk, const char *pattern,
                          const struct include *include) {
  wordexp_t words;

  if (wordexp(pattern, &words, WRDE_NOCMD) != 0) {
    set_cure(add_finding(walk->findings, FINDING_FATAL, include->place,
                         "collectd cannot expand the path %s", pattern),
             "use a path without quotes or any of |&;<>(){}`");
    return;
  }
  qsort(words.we_wordv, words.we_wordc, sizeof *words.we_wordv, by_bytes);
  for (size_t i = 0; i < words.we_wordc; i++)
    read_path(walk, words.we_wordv[i], include);
  wordfree(&words);
}

static void follow_include(struct walk *walk, const struct item *item,
                           unsigned depth) {
  struct include include = {item->place, .depth = depth + 1};

  for (const struct item *option = item + 1; option < item_after(item);
       option = item_after(option))
    if (item_is(option, "Filter") && item_has_one_string(option))
      include.filter = option->value[0];
    else
      set_cure(add_finding(walk->findings, FINDING_PROBLEM, option->place,
                           "%.64s: collectd ignores this line of <Include>",
                           option->key),
               "the only option here has the form Filter \"*.conf\"");

  if (!item_has_one_string(item)) {
    set_cure(add_finding(walk->findings, FINDING_PROBLEM, item->place,
                         "collectd ignores this Include: it takes one path"),
             "write one Include for each path, with the path in quotes");
    return;
  }
  if (include.depth == DEPTH_MAX) {
    set_cure(add_finding(walk->findings, FINDING_FATAL, item->place,
                         "Include is nested more than %d deep", DEPTH_MAX - 1),
             "look for a file that includes itself, or its own directory");
    return;
  }
  if (!strchr("/~$", item->value[0][0]))
    set_cure(add_finding(walk->findings, FINDING_NOTE, item->place,
                         "collectd looks for this path in the directory where "
                         "it is started, not next to this file"),
             "write the full path");
  read_expanded(walk, item->value[0], &include);
}

static int read_text(struct walk *walk, const char *path, struct buffer *text) {
  FILE *file = fopen(path, "re");
  size_t got;

  if (!file)
    return errno;
  do {
    char chunk[BUFSIZ];

    got = fread(chunk, 1, sizeof chunk, file);
    walk->bytes += got;
    if (!buffer_append(text, chunk, got))
      allocated(NULL);
  } while (got > 0 && walk->bytes <= BYTES_MAX);

  int error = ferror(file) ? errno : 0;

  fclose(file);
  return error;
}

static const char *keep_name(struct config_files *files, const char *path) {
  files->name = allocated(array_grow(files->name, files->count,
                                     &files->capacity, sizeof *files->name));
  return files->name[files->count++] = allocated(strdup(path));
}

static void read_file(struct walk *walk, const char *path,
                      const struct include *include) {
  struct buffer text = {0};
  struct items items = {0};
  int error = read_text(walk, path, &text);

  if (error)
    report_error(walk, path, include, error);
  else if (walk->bytes > BYTES_MAX)
    report_runaway(walk, include);
  else
    parse_config(keep_name(walk->files, path), text.data, text.size, &items,
                 walk->findings);
  buffer_free(&text);

  for (size_t i = 0; i < items.count;) {
    bool is_include = item_is(&items.item[i], "Include");

    if (is_include)
      follow_include(walk, &items.item[i], include->depth);
    for (size_t end = i + 1 + items.item[i].inner; i < end; i++)
      if (is_include)
        item_free(&items.item[i]);
      else
        items_add(&walk->files->items, &items.item[i]);
  }
  free(items.item);
}

static int is_visible(const struct dirent *entry) {
  return entry->d_name[0] != '.';
}

static int by_name(const struct dirent **a, const struct dirent **b) {
  return strcmp((*a)->d_name, (*b)->d_name);
}

static void read_directory(struct walk *walk, const char *dir,
                           const struct include *include) {
  struct include inside = *include;
  struct dirent **entry;
  int count = scandir(dir, &entry, is_visible, by_name);

  if (count < 0) {
    report_error(walk, dir, include, errno);
    return;
  }
  inside.in_directory = true;
  for (int i = 0; i < count; i++) {
    const char *slash = dir[strlen(dir) - 1] == '/' ? "" : "/";
    char *path;

    if (asprintf(&path, "%s%s%s", dir, slash, entry[i]->d_name) < 0)
      allocated(NULL);
    if (!strpbrk(path, SHELL_CHARACTERS))
      read_path(walk, path, &inside);
    else if (passes_filter(path, include))
      set_cure(add_finding(walk->findings, FINDING_PROBLEM, include->place,
                           "collectd does not read %s, because it expands the "
                           "path as a shell would",
                           path),
               "rename it, so that its path has no space, quote or bracket");
    free(path);
    free(entry[i]);
  }
  free(entry);
}

static void read_path(struct walk *walk, const char *path,
                      const struct include *include) {
  bool wanted = passes_filter(path, include);
  struct stat status;

  if (++walk->paths > PATHS_MAX || walk->bytes > BYTES_MAX) {
    report_runaway(walk, include);
  } else if (stat(path, &status) != 0) {
    int error = errno;
    bool is_empty_glob =
        include->depth > 0 && error == ENOENT && strpbrk(path, "*?[");

    if (!is_empty_glob && (wanted || !include->in_directory))
      report_error(walk, path, include, error);
  } else if (S_ISDIR(status.st_mode)) {
    read_directory(walk, path, include);
  } else if (!S_ISREG(status.st_mode) &&
             (include->depth > 0 || include->in_directory)) {
    /* collectd skips it. A link to /dev/null is a way to switch a file off. */
  } else if (wanted) {
    read_file(walk, path, include);
  } else if (!include->in_directory) {
    set_cure(add_finding(walk->findings, FINDING_FATAL, include->place,
                         "%s does not pass the Filter, which collectd takes "
                         "for an error unless Include names a directory",
                         path),
             "name the directory, or remove the Filter");
  }
}
/* NOLINTEND(misc-no-recursion) */

void config_files_read(struct config_files *files, const char *path,
                       struct findings *findings) {
  struct walk walk = {files, findings};

  read_path(&walk, path, &(struct include){.place.file = path});
}
