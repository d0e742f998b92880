amd_BRIDGES := amdgpu-status rocprofiler
amd_PACKAGES := libdrm-dev
amd_COMMAND_SOURCES := sources/amd/check/needs.c

LIBDRM_CPPFLAGS ?= -isystem $(SYSROOT)/usr/include/libdrm
LIBDRM_LIBS ?= -ldrm_amdgpu

amdgpu-status_SOURCES := $(wildcard sources/amd/libdrm/*.c)
amdgpu-status_HEADER := amdgpu.h
amdgpu-status_CPPFLAGS := $(LIBDRM_CPPFLAGS)
amdgpu-status_LIBS := $(LIBDRM_LIBS)

SDK_VARIABLES += ROCM_PATH
ROCM_PATH ?= $(call on_this_machine,/opt/rocm)
ROCPROFILER_LIBS ?= -L$(ROCM_PATH)/lib -Xlinker -rpath=$(call on_device,$(ROCM_PATH)/lib) \
	-lrocprofiler-sdk -lhsa-runtime64

# This header came with version 1.0, in ROCm 7.
rocprofiler_SOURCES := $(wildcard sources/amd/rocprofiler/*.c)
rocprofiler_HEADER := rocprofiler-sdk/counter_config.h
rocprofiler_CPPFLAGS := -isystem $(ROCM_PATH)/include
rocprofiler_LIBS := $(ROCPROFILER_LIBS)
