# make PVRSCOPE_SDK=/path/to/Native_SDK [PVRSCOPE_PLATFORM=Linux_armv7hf]
#
# The SDK has a static C++ library for each platform, in lib/.

PVRSCOPE_PLATFORM ?= Linux_armv8_64
PVRSCOPE_INCLUDE ?= $(if $(PVRSCOPE_SDK),$(PVRSCOPE_SDK)/include)
PVRSCOPE_LIBRARY ?= $(PVRSCOPE_SDK)/lib/$(PVRSCOPE_PLATFORM)/libPVRScopeDeveloper.a
PVRSCOPE_SOURCES := sources/powervr/pvrscope/main.c sources/util/counter.c

$(eval $(call bridge,pvrscope,$(PVRSCOPE_SOURCES),PVRScopeStats.h,\
	$(addprefix -isystem ,$(PVRSCOPE_INCLUDE)),$(PVRSCOPE_LIBRARY) -lstdc++ -lm -ldl -lrt))
