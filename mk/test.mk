# Unit tests are tests/unit/test_*.c, with cmocka under ASan and UBSan. One that
# needs more than the core says so in a build.mk under tests/:
#
#   $(BUILD)/unit/test_x: $(call sanitized,a.c b.c)
#   $(BUILD)/unit/test_x: TEST_LIBS := -lz
#
# System tests are tests/system/test_*.py, with real daemons.
# CAPTURES may name a folder of files from real machines: see docs/development.md.

PYTEST_FLAGS ?= -n 6
SANITIZE ?= -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all \
	-fasynchronous-unwind-tables

PACKAGES_test += collectd-core collectd-dev libcmocka-dev libfuse3-dev fuse3 lld \
	pkg-config python3-pytest python3-pytest-xdist libyajl2 libgcrypt20 \
	libmicrohttpd12 libprotobuf-c1 python3-twisted python3-whisper \
	python3-cachetools python3-urllib3
UNPACKED_test += influxdb graphite-carbon

# Python, for a script or suite that uses the modules of tests/system/.
TEST_PYTHON = BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/system $(PYTHON)

.PHONY: test test-unit test-system test-programs coverage
test: test-unit test-system

UNITS := $(basename $(notdir $(sort $(wildcard tests/unit/test_*.c))))
UNIT_SUPPORT := $(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c))
sanitized = $(patsubst %.c,$(BUILD)/sanitized/%.o,$(1))

$(BUILD)/sanitized/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE) -O1 $(SANITIZE) -MMD -MP -c -o $@ $<

$(UNITS:%=$(BUILD)/unit/%): $(BUILD)/unit/%: $(BUILD)/sanitized/tests/unit/%.o \
		$(call sanitized,$(CORE) $(BOARD) $(UNIT_SUPPORT))
	@mkdir -p $(@D)
	$(LINK) $(SANITIZE) -o $@ $^ $(TEST_LIBS) -lcmocka -lm

$(BUILD)/unit/test_scrub: $(call sanitized,plugin/cli/scrub.c $(CAPTURE_RULES))

test-unit: $(UNITS:%=run-%)
run-test_%: $(BUILD)/unit/test_%
	$<

TOOLS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
FUSE_FLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags fuse3))
$(BUILD)/tests/tools/serve.o: OUR_CPPFLAGS += $(FUSE_FLAGS)
$(BUILD)/tools/serve: TEST_LIBS = $(shell pkg-config --libs fuse3)

$(TOOLS): $(BUILD)/tools/%: $(BUILD)/tests/tools/%.o $(call objects,$(CORE) $(BOARD))
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(TEST_LIBS)

# What the system tests run. The build.mk files under tests/ add to it.
test-programs: all $(TOOLS)

test-system: test-programs
	CAPTURES=$(abspath $(CAPTURES)) $(TEST_PYTHON) -m pytest $(PYTEST_FLAGS)

# Line coverage of plugin/ and sources/, from the tests of `make test`. Those of
# the build itself and of long runs are left out: counters would upset them.
PACKAGES_coverage += $(PACKAGES_test) gcovr
UNPACKED_coverage += $(UNPACKED_test)
COVERED := $(BUILD)/coverage

coverage:
	@mkdir -p $(COVERED) && ln -sfn ../servers $(COVERED)/servers
	find $(COVERED) -name '*.gcda' -delete
	$(MAKE) BUILD=$(COVERED) CFLAGS='-O1 --coverage' SANITIZE= \
		PYTEST_FLAGS='$(PYTEST_FLAGS) -k "not test_build and not test_soak.py"' test
	rm -f a-*.gcno # left by the probe for libraries
	gcovr --filter plugin/ --filter sources/ --gcov-ignore-parse-errors \
		--sort-percentage --fail-under-line 90 $(COVERED)
