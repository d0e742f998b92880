/* A bare amdgpu device on the rig, and gpu_metrics tables for it.
 *
 * A table is laid out as a compiler would, from its members in the order of
 * kgd_pp_interface.h. No offset is written down, and none is the decoder's. */
#ifndef TEST_AMD_CARD_H
#define TEST_AMD_CARD_H

#include "tests/unit/rig.h"

#define CARD "/sys/devices/pci0000:00/0000:03:00.0"
#define HWMON "hwmon/hwmon0/"

#define assert_amd(name, expected) assert_value("amd0/" name, expected)
#define assert_no_amd(name) assert_absent("amd0/" name)

/* Both play board statements in the device's directory, and report. */
void card_start(const char *statements);
void card_change(const char *statements);

/* Begins a table of all ones, and returns its size. Revision 1.3 is 13. */
size_t table_begin(int revision);

/* The index runs on through the partitions' records. */
void table_set_at(const char *member, size_t index, uint64_t number);
void table_set(const char *member, uint64_t number);

/* Fills the members of which no element has been set. */
void table_fill_rest(uint64_t number);

/* The statement that gives the card this table. */
const char *table_file(void);

#endif
