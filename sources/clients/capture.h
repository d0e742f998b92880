/* For capture rules of files that list a GPU's clients. */
#ifndef GPU_CLIENTS_CAPTURE_H
#define GPU_CLIENTS_CAPTURE_H

#include "sources/clients/process_table.h"
#include "sources/core/capture_rule.h"

/* Replaces the name in a row, and returns the new name. */
const char *capture_rename_client(struct capture_file *file,
                                  struct client_row *row);

#endif
