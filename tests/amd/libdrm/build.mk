# A stand-in for the kernel, preloaded under the real libdrm_amdgpu.

test-programs: $(BUILD)/standins/amdgpu-kernel.so
$(BUILD)/standins/amdgpu-kernel.so: tests/amd/libdrm/kernel.c
	@mkdir -p $(@D)
	$(COMPILE) $(LIBDRM_CPPFLAGS) $(LDFLAGS) -shared -o $@ $<

TIDY += tests/amd/libdrm/kernel.c
TIDY_FLAGS_tests/amd/libdrm/kernel.c := $(LIBDRM_CPPFLAGS)
