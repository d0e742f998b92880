ROCM_PATH ?= /opt/rocm

ROCPROFILER := $(wildcard sources/amd/rocprofiler/*.c) sources/util/counter.c
ROCPROFILER_LIBS ?= -L$(ROCM_PATH)/lib -Xlinker -rpath=$(ROCM_PATH)/lib \
	-lrocprofiler-sdk -lhsa-runtime64

# counter_config.h came with version 1.0, in ROCm 7.
$(eval $(call bridge,rocprofiler,$(ROCPROFILER),rocprofiler-sdk/counter_config.h,-isystem $(ROCM_PATH)/include,$(ROCPROFILER_LIBS)))
