# make                the plugin, and each bridge whose SDK is found
# make install        honours DESTDIR, PREFIX and PLUGINDIR
# make deps deb       builds the Debian packages
# make deps demo      shows values through a real collectd
# make deps test      runs the tests; test-packages and test-cross have more
# make deps lint      checks format, warnings and static analysis
#
# `deps` installs the Debian packages that the other goals on the line need.

VERSION := 0.1.0
BUILD ?= build

PREFIX ?= /usr
BINDIR ?= $(PREFIX)/bin
PLUGINDIR ?= $(PREFIX)/lib/collectd
BRIDGEDIR ?= $(PREFIX)/libexec/collectd-gpu
DATADIR ?= $(PREFIX)/share/collectd-gpu
DOCDIR ?= $(PREFIX)/share/doc/collectd-gpu
MANDIR ?= $(PREFIX)/share/man

# For size. With -g, a debugger still has what it needs to unwind.
CFLAGS ?= -Os -g -fno-asynchronous-unwind-tables -fno-unwind-tables
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wconversion -Wno-missing-field-initializers
OUR_CPPFLAGS = -I. -I$(BUILD)/generated -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-DVERSION_TEXT='"$(VERSION)"' -DBRIDGE_DIR='"$(BRIDGEDIR)"'
OUR_CFLAGS = -std=c11 -pthread -fPIC $(WARNINGS) $(WERROR)
COMPILE = $(CC) $(OUR_CPPFLAGS) $(CPPFLAGS) $(OUR_CFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS)

# collectd's headers are used if the compiler has them. NAME_LENGTH is for a
# collectd that was configured --with-data-max-name-len and ships none.
has_header = $(shell $(CC) $(CPPFLAGS) $(2) -E -include $(1) -x c /dev/null \
	>/dev/null 2>&1 && echo yes)
COLLECTD_INCLUDE ?= $(shell $(CC) -print-sysroot 2>/dev/null)/usr/include/collectd
HEADER_FLAGS := -DHAVE_COLLECTD_HEADERS -DHAVE_CONFIG_H -isystem $(COLLECTD_INCLUDE)
ifdef NAME_LENGTH
COLLECTD_FLAGS := -DDATA_MAX_NAME_LEN=$(NAME_LENGTH)
else ifeq ($(call has_header,collectd/core/daemon/plugin.h,$(HEADER_FLAGS)),yes)
COLLECTD_FLAGS := $(HEADER_FLAGS)
endif

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

# Bridges live one level further down, in sources/*/*/, each with a build.mk.
SHARED := bridge clients core linux util
FAMILIES ?= $(filter-out $(SHARED),$(patsubst sources/%/,%,$(wildcard sources/*/)))
in_folders = $(sort $(wildcard $(foreach folder,$(1),sources/$(folder)/$(2))))
# A folder's capture.c says what a capture must hide. Only the command needs it.
CAPTURE_RULES := $(call in_folders,$(SHARED) $(FAMILIES),capture.c)
CORE := $(filter-out $(CAPTURE_RULES),$(call in_folders,$(SHARED) $(FAMILIES),*.c)) \
	$(sort $(wildcard plugin/collector/*.c))
BOARD := $(sort $(wildcard plugin/board/*.c))

.PHONY: all install clean
all: $(BUILD)/gpu.so

# The library stays mapped for the sake of a thread that is stuck in the kernel.
$(BUILD)/gpu.so: $(call objects,$(CORE) plugin/collectd.c) plugin/exports.map
	$(LINK) -shared -Wl,--version-script=plugin/exports.map,-z,nodelete \
		-o $@ $(filter %.o,$^)

$(BUILD)/plugin/collectd.o: OUR_CPPFLAGS += $(COLLECTD_FLAGS)

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

# A flags file changes only when the flags do, as with a new PREFIX at install
# time or another SDK.
define remember_flags
@mkdir -p $(@D)
@echo "$$REMEMBERED" | cmp -s - $@ || echo "$$REMEMBERED" >$@
endef

$(BUILD)/flags: export REMEMBERED := $(COMPILE) $(COLLECTD_FLAGS) $(LDFLAGS)
$(BUILD)/flags: FORCE | $(BUILD)/generated/families.def
	$(remember_flags)

$(BUILD)/generated/families.def: FORCE
	@mkdir -p $(@D)
	@printf '#include "%s"\n' $(call in_folders,$(FAMILIES),*.def) | grep -v '""' >$@.new; \
		cmp -s $@.new $@ && rm $@.new || mv $@.new $@
FORCE:

# $(call install_tree,FROM,TO), with modes that do not depend on the umask.
install_tree = cd $(1) && find . -type f ! -path './man/*' -print0 | \
	xargs -0 -I{} install -D -m 644 {} $(abspath $(DESTDIR)$(2))/{}

install: all
	install -D -m 644 -t $(DESTDIR)$(PLUGINDIR) $(BUILD)/gpu.so
	install -D -m 644 -t $(DESTDIR)$(DATADIR) types.db
	install -D -m 644 -t $(DESTDIR)$(DATADIR)/systemd packaging/systemd/unprivileged.conf
	$(call install_tree,conf,$(DATADIR)/conf)
	$(call install_tree,docs,$(DOCDIR))

clean:
	rm -rf $(BUILD)

include mk/bridges.mk
include $(sort $(wildcard sources/*/*/build.mk plugin/*/build.mk))
include mk/test.mk mk/lint.mk mk/coverage.mk mk/scripts.mk
include $(sort $(wildcard tests/*/build.mk tests/*/*/build.mk packaging/build.mk))
include mk/deps.mk

-include $(shell find $(BUILD) -name servers -prune -o -type f -name '*.d' -print 2>/dev/null)
