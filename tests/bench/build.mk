PACKAGES_bench += collectd-core libgcrypt20 python3 strace
UNPACKED_bench += prometheus-node-exporter

$(BUILD)/bench/floor.so: $(BUILD)/tests/bench/cost/floor.o
	@mkdir -p $(@D)
	$(LINK) -shared -o $@ $^

test-programs: $(BUILD)/bench/floor.so

.PHONY: bench
bench: $(BUILD)/gpu.so $(BUILD)/collectd-gpu $(BUILD)/tools/unpack $(BUILD)/bench/floor.so
	$(PYTHON) tests/bench/cost/bench.py $(abspath $(BUILD)) $(CAPTURES)

$(BUILD)/bench/fdinfo: $(call objects,tests/bench/fdinfo/bench.c $(CORE))
	@mkdir -p $(@D)
	$(LINK) -o $@ $^

test-programs: $(BUILD)/bench/fdinfo

.PHONY: bench-fdinfo
bench-fdinfo: $(BUILD)/bench/fdinfo
	@mkdir -p $(BUILD)/bench/dev/dri
	$< $(BUILD)/bench/dev/dri/renderD128
