# The plugin on the kernel's own GPU drivers, under QEMU: see docs/real-drivers.md.

GUEST_ARCHES := arm64 armhf
GUEST_PACKAGES := busybox-static collectd-core libc6 libcap2 libgcc-s1 libyajl2 \
	libgcrypt20 libgpg-error0
guest_triplet_arm64 := aarch64-linux-gnu
guest_triplet_armhf := arm-linux-gnueabihf

# A kernel is named SERIES-ARCH, and comes from the Debian release of that series.
GUEST_KERNELS := 6.12-arm64 6.1-arm64 6.1-armhf
debian_suite_6.1 := bookworm
debian_suite_6.12 := trixie

PACKAGES_test-drivers += qemu-system-arm device-tree-compiler cpio kmod xz-utils libelf1 \
	debian-archive-keyring python3-pytest python3-pytest-xdist python3-whisper \
	$(foreach arch,$(GUEST_ARCHES),gcc-$(guest_triplet_$(arch)) libc6-dev-$(arch)-cross)
UNPACKED_test-drivers += influxdb $(foreach arch,$(GUEST_ARCHES),$(GUEST_PACKAGES:%=%:$(arch)))

GUESTS := $(BUILD)/guests
KERNELS := $(BUILD)/servers/linux
suite_and_arch = $(debian_suite_$(firstword $(subst -, ,$(1)))) $(lastword $(subst -, ,$(1)))

$(KERNELS)/%/vmlinuz:
	tests/drivers/fetch-linux $(@D) $(call suite_and_arch,$*)

$(KERNELS)/%-headers/headers:
	tests/drivers/fetch-linux $(@D) $(call suite_and_arch,$*) headers

# Each file of jobs/ but generator.c makes the program DRIVER-jobs.
JOB_DRIVERS := $(filter-out generator,$(basename $(notdir $(wildcard tests/drivers/jobs/*.c))))

define guest_rules
GUEST_CC_$(1) = $(guest_triplet_$(1))-gcc -std=gnu11 -O1 -s -I. -D_GNU_SOURCE \
	-D_FILE_OFFSET_BITS=64 $(WARNINGS) -Werror

$(GUESTS)/$(1)/bin/agent: tests/drivers/agent.c
	@mkdir -p $$(@D)
	$$(GUEST_CC_$(1)) -o $$@ $$<

$(GUESTS)/$(1)/bin/%-jobs: tests/drivers/jobs/%.c tests/drivers/jobs/generator.c \
		tests/drivers/jobs/generator.h
	@mkdir -p $$(@D)
	$$(GUEST_CC_$(1)) -o $$@ $$(filter %.c,$$^)

.PHONY: guest-$(1)
guest-$(1): $(addprefix $(GUESTS)/$(1)/bin/,agent $(JOB_DRIVERS:%=%-jobs)) \
		$(patsubst %,$(KERNELS)/%/vmlinuz,$(filter %-$(1),$(GUEST_KERNELS)))
	$$(MAKE) -s BUILD=$(GUESTS)/$(1) CC=$(guest_triplet_$(1))-gcc \
		$(GUESTS)/$(1)/gpu.so $(GUESTS)/$(1)/collectd-gpu
endef
$(foreach arch,$(GUEST_ARCHES),$(eval $(call guest_rules,$(arch))))

# Kbuild writes beside its sources, and must not inherit our variables.
$(GUESTS)/arm64/standin.ko: tests/drivers/standin.c $(KERNELS)/6.1-arm64-headers/headers
	install -D -m 644 -t $(@D)/standin $<
	echo 'obj-m := standin.o' >$(@D)/standin/Kbuild
	env -i PATH="$$PATH" make -s -C $(word 2,$^) M=$(abspath $(@D)/standin) \
		CROSS_COMPILE=$(guest_triplet_arm64)- CC=$(guest_triplet_arm64)-gcc modules
	cp $(@D)/standin/standin.ko $@

.PHONY: test-drivers test-kernel
test-drivers: $(GUEST_ARCHES:%=guest-%) $(GUESTS)/arm64/standin.ko $(BUILD)/tools/unpack
	$(TEST_PYTHON) -m pytest --dist loadgroup $(PYTEST_FLAGS) tests/drivers

PACKAGES_bench-accuracy = $(PACKAGES_test-drivers)
UNPACKED_bench-accuracy = $(UNPACKED_test-drivers)

.PHONY: bench-accuracy
bench-accuracy: guest-arm64
	$(TEST_PYTHON) tests/drivers/measure_accuracy.py

# An older name for the same.
test-kernel: test-drivers
PACKAGES_test-kernel = $(PACKAGES_test-drivers)
UNPACKED_test-kernel = $(UNPACKED_test-drivers)
