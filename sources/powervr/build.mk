powervr_BRIDGES := pvrscope

# make PVRSCOPE_SDK=/path/to/Native_SDK [PVRSCOPE_PLATFORM=Linux_armv7hf]
#
# The SDK has a static C++ library for each platform, in lib/.
SDK_VARIABLES += PVRSCOPE_SDK
PVRSCOPE_PLATFORM ?= Linux_armv8_64
PVRSCOPE_INCLUDE ?= $(if $(PVRSCOPE_SDK),$(PVRSCOPE_SDK)/include)
PVRSCOPE_LIBRARY ?= $(PVRSCOPE_SDK)/lib/$(PVRSCOPE_PLATFORM)/libPVRScopeDeveloper.a

pvrscope_SOURCES := $(wildcard sources/powervr/pvrscope/*.c)
pvrscope_HEADER := PVRScopeStats.h
pvrscope_CPPFLAGS := $(addprefix -isystem ,$(PVRSCOPE_INCLUDE))
pvrscope_LIBS := $(PVRSCOPE_LIBRARY) -lstdc++ -lm -ldl -lrt
