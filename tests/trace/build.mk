UNIT_SOURCES_test_trace := $(TRACE_MODEL)

ifeq ($(HAVE_CUPTI_ACTIVITY),yes)
test-programs: $(BUILD)/traced-application
$(BUILD)/tests/trace/%.o: OUR_CPPFLAGS += $(TRACE_FLAGS)

# It goes by the driver's name, and its functions come before libcupti's.
$(BUILD)/traced-application: $(call objects,$(wildcard tests/trace/*.c))
	$(LINK) -rdynamic -Wl,-soname,libcuda.so.1 -o $@ $^ -ldl
endif
