# The library comes with the driver and is loaded at run time.
CUDA ?= /usr/local/cuda
NVML_INCLUDE ?= $(CUDA)/include
NVML_SOURCES := sources/nvidia/nvml/main.c sources/util/counter.c

$(eval $(call bridge,nvml,$(NVML_SOURCES),nvml.h,-isystem $(NVML_INCLUDE),-ldl))
