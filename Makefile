# make                the plugin, the command, and each bridge whose SDK is found
# make FAMILIES="tegra powervr"      the same, for those families of GPUs only
# make install        honours DESTDIR, PREFIX and PLUGINDIR; so does uninstall
# make deps deb       builds the Debian packages
# make deps jetpack6  gathers them for JetPack 6, with the collectd that it lacks
# make deps demo      shows values through a real collectd
# make deps test      runs the tests; test-packages and test-cross have more
# make deps lint      checks format, warnings and static analysis
#
# `deps` installs the Debian packages that the other goals on the line need.

VERSION := 0.2.0
BUILD ?= build
PYTHON ?= /usr/bin/python3

PREFIX ?= /usr
BINDIR ?= $(PREFIX)/bin
PLUGINDIR ?= $(PREFIX)/lib/collectd
BRIDGEDIR ?= $(PREFIX)/libexec/collectd-gpu
DATADIR ?= $(PREFIX)/share/collectd-gpu
DOCDIR ?= $(PREFIX)/share/doc/collectd-gpu
MANDIR ?= $(PREFIX)/share/man

# For size. With -g, a debugger still has what it needs to unwind.
CFLAGS ?= -Os -g -fno-asynchronous-unwind-tables -fno-unwind-tables

.PHONY: all clean
all:
clean:
	rm -rf $(BUILD)

# Each line may use what the lines above it define. The files that one wildcard
# finds do not depend on each other's order.
include mk/compile.mk   # flags, objects, and probes of the compiler
include mk/families.mk  # which families to build; reads sources/*/build.mk
include mk/top.mk       # whether the command gets its `top`
include mk/plugin.mk    # gpu.so and the collectd-gpu command
include mk/bridges.mk   # the parts that need a vendor's SDK
include mk/install.mk   # install, uninstall, deb and jetpack6
include mk/scripts.mk   # demo, docs and dashboards
include mk/test.mk      # unit tests, system tests and coverage
include $(sort $(wildcard tests/*/build.mk))  # stand-ins, and the other suites
include mk/lint.mk
include mk/deps.mk
