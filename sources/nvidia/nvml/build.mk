# The library comes with the driver and is loaded at run time.
CUDA ?= /usr/local/cuda
NVML_INCLUDE ?= $(CUDA)/include

$(eval $(call bridge,nvml,sources/nvidia/nvml/main.c,nvml.h,-isystem $(NVML_INCLUDE),-ldl))
