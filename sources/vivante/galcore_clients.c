/* Memory by process on Vivante's galcore. Written from gc_hal_kernel_device.c
 * in NXP's 6.2.2 to 6.4.11. Neither file, in debugfs, wakes the GPU.
 *
 *   gc/clients   two lines of heading, and a row for each process
 *   gc/vidmem    a block for each process; bytes
 */
#include "sources/vivante/galcore_clients.h"

#include "sources/source.h"

#include <limits.h>
#include <string.h>

#define GC DEBUGFS "/gc"

/* A block opens with "VidMem", or in 6.4.0.p1 with "Memory", and then this. */
#define USAGE "Usage (Process "

/* This is longer than a process's name can be, so no name can imitate it. */
#define END_OF_NAME "):\n                "

enum { PID_COLUMN = 8 };

bool vidmem_take_process(const char **cursor, struct client_row *row) {
  const char *c = *cursor;
  uint64_t pid;
  uint64_t bytes;

  if (!(take_text(&c, "VidMem") || take_text(&c, "Memory")) ||
      !take_text(&c, USAGE) || !take_u64(&c, &pid) || pid > INT_MAX ||
      !take_text(&c, ": "))
    return false;

  const char *name = c;
  const char *end = strstr(name, END_OF_NAME);

  if (!end || end - name >= NAME_SIZE)
    return false;
  c = strchr(end + strlen(END_OF_NAME), '\n');
  if (!c || !take_text(&c, "\nAll-Types") || !take_u64(&c, &bytes))
    return false;
  *row = client_row_make(pid, name, (size_t)(end - name), (double)bytes);
  end = strstr(c, USAGE);
  end = end ? memrchr(c, '\n', (size_t)(end - c)) : NULL;
  *cursor = end ? end + 1 : c + strlen(c);
  return true;
}

/* A row opens with a PID, padded with spaces. */
static bool opens_row(const char *text) {
  size_t digits = strspn(text, "0123456789");

  return digits > 0 && digits < PID_COLUMN &&
         digits + strspn(text + digits, " ") >= PID_COLUMN;
}

bool galcore_take_client(const char **cursor, struct client_row *row) {
  const char *c = *cursor;
  uint64_t pid;

  if (!opens_row(c) || !take_u64(&c, &pid))
    return false;

  const char *name = *cursor + PID_COLUMN;
  const char *end = strchr(name, '\n');

  /* A name may hold newlines. */
  while (end && end[1] && !opens_row(end + 1))
    end = strchr(end + 1, '\n');
  if (!end)
    return false;
  *row = client_row_make(pid, name, (size_t)(end - name), 0);
  *cursor = end + 1;
  return true;
}

/* Returns -1 if the count is not known. */
static int count_clients(struct reader_ctx *ctx) {
  const char *text = file_text(ctx, GC, "clients");
  int clients = 0;

  if (!text)
    return -1;
  if (!take_text(&text, GALCORE_CLIENTS_HEADING)) {
    file_reject(ctx, FAULT_MALFORMED, "it has no heading");
    return -1;
  }
  for (struct client_row row; galcore_take_client(&text, &row);)
    clients++;
  return clients;
}

static enum fill_result fill_table(struct reader_ctx *ctx,
                                   struct process_table *table) {
  int clients = count_clients(ctx);

  if (clients <= 0)
    return clients == 0 ? FILL_DONE : FILL_FAILED;

  const char *text = file_text(ctx, GC, "vidmem");

  if (!text)
    return FILL_FAILED;
  for (struct client_row row; vidmem_take_process(&text, &row);)
    process_table_add(table, &row);
  if (starts_with(text, VIDMEM_NO_PROCESS) ||
      (clients > 1 && table->count == 1 && at_end(text))) {
    withhold(ctx, M_PROCESS_MEMORY,
             "gc/vidmem shows only one process, because a tool such as gputop "
             "wrote a PID to it; as root: echo 0 >" GC "/vidmem");
    return FILL_WITHHELD;
  }
  if (at_end(text))
    return FILL_DONE;
  file_reject(ctx, FAULT_MALFORMED, "a block does not describe a process");
  return FILL_FAILED;
}

static void read_processes(struct reader_ctx *ctx) {
  process_table_report(ctx, fill_table);
}

READER(vidmem, PROCESS_TABLE_MEMBERS, .name = "vidmem",
       .drivers = NAMES("galcore"), .read = read_processes);
