# The benchmarks of docs/cost.md.

PACKAGES_bench-files += collectd-core libgcrypt20 python3 strace
UNPACKED_bench-files += prometheus-node-exporter

$(BUILD)/bench/floor.so: $(BUILD)/tests/bench/cost/floor.o
	@mkdir -p $(@D)
	$(LINK) -shared -o $@ $^

test-programs: $(BUILD)/bench/floor.so

.PHONY: bench-files
bench-files: $(BUILD)/gpu.so $(BUILD)/collectd-gpu $(BUILD)/tools/unpack $(BUILD)/bench/floor.so
	$(PYTHON) tests/bench/cost/bench.py $(abspath $(BUILD)) $(CAPTURES)

$(BUILD)/bench/fdinfo: $(call objects,tests/bench/fdinfo/bench.c $(CORE))
	@mkdir -p $(@D)
	$(LINK) -o $@ $^

test-programs: $(BUILD)/bench/fdinfo

.PHONY: bench-fdinfo
bench-fdinfo: $(BUILD)/bench/fdinfo
	@mkdir -p $(BUILD)/bench/dev/dri
	$< $(BUILD)/bench/dev/dri/renderD128

# The rest compare with nvtop, in a guest of tests/drivers/.
GUEST_BENCH := $(BUILD)/bench/guest
NVTOP := $(BUILD)/servers/nvtop-arm64
GUEST_BENCH_PYTHON = BUILD=$(abspath $(BUILD)) \
	PYTHONPATH=tests/system:tests/drivers:tests/bench/guest $(PYTHON)

$(NVTOP):
	tests/bench/guest/fetch-nvtop $@

$(GUEST_BENCH)/%: tests/bench/guest/%.c
	@mkdir -p $(@D)
	$(GUEST_CC_arm64) -o $@ $<

.PHONY: guest-bench
guest-bench: guest-arm64 $(GUEST_BENCH)/measure $(GUEST_BENCH)/crowd | $(NVTOP)

PACKAGES_bench-driver = $(PACKAGES_test-drivers) tmux
UNPACKED_bench-driver = $(UNPACKED_test-drivers)

.PHONY: bench-driver
bench-driver: guest-bench
	$(MAKE) -s BUILD=$(GUESTS)/arm64 CC=$(guest_triplet_arm64)-gcc $(GUESTS)/arm64/bench/floor.so
	$(GUEST_BENCH_PYTHON) tests/bench/driver/bench.py $(ONLY)

PACKAGES_bench-top = $(PACKAGES_bench-driver)
UNPACKED_bench-top = $(UNPACKED_bench-driver) $(NCURSES_PACKAGES:%=%:arm64)

.PHONY: bench-top
bench-top: guest-bench
	$(MAKE) -s BUILD=$(BUILD)/bench/top CC=$(guest_triplet_arm64)-gcc \
		NCURSES_ROOT=$(BUILD)/servers/arm64 $(BUILD)/bench/top/collectd-gpu
	$(GUEST_BENCH_PYTHON) tests/bench/top/bench.py

PACKAGES_bench = $(PACKAGES_bench-files) $(PACKAGES_bench-driver)
UNPACKED_bench = $(UNPACKED_bench-files) $(UNPACKED_bench-driver)

# One after the other, since bench-files needs a quiet machine.
.PHONY: bench
bench:
	$(MAKE) -k -j1 bench-files bench-driver
