/* Completion for the shell. packaging/bash/collectd-gpu calls
 * `collectd-gpu --complete WORD...`, with the words up to the cursor. */
#ifndef GPU_CLI_COMPLETION_H
#define GPU_CLI_COMPLETION_H

#define COMPLETE_FLAG "--complete"

/* Prints a line for each way to complete the last word. What only the shell can
 * list is one line instead: ":files", ":directories", or ":program N" for a
 * command line that begins at the Nth word. */
void print_completions(int count, char **words);

#endif
