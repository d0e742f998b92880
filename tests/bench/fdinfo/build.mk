$(BUILD)/bench/fdinfo: $(call objects,tests/bench/fdinfo/bench.c $(CORE))
	@mkdir -p $(@D)
	$(LINK) -o $@ $^

test-programs: $(BUILD)/bench/fdinfo

.PHONY: bench-fdinfo
bench-fdinfo: $(BUILD)/bench/fdinfo
	@mkdir -p $(BUILD)/bench/dev/dri
	$< $(BUILD)/bench/dev/dri/renderD128
