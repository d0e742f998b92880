# The PVRScope bridge, over a stand-in for Imagination's library.

PVRSCOPE_STANDIN := $(pvrscope_SOURCES) tests/pvrscope/standin.c

test-programs: $(BUILD)/standins/pvrscope
$(BUILD)/standins/pvrscope: $(PVRSCOPE_STANDIN) tests/pvrscope/PVRScopeStats.h \
		$(call objects,$(BRIDGE_SUPPORT))
	@mkdir -p $(@D)
	$(COMPILE) -Itests/pvrscope $(LDFLAGS) -o $@ $(filter-out %.h,$^) -lm
$(call tidy_with,$(PVRSCOPE_STANDIN),-Itests/pvrscope)
