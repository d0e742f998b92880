# Builds with other compilers and C libraries, and plays every board on each.
# One of them: make test-cross-armhf

CROSS_ARCHES := arm64 armhf
CROSS_ROOT := collectd-core libc6 libcap2 libgcc-s1 libyajl2 $(NCURSES_PACKAGES)

PACKAGES_test-cross += $(PACKAGES_deb) collectd-core libyajl2 libfuse3-dev fuse3 \
	pkg-config python3-pytest python3-pytest-xdist python3-whisper qemu-user \
	tmux musl-tools $(foreach arch,$(CROSS_ARCHES),$(cross_packages_$(arch)))
UNPACKED_test-cross += collectd:arm64 \
	$(foreach arch,$(CROSS_ARCHES),$(CROSS_ROOT:%=%:$(arch)))

CROSS := $(abspath $(BUILD))/cross
SERVERS := $(abspath $(BUILD))/servers
CROSS_SETTINGS := WERROR=-Werror CUDA= ROCM_PATH= DEB_BUILD_OPTIONS=noautodbgsym
BOARD_TOOLS := $(BUILD)/tools/unpack $(BUILD)/tools/serve

CROSS_PYTEST = $(TEST_PYTHON) -m pytest $(PYTEST_FLAGS)

.PHONY: test-cross $(addprefix test-cross-,$(CROSS_ARCHES) musl gcc7)
test-cross: $(addprefix test-cross-,$(CROSS_ARCHES) musl gcc7)

# The plugin from the .deb, in Debian's collectd for that architecture. The
# loader is called by name, because qemu's -L would also redirect "/", from where
# the plugin checks the path to each bridge.
qemu_arm64 := qemu-aarch64
qemu_armhf := qemu-arm
loader = $$(echo $(SERVERS)/$(1)/lib/ld-linux-*) --library-path \
	$$(echo $(SERVERS)/$(1)/lib/*-gnu*):$$(echo $(SERVERS)/$(1)/usr/lib/*-gnu*)
more_tests_arm64 := tests/cross/test_jetpack6.py
$(CROSS_ARCHES:%=test-cross-%): test-cross-%: $(BOARD_TOOLS)
	$(CROSS_SETTINGS) NCURSES_ROOT=$(SERVERS)/$* packaging/build-deb $(CROSS)/$* $*
	dpkg-deb -x $(CROSS)/$*/collectd-gpu_*.deb $(CROSS)/$*
	TARGET_BUILD=$(CROSS)/$*/usr/lib/collectd \
	TARGET_STOCK_PLUGINS=$(SERVERS)/$*/usr/lib/collectd \
	TARGET_COLLECTD="$(qemu_$*) $(call loader,$*) $(SERVERS)/$*/usr/sbin/collectd" \
	TARGET_COMMAND="$(qemu_$*) $(call loader,$*) $(CROSS)/$*/usr/bin/collectd-gpu" \
		$(CROSS_PYTEST) tests/system/test_boards.py::test_board \
		tests/cross/test_packaged_top.py $(more_tests_$*)

# Debian's musl-gcc sees no kernel headers, and must not see glibc's beside them.
test-cross-musl:
	mkdir -p $(CROSS)/musl/kernel
	ln -sf /usr/include/linux /usr/include/asm-generic \
		/usr/include/$$(cc -print-multiarch)/asm $(CROSS)/musl/kernel
	$(MAKE) -s $(CROSS_SETTINGS) BUILD=$(CROSS)/musl CC=musl-gcc \
		CPPFLAGS='-isystem $(CROSS)/musl/kernel' all
	TARGET_BUILD=$(CROSS)/musl LOADER=$$(echo /lib/ld-musl-*.so.1) \
		$(CROSS_PYTEST) -n 0 tests/cross/test_libc.py

# JetPack 4 has gcc 7 and glibc 2.27. conda-forge has that gcc, and glibc 2.17.
OLD_CC := $(SERVERS)/gcc7/bin/x86_64-conda-linux-gnu-gcc
OLD_LIBC := $(SERVERS)/gcc7/x86_64-conda-linux-gnu/sysroot/lib64

ifeq ($(shell command -v micromamba >/dev/null && uname -m),x86_64)
# Its own HOME keeps it out of the user's list of environments.
$(OLD_CC):
	HOME=$(SERVERS)/mamba micromamba create -q -y -r $(SERVERS)/mamba \
		-p $(SERVERS)/gcc7 --override-channels -c conda-forge \
		gcc_impl_linux-64=7 sysroot_linux-64=2.17

test-cross-gcc7: $(OLD_CC) $(BOARD_TOOLS)
	$(MAKE) -s $(CROSS_SETTINGS) BUILD=$(CROSS)/gcc7 CC=$(OLD_CC) all
	TARGET_BUILD=$(CROSS)/gcc7 LOADER=$(OLD_LIBC)/ld-linux-x86-64.so.2 \
		$(CROSS_PYTEST) -n 0 tests/cross/test_libc.py \
		'tests/system/test_boards.py::test_board[nano-r32]'
else
test-cross-gcc7:
	@echo "Skipped: the build with gcc 7, which needs micromamba on x86-64"
endif
