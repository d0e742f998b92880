# The rocprofiler bridge, over stand-ins for AMD's headers and libraries.

ROCPROFILER_STANDIN := $(ROCPROFILER) $(wildcard tests/amd/rocprofiler/*.c)

test-programs: $(BUILD)/standins/rocprofiler
$(BUILD)/standins/rocprofiler: $(ROCPROFILER_STANDIN) $(call objects,$(SERVE)) \
		$(wildcard sources/amd/rocprofiler/*.h tests/amd/rocprofiler/*.h)
	@mkdir -p $(@D)
	$(COMPILE) -Itests/amd/rocprofiler $(LDFLAGS) -o $@ $(filter-out %.h,$^)

TIDY += $(ROCPROFILER_STANDIN)
$(foreach source,$(filter-out $(CORE),$(ROCPROFILER_STANDIN)),\
	$(eval TIDY_FLAGS_$(source) := -Itests/amd/rocprofiler))
