#ifndef TEST_FUZZ_H
#define TEST_FUZZ_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Adds a seed to the corpus that the command line names last. */
void add_seed(int argc, char **argv, const void *data, size_t size);

#endif
