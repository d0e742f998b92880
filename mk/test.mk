# Unit tests are tests/unit/test_*.c, with cmocka under ASan and UBSan. One that
# needs more than the core names it: UNIT_SOURCES_test_x := a.c b.c
#
# System tests are tests/system/test_*.py, with real daemons.
# CAPTURES may name a folder of files from real machines: see docs/development.md.

PYTHON ?= /usr/bin/python3
PYTEST_FLAGS ?= -n 6
SANITIZE ?= -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all \
	-fasynchronous-unwind-tables

PACKAGES_test += collectd-core collectd-dev libcmocka-dev libfuse3-dev fuse3 \
	pkg-config python3-pytest python3-pytest-xdist libyajl2 libgcrypt20 \
	libmicrohttpd12 libprotobuf-c1 python3-twisted python3-whisper \
	python3-cachetools python3-urllib3
UNPACKED_test += influxdb graphite-carbon

UNITS := $(basename $(notdir $(sort $(wildcard tests/unit/test_*.c))))
UNIT_SUPPORT := $(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c))
sanitized = $(patsubst %.c,$(BUILD)/sanitized/%.o,$(1))

$(BUILD)/sanitized/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE) -O1 $(SANITIZE) -MMD -MP -c -o $@ $<

.SECONDARY:
.SECONDEXPANSION:
$(BUILD)/unit/%: $(call sanitized,$(CORE) $(BOARD) $(UNIT_SUPPORT)) \
		$$(call sanitized,tests/unit/$$*.c $$(UNIT_SOURCES_$$*))
	@mkdir -p $(@D)
	$(LINK) $(SANITIZE) -o $@ $^ $(UNIT_LIBS_$*) -lcmocka -lm

$(BUILD)/tests/tools/serve.o: OUR_CPPFLAGS += $(FUSE_FLAGS)
FUSE_FLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags fuse3))
TOOL_LIBS_serve = $(shell pkg-config --libs fuse3)

$(BUILD)/tools/%: $(BUILD)/tests/tools/%.o $(call objects,$(CORE) $(BOARD))
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(TOOL_LIBS_$*)

.PHONY: test test-unit test-system test-programs
test: test-unit test-system

test-unit: $(UNITS:%=run-%)
run-test_%: $(BUILD)/unit/test_%
	$<

# What the system tests run; the build.mk files under tests/ add to it.
test-programs: all $(addprefix $(BUILD)/tools/,unpack serve catalogue)

test-system: test-programs
	BUILD=$(abspath $(BUILD)) CAPTURES=$(abspath $(CAPTURES)) \
		$(PYTHON) -m pytest $(PYTEST_FLAGS)
