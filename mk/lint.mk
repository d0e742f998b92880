PACKAGES_lint += $(PACKAGES_test) clang-format clang-tidy shellcheck flake8

find_all = $(sort $(shell find $(1) -type f \( $(2) \)))
C_FILES = $(call find_all,plugin sources tests,-name '*.[ch]' -o -name '*.cu')
SHELL_FILES = $(shell grep -rlE '^\#!.*\b(ba)?sh\b' .ci scripts tests $(wildcard packaging)) \
	$(wildcard packaging/bash/*)

.PHONY: lint lint-format lint-scripts lint-warnings lint-tidy format
lint: lint-format lint-scripts lint-warnings lint-tidy

format:
	@clang-format -i $(C_FILES)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-scripts:
	shellcheck $(SHELL_FILES)
	$(PYTHON) -m flake8 .

lint-warnings:
	$(MAKE) BUILD=$(BUILD)/lint WERROR=-Werror SANITIZE= \
		test-programs $(UNITS:%=$(BUILD)/lint/unit/%)

# One file: make tidy/plugin/collector/task.c
lint-tidy: $(addprefix tidy/,$(sort $(TIDY)))
tidy/%: FORCE $(FAMILIES_DEF)
	clang-tidy --quiet $* -- $(OUR_CPPFLAGS) $(TIDY_FLAGS_$*) -std=c11
