#include "sources/core/file_status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct ledger_entry *add_entry(struct ledger *ledger, const char *path,
                                      size_t size) {
  if (ledger->count == LEDGER_MAX)
    return NULL;

  struct ledger_entry **entries = array_grow(ledger->entry, ledger->count,
                                             &ledger->capacity, sizeof(void *));

  if (!entries)
    return NULL;
  ledger->entry = entries;

  struct ledger_entry *entry = calloc(1, sizeof *entry + size);

  if (!entry)
    return NULL;
  entry->size = size;
  memcpy(entry->path, path, size);
  entries[ledger->count++] = entry;
  return entry;
}

struct ledger_entry *ledger_entry(struct ledger *ledger, const char *path) {
  size_t size = strlen(path) + 1;

  for (size_t tried = 0; tried < ledger->count; tried++) {
    if (ledger->next >= ledger->count)
      ledger->next = 0;

    struct ledger_entry *entry = ledger->entry[ledger->next++];

    if (entry->size == size && memcmp(entry->path, path, size) == 0)
      return entry;
  }
  return add_entry(ledger, path, size);
}

static void tell(struct ledger *ledger, struct ledger_entry *entry,
                 struct notes *notes, double now) {
  char text[NOTE_SIZE];

  ledger->vanished |= entry->fault == FAULT_VANISHED;
  if (entry->fault == FAULT_DENIED || entry->fault == FAULT_UNMOUNTED) {
    ledger->blocked = (struct cause){entry->fault, entry->path, NULL};
  } else if (fault_is_failure(entry->fault)) {
    entry->warned = entry->fault != FAULT_BUSY;
    snprintf(text, sizeof text, "%s: %s%s%s", entry->path,
             fault_text(entry->fault), entry->reason ? ": " : "",
             entry->reason ? entry->reason : "");
    notes_add(notes, now, entry->warned ? NOTE_WARNING : NOTE_INFO, text);
  } else if (entry->fault == FAULT_NONE && entry->warned) {
    entry->warned = false;
    snprintf(text, sizeof text, "%s: answers again", entry->path);
    notes_add(notes, now, NOTE_INFO, text);
  }
}

bool ledger_settle(struct ledger *ledger, struct notes *notes, double now) {
  bool failing = false;

  for (size_t i = 0; i < ledger->count; i++) {
    struct ledger_entry *entry = ledger->entry[i];

    if (entry->fault == entry->told)
      continue;
    tell(ledger, entry, notes, now);
    entry->told = entry->fault;
    failing |= fault_is_failure(entry->fault);
  }
  return failing;
}

/* A file that is open as it is removed gives ENODEV or EIO. */
static bool is_loss(const struct ledger_entry *entry) {
  return entry->fault != entry->told &&
         (entry->fault == FAULT_VANISHED || entry->fault == FAULT_IO);
}

bool ledger_has_losses(const struct ledger *ledger) {
  for (size_t i = 0; i < ledger->count; i++)
    if (is_loss(ledger->entry[i]))
      return true;
  return false;
}

void ledger_forget_losses(struct ledger *ledger) {
  for (size_t i = 0; i < ledger->count; i++)
    if (is_loss(ledger->entry[i]))
      ledger->entry[i]->fault = ledger->entry[i]->told;
  ledger->vanished = true;
}

void ledger_renew(struct ledger *ledger) {
  for (size_t i = 0; i < ledger->count; i++)
    ledger->entry[i]->tried = false;
}

void ledger_free(struct ledger *ledger) {
  for (size_t i = 0; i < ledger->count; i++)
    free(ledger->entry[i]);
  free(ledger->entry);
  *ledger = (struct ledger){0};
}
