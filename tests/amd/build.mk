UNIT_SOURCES_test_amd_revisions := tests/amd/card.c
UNIT_SOURCES_test_amd_table := tests/amd/card.c
UNIT_SOURCES_test_amd_files := tests/amd/card.c
UNIT_SOURCES_test_amd_sampling := tests/amd/card.c
UNIT_LIBS_test_amd_pmu := -Wl,--wrap=syscall
