# Jetson Thor has the nvidia driver, but a Tegra's sensors and memory.
nvidia_NEEDS := tegra
nvidia_BRIDGES := nvml cupti cuda-trace
nvidia_LIBRARIES := trace
nvidia_COMMAND_SOURCES := sources/nvidia/trace/launch.c sources/nvidia/check/needs.c

SDK_VARIABLES += CUDA NVML_INCLUDE
CUDA ?= $(call on_this_machine,/usr/local/cuda)

# NVML's library comes with the driver, and is loaded at run time.
NVML_INCLUDE ?= $(CUDA)/include

nvml_SOURCES := $(wildcard sources/nvidia/nvml/*.c)
nvml_HEADER := nvml.h
nvml_CPPFLAGS := -isystem $(NVML_INCLUDE)
nvml_LIBS := -ldl

# PM sampling came with CUDA 12.6. Its structures differ between versions, so
# the bridge loads the library that goes with the headers, by its full path.
# Some toolkits keep CUPTI under extras/.
CUPTI_ROOT ?= $(CUDA)$(if $(wildcard $(CUDA)/extras/CUPTI/include),/extras/CUPTI)
cupti_library = $(foreach dir,$(realpath $(firstword $(wildcard $(1)/lib64 $(1)/lib))), \
	$(lastword $(sort $(wildcard $(dir)/libcupti.so.[0-9][0-9]))))
CUPTI_LIBRARY ?= $(call on_device,$(call cupti_library,$(CUPTI_ROOT)))

# $(call cupti_flags,ROOT,LIBRARY)
cupti_flags = -isystem $(1)/include -isystem $(CUDA)/include \
	-isystem sources/nvidia/cupti/shim -DCUPTI_LIBRARY=\"$(or $(strip $(2)),libcupti.so)\"

cupti_SOURCES := $(wildcard sources/nvidia/cupti/*.c)
cupti_HEADER := cupti_pmsampling.h
cupti_CPPFLAGS := $(call cupti_flags,$(CUPTI_ROOT),$(CUPTI_LIBRARY))
cupti_LIBS := -ldl

# Tracing has two halves. An application loads the library, which sends records
# to the cuda-trace bridge. The bridge needs no SDK.
TRACE_MODEL := $(addprefix sources/nvidia/trace/,message.c footprint.c timeline.c)
cuda-trace_SOURCES := sources/nvidia/trace/receiver.c $(TRACE_MODEL)

trace_SOURCES := $(addprefix sources/nvidia/trace/,inject.c outbox.c)
trace_HEADER := cupti_activity.h
trace_CPPFLAGS := $(addprefix -isystem $(CUDA)/,include extras/CUPTI/include)
trace_LIBS := $(foreach dir,$(wildcard $(addprefix $(CUDA)/,lib64 lib extras/CUPTI/lib64)), \
	-L$(dir) -Wl,-rpath,$(call on_device,$(dir))) -lcupti -ldl

# The library stays mapped for the sake of its thread and its exit handler.
trace_LDFLAGS := -shared -Wl,--version-script=sources/nvidia/trace/exports.map,-z,nodelete,-z,defs
$(BUILD)/libcollectd-gpu-trace.so: sources/nvidia/trace/exports.map
