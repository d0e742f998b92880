# Tests that go over every file of every board, or run for very long. They are
# too slow under ASan for every run: `make stress-sanitized` does that.

STRESS := faults shortage
STRESS_SUPPORT := tests/stress/boards.c $(UNIT_SUPPORT) $(BOARD) \
	$(filter-out plugin/collector/worker.c,$(CORE))
$(BUILD)/stress/shortage: TEST_LIBS := -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=pthread_create

$(STRESS:%=$(BUILD)/stress/%): $(BUILD)/stress/%: $(BUILD)/tests/stress/%.o \
		$(call objects,$(STRESS_SUPPORT))
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(TEST_LIBS) -lcmocka -lm

$(BUILD)/stress/faults: $(call objects,tests/stress/inline_worker.c)
$(BUILD)/stress/shortage: $(call objects,plugin/collector/worker.c)

$(BUILD)/stress/soak: $(call objects,tests/stress/soak.c $(CORE))
	@mkdir -p $(@D)
	$(LINK) -o $@ $^

$(BUILD)/threads/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE) -O1 -fsanitize=thread -MMD -MP -c -o $@ $<

$(BUILD)/stress/soak-threads: $(patsubst %.c,$(BUILD)/threads/%.o,tests/stress/soak.c $(CORE))
	@mkdir -p $(@D)
	$(LINK) -fsanitize=thread -o $@ $^

test-programs: $(addprefix $(BUILD)/stress/,$(STRESS) soak soak-threads)

.PHONY: stress stress-sanitized
test: stress
stress: $(STRESS:%=run-stress-%)
run-stress-%: $(BUILD)/stress/%
	$<

stress-sanitized:
	$(MAKE) BUILD=$(BUILD)/asan CFLAGS='-O1 -g $(SANITIZE)' stress
