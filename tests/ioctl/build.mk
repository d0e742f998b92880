# Each model of a driver becomes a library to preload: see standin.h.
DRIVER_MODELS := $(filter-out %/standin.c,$(wildcard tests/ioctl/*.c))
KERNEL_STANDINS := $(DRIVER_MODELS:tests/ioctl/%.c=$(BUILD)/standins/%-kernel.so)
TIDY += $(wildcard tests/ioctl/*.c)

test-programs: $(KERNEL_STANDINS)
$(KERNEL_STANDINS): $(BUILD)/standins/%-kernel.so: $(call objects,tests/ioctl/%.c tests/ioctl/standin.c)
	@mkdir -p $(@D)
	$(LINK) -shared -o $@ $^
