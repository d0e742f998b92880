# The plugin on a real kernel: Debian's, under qemu, with a driver of our own.
# The guest runs this machine's collectd, so this machine must be amd64.

PACKAGES_test-kernel += collectd-core python3-pytest qemu-system-x86 cpio libelf1
UNPACKED_test-kernel += busybox-static
GUEST := $(BUILD)/guest

$(GUEST)/linux/vmlinuz: tests/kernel/fetch-linux
	$< $(abspath $(@D))

# Kbuild writes beside its sources, and must not inherit our variables.
$(GUEST)/driver/standin.ko: tests/kernel/standin.c $(GUEST)/linux/vmlinuz
	install -D -m 644 -t $(@D) $<
	echo 'obj-m := standin.o' >$(@D)/Kbuild
	env -i PATH="$$PATH" make -s -C $(GUEST)/linux/headers M=$(abspath $(@D)) modules

$(GUEST)/initramfs: tests/kernel/make-initramfs tests/kernel/init \
		$(GUEST)/driver/standin.ko $(BUILD)/gpu.so $(BUILD)/collectd-gpu
	$< $(BUILD) >$@.part
	mv $@.part $@

.PHONY: test-kernel
test-kernel: $(GUEST)/initramfs
	BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/system $(PYTHON) -m pytest tests/kernel
