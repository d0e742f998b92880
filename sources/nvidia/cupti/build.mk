# PM sampling came with CUDA 12.6. Its structures differ between versions, so
# the bridge loads the library that goes with the headers, by its full path.
CUDA ?= /usr/local/cuda
CUPTI_ROOT ?= $(CUDA)$(if $(wildcard $(CUDA)/extras/CUPTI/include),/extras/CUPTI)
cupti_library = $(foreach dir,$(realpath $(firstword $(wildcard $(1)/lib64 $(1)/lib))), \
	$(lastword $(sort $(wildcard $(dir)/libcupti.so.[0-9][0-9]))))
CUPTI_LIBRARY ?= $(call cupti_library,$(CUPTI_ROOT))

# $(call pm_sampling_flags,ROOT,LIBRARY)
pm_sampling_flags = -isystem $(1)/include -isystem $(CUDA)/include \
	-isystem sources/nvidia/cupti/shim -DCUPTI_LIBRARY=\"$(or $(strip $(2)),libcupti.so)\"
PM_SAMPLING_FLAGS := $(call pm_sampling_flags,$(CUPTI_ROOT),$(CUPTI_LIBRARY))
PM_SAMPLING_SOURCES := $(wildcard sources/nvidia/cupti/*.c) sources/util/counter.c

$(eval $(call bridge,cupti,$(PM_SAMPLING_SOURCES),cupti_pmsampling.h,$(PM_SAMPLING_FLAGS),-ldl))
