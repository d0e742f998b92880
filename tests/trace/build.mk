$(BUILD)/unit/test_trace: $(call sanitized,$(TRACE_MODEL))

ifneq ($(filter trace,$(LIBRARIES)),)
TRACED_OBJECTS := $(call objects,$(wildcard tests/trace/*.c))

test-programs: $(BUILD)/traced-application
$(TRACED_OBJECTS): OUR_CPPFLAGS += $(trace_CPPFLAGS)
$(TRACED_OBJECTS): $(BUILD)/trace.flags

# It goes by the driver's name, and its functions come before libcupti's.
$(BUILD)/traced-application: $(TRACED_OBJECTS)
	$(LINK) -rdynamic -Wl,-soname,libcuda.so.1 -o $@ $^ -ldl
endif
