# Stand-ins for an NVIDIA GPU, under the real bridges. Each needs the headers
# that its bridge needs. OLD_CUPTI_ROOT may name a second CUPTI to test with.

NVIDIA_STANDINS := $(BUILD)/standins/nvidia
LINK_STANDIN = $(COMPILE) $(LDFLAGS) -shared -Wl,-soname,$(@F) -o $@ $(filter %.c,$^)

ifneq ($(filter nvml,$(BRIDGES)),)
test-programs: $(NVIDIA_STANDINS)/libnvidia-ml.so.1
$(NVIDIA_STANDINS)/libnvidia-ml.so.1: $(addprefix tests/nvidia/,nvml.c device.c device.h)
	@mkdir -p $(@D)
	$(LINK_STANDIN) -isystem $(NVML_INCLUDE)
TIDY += tests/nvidia/nvml.c tests/nvidia/device.c
TIDY_FLAGS_tests/nvidia/nvml.c := -isystem $(NVML_INCLUDE)
endif

ifneq ($(filter cupti,$(BRIDGES)),)
test-programs: $(NVIDIA_STANDINS)/libcuda.so.1
$(NVIDIA_STANDINS)/libcuda.so.1: $(addprefix tests/nvidia/,cuda.c pm_sampling.c device.c device.h)
	@mkdir -p $(@D)
	$(LINK_STANDIN) $(PM_SAMPLING_FLAGS) -ldl
TIDY += tests/nvidia/cuda.c tests/nvidia/pm_sampling.c
TIDY_FLAGS_tests/nvidia/cuda.c := $(PM_SAMPLING_FLAGS)
TIDY_FLAGS_tests/nvidia/pm_sampling.c := $(PM_SAMPLING_FLAGS)

ifdef OLD_CUPTI_ROOT
test-programs: $(NVIDIA_STANDINS)/old-cupti
$(NVIDIA_STANDINS)/old-cupti: $(PM_SAMPLING_SOURCES) $(SERVE) $(wildcard sources/nvidia/cupti/*.h)
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $(filter %.c,$^) -ldl \
		$(call pm_sampling_flags,$(OLD_CUPTI_ROOT),$(call cupti_library,$(OLD_CUPTI_ROOT)))
endif
endif
