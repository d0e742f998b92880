PACKAGES_test += libdrm-dev

LIBDRM_CPPFLAGS ?= -isystem $(shell $(CC) -print-sysroot 2>/dev/null)/usr/include/libdrm
LIBDRM_LIBS ?= -ldrm_amdgpu

$(eval $(call bridge,amdgpu-status,sources/amd/libdrm/main.c,amdgpu.h,$(LIBDRM_CPPFLAGS),$(LIBDRM_LIBS)))
