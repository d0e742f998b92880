# The PVRScope bridge, over a stand-in for Imagination's library.

PVRSCOPE_STANDIN := sources/powervr/pvrscope/main.c tests/pvrscope/standin.c

test-programs: $(BUILD)/standins/pvrscope
$(BUILD)/standins/pvrscope: $(PVRSCOPE_STANDIN) tests/pvrscope/PVRScopeStats.h \
		$(call objects,$(SERVE) sources/util/counter.c)
	@mkdir -p $(@D)
	$(COMPILE) -Itests/pvrscope $(LDFLAGS) -o $@ $(filter-out %.h,$^) -lm

TIDY += $(PVRSCOPE_STANDIN)
$(foreach source,$(PVRSCOPE_STANDIN),$(eval TIDY_FLAGS_$(source) := -Itests/pvrscope))
