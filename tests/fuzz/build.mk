# `make fuzz` runs each fuzzer for FUZZ_SECONDS, under ASan and UBSan. The seed
# is fixed unless FUZZ_SEED is 0. An input that fails is left in $(BUILD)/fuzz/.

FUZZERS := files formats board capture trace config
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 10
FUZZ_SEED ?= 1
PACKAGES_fuzz += clang libclang-rt-dev

fuzzed = $(patsubst %.c,$(BUILD)/fuzzed/%.o,$(1))
FUZZ_FLAGS = -O1 -g $(SANITIZE)

$(BUILD)/fuzzed/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(FUZZ_CC) $(OUR_CPPFLAGS) $(OUR_CFLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link \
		-MMD -MP -c -o $@ $<

$(FUZZERS:%=$(BUILD)/fuzz/%): $(BUILD)/fuzz/%: $(BUILD)/fuzzed/tests/fuzz/%.o \
		$(call fuzzed,tests/fuzz/fuzz.c $(BOARD) \
		plugin/cli/scrub.c plugin/cli/transcript.c $(CAPTURE_RULES) $(TRACE_MODEL) \
		$(CORE))
	@mkdir -p $(@D)/$*.corpus
	$(FUZZ_CC) -pthread $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $^

# Not include.c: an input must not lead to this machine's files.
$(BUILD)/fuzz/config: $(call fuzzed,$(patsubst %,plugin/check/%.c, \
		scanner parser config apply choices findings))

.PHONY: fuzz
fuzz: $(FUZZERS:%=fuzz-%)
fuzz-%: $(BUILD)/fuzz/%
	$< -seed=$(FUZZ_SEED) -max_total_time=$(FUZZ_SECONDS) -timeout=20 -max_len=8192 \
		-artifact_prefix=$<- $<.corpus 2>$<.log || { tail -n 60 $<.log; false; }
	@grep -w DONE $<.log
