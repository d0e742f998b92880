$(addprefix $(BUILD)/unit/test_amd_,chips files load revisions sampling table): $(call sanitized,tests/amd/card.c)
$(BUILD)/unit/test_amd_pmu: TEST_LIBS := -Wl,--wrap=syscall

# A stand-in for the kernel, preloaded under the real libdrm_amdgpu.
test-programs: $(BUILD)/standins/amdgpu-kernel.so
$(BUILD)/standins/amdgpu-kernel.so: tests/amd/libdrm/kernel.c
	@mkdir -p $(@D)
	$(COMPILE) $(LIBDRM_CPPFLAGS) $(LDFLAGS) -shared -o $@ $<
$(call tidy_with,tests/amd/libdrm/kernel.c,$(LIBDRM_CPPFLAGS))

# The rocprofiler bridge, over stand-ins for AMD's headers and libraries.
ROCPROFILER_STANDIN := $(rocprofiler_SOURCES) $(wildcard tests/amd/rocprofiler/*.c)

test-programs: $(BUILD)/standins/rocprofiler
$(BUILD)/standins/rocprofiler: $(ROCPROFILER_STANDIN) $(call objects,$(BRIDGE_SUPPORT)) \
		$(wildcard sources/amd/rocprofiler/*.h tests/amd/rocprofiler/*.h)
	@mkdir -p $(@D)
	$(COMPILE) -Itests/amd/rocprofiler $(LDFLAGS) -o $@ $(filter-out %.h,$^)
$(call tidy_with,$(ROCPROFILER_STANDIN),-Itests/amd/rocprofiler)
