# Stand-ins for an NVIDIA GPU, under the real bridges. Each needs the headers
# that its bridge needs. OLD_CUPTI_ROOT may name a second CUPTI to test with.

NVIDIA_STANDINS := $(BUILD)/standins/nvidia
LINK_STANDIN = $(COMPILE) $(LDFLAGS) -shared -Wl,-soname,$(@F) -o $@ $(filter %.c,$^)

ifneq ($(filter nvml,$(BRIDGES)),)
test-programs: $(NVIDIA_STANDINS)/libnvidia-ml.so.1
$(NVIDIA_STANDINS)/libnvidia-ml.so.1: $(addprefix tests/nvidia/,nvml.c device.c device.h) \
		$(BUILD)/nvml.flags
	@mkdir -p $(@D)
	$(LINK_STANDIN) $(nvml_CPPFLAGS)
$(call tidy_with,tests/nvidia/nvml.c tests/nvidia/device.c,$(nvml_CPPFLAGS))
endif

ifneq ($(filter cupti,$(BRIDGES)),)
test-programs: $(NVIDIA_STANDINS)/libcuda.so.1
$(NVIDIA_STANDINS)/libcuda.so.1: $(addprefix tests/nvidia/,cuda.c pm_sampling.c device.c device.h) \
		$(BUILD)/cupti.flags
	@mkdir -p $(@D)
	$(LINK_STANDIN) $(cupti_CPPFLAGS) -ldl
$(call tidy_with,tests/nvidia/cuda.c tests/nvidia/pm_sampling.c,$(cupti_CPPFLAGS))

ifdef OLD_CUPTI_ROOT
test-programs: $(NVIDIA_STANDINS)/old-cupti
$(NVIDIA_STANDINS)/old-cupti: $(cupti_SOURCES) $(BRIDGE_SUPPORT) $(wildcard sources/nvidia/cupti/*.h)
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $(filter %.c,$^) -ldl \
		$(call cupti_flags,$(OLD_CUPTI_ROOT),$(call cupti_library,$(OLD_CUPTI_ROOT)))
endif
endif
